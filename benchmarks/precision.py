"""How far attribution and judging in a lower precision are from float32. Exits with 1 if a verdict changes.

The model writes each idea from one real abstract, two or none. Each is scored against four, which may hold its source.
"""

import json
import sys

import numpy as np
from known_ideas import KnownTopic, write_ideas
from source_scores import Scorers, divergence
from workload import load, options

from ideatrace.models.hf import LocalModel
from ideatrace.models.interface import Request, Sampling
from ideatrace.models.prompts import Prompt
from ideatrace.models.replies.idea_form import field_spans
from ideatrace.stages.attribution import Trace, each_alone
from ideatrace.stages.judging.scores import form_of
from ideatrace.stages.literature import ShownPaper
from ideatrace.studies.schema import Prompts
from ideatrace.studies.sections.judging import BUILT_IN

SIZE = 4


def measured(scorers: Scorers, topic: KnownTopic) -> tuple[np.ndarray, ...]:
    """Each paper's evidence in nats, whether it is traced, and its divergence; and each idea's quality."""
    papers = [ShownPaper(at, *topic.papers[number]) for at, number in enumerate(topic.order(SIZE), 1)]
    found = zip(topic.ideas, scorers.likelihoods(topic, each_alone(papers)), strict=True)
    traces = [Trace.of(scores, idea.text, field_spans(idea.text, "fields")) for idea, scores in found]
    form, verdicts = form_of(BUILT_IN["quality"]), {}
    rubric = Prompt("quality", Prompts(), scorers.spec, form)
    cases = [rubric.render(topic=topic.name, papers=[], idea={"text": idea.text}) for idea in topic.ideas]
    scorers.model.answer(
        {f"{at:x}": Request(case, form, Sampling()) for at, case in enumerate(cases)}, verdicts.__setitem__
    )
    chances = [next(iter(json.loads(verdicts[key].text).values())) for key in sorted(verdicts)]
    return (
        np.array([trace.evidence for trace in traces]),
        np.array([trace.evidence > trace.threshold for trace in traces]),
        divergence(scorers, topic, SIZE),
        np.array([np.average(list(map(int, own)), weights=list(own.values())) for own in chances]),
    )


def off_by(errors: np.ndarray, form: str) -> str:
    return f"off by {np.median(errors):{form}} in the median and {errors.max():{form}} at most"


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--topic", action="append", help="words of twelve titles or more")
    parser.add_argument("--ideas", type=int, default=12, help="the most on a topic")
    parser.set_defaults(model="hf/HuggingFaceTB/SmolLM2-360M-Instruct", dtype="int8")
    arguments = parser.parse_args()
    work = load(arguments)
    model = LocalModel(work.spec, None, (work.model, work.chat.tokenizer))
    titles = work.papers["title"].str.to_lowercase()
    names = arguments.topic or ["question answering", "sentiment"]
    papers = {name: work.papers.filter(titles.str.contains(name, literal=True)).head(12).rows() for name in names}
    ideas = write_ideas(model, work.spec.name, {name: (papers[name], 1) for name in names}, arguments.ideas)
    topics = [KnownTopic(name, papers[name], ideas[name]) for name in names]

    def results(scorers: Scorers) -> list[np.ndarray]:
        return [np.concatenate(parts) for parts in zip(*(measured(scorers, topic) for topic in topics), strict=True)]

    evidence, traced, moved, quality = results(Scorers(work.spec, model, None))
    spec = work.spec.model_copy(update={"dtype": "float32", "memory_gb": 2})
    exact = results(Scorers(spec, LocalModel(spec, None), None))
    nats, share, points = abs(evidence - exact[0]), abs(moved / exact[2] - 1), abs(quality - exact[3])
    changed = traced != exact[1]
    print(f"{work.spec.name}, {work.spec.dtype} against float32: {len(quality)} ideas and {SIZE} papers each")
    print(f"evidence, from {exact[0].min():.1f} to {exact[0].max():.1f} nats: {off_by(nats, '.2f')}")
    print(f"traced: {exact[1].sum()} pairs; verdicts changed: {changed.sum()}, at {exact[0][changed].round(2)} nats")
    print(f"divergence: {off_by(share, '.1%')}")
    print(f"leading paper changed: {(moved.argmax(1) != exact[2].argmax(1)).sum()} ideas")
    print(f"quality, with a standard deviation of {exact[3].std():.3f}: {off_by(points, '.3f')}")
    if changed.any():
        sys.exit("a verdict changed")


if __name__ == "__main__":
    main()
