"""Times `hf` generation and judging beside stock `generate`: 12 samples, or 12 verdicts, on a 700-token prompt."""

import sys
import time
from collections.abc import Sequence
from statistics import fmean

import torch
from workload import TOPIC, Workload, load, options

from ideatrace.models.hf import LocalModel
from ideatrace.models.interface import Reply, Request, Sampling
from ideatrace.models.prompts import Prompt
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.stages.ideas.generation import IdeaPrompt
from ideatrace.stages.judging.scores import form_of
from ideatrace.stages.literature.shown_sets import ShownPaper
from ideatrace.studies.schema import Prompts, Study
from ideatrace.studies.sections.judging import BUILT_IN

SAMPLES, PROMPT_TOKENS, LEAST_SPEED_UP = 12, 700, 3.0


def ours(work: Workload, requests: Sequence[Request]) -> tuple[list[Reply], float]:
    """From a cold start, with the constraints on every token."""
    replies, start = [], time.perf_counter()
    model = LocalModel(work.spec, None, (work.model, work.chat.tokenizer))
    model.answer({f"{at:x}": request for at, request in enumerate(requests)}, lambda _, reply: replies.append(reply))
    return replies, time.perf_counter() - start


def stock(work: Workload, prompts: Sequence[str], tokens: int) -> float:
    """The seconds for one batch of replies of exactly this many tokens."""
    rows = [{"input_ids": work.chat.prompt(prompt)} for prompt in prompts]
    batch = work.chat.tokenizer.pad(rows, padding_side="left", return_tensors="pt").to(work.model.device)
    start = time.perf_counter()
    work.model.generate(**batch, do_sample=True, top_k=0, min_new_tokens=tokens, max_new_tokens=tokens).cpu()
    return time.perf_counter() - start


def papers_filling(work: Workload, template: IdeaPrompt, tokens: int = PROMPT_TOKENS) -> list[ShownPaper]:
    """Real abstracts, the last one cut, that bring the prompt to its length."""
    papers = []
    for title, abstract in work.papers.iter_rows():
        for end in range(1, len(words := abstract.split()) + 1):
            shown = [*papers, ShownPaper(len(papers) + 1, title, " ".join(words[:end]))]
            if len(work.chat.prompt(template.showing(TOPIC, shown))) >= tokens:
                return shown
        papers = shown
    raise SystemExit("too few papers to fill the prompt")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--sentences", type=int, default=2, help="the most in a field")
    arguments = parser.parse_args()
    work = load(arguments)
    torch.manual_seed(0)
    template = IdeaPrompt(Study(name="benchmark"), work.spec)
    papers = papers_filling(work, template)
    prompt = template.showing(TOPIC, papers)
    stock(work, ["Warm up."], 2)

    sampling = Sampling(temperature=1, sentences=arguments.sentences, field_tokens=200)
    requests = [Request(prompt, IDEA_FORM, sampling)] * SAMPLES
    replies, first = ours(work, requests)
    # Writing the same replies, stock's whole batch would wait for the longest. The mean spares it that wait.
    lengths, writing, stocks = [reply.output_tokens for reply in replies], [first], {}
    for name, tokens in (("mean", round(fmean(lengths))), ("longest", max(lengths))):
        stocks[f"{SAMPLES} samples, stock to their {name} of {tokens} tokens"] = stock(work, [prompt] * SAMPLES, tokens)
        # The two take turns, so that a machine whose speed drifts favours neither.
        writing.append(ours(work, requests)[1])
    times = {task: (fmean(writing), seconds) for task, seconds in stocks.items()}

    rubric = Prompt("local_novelty", Prompts(), work.spec, form_of(BUILT_IN["local_novelty"]))
    ideas = [{"text": reply.text} for reply in replies]
    cases = [rubric.render(topic=TOPIC, papers=papers, idea=idea) for idea in ideas]
    _, judging = ours(work, [Request(case, form_of(BUILT_IN["local_novelty"]), Sampling()) for case in cases])
    times["local novelty of those samples"] = judging, stock(work, cases, 1)

    print(f"{work.spec.name}, {work.spec.dtype}, a {len(work.chat.prompt(prompt))}-token prompt")
    for task, (own, theirs) in times.items():
        print(f"{task}: {own:.3g} s against {theirs:.3g} s, {theirs / own:.2f} times as fast")
    if slow := [task for task, (own, theirs) in times.items() if theirs / own < LEAST_SPEED_UP]:
        sys.exit(f"under {LEAST_SPEED_UP} times as fast: {', '.join(slow)}")


if __name__ == "__main__":
    main()
