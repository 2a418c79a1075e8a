"""Does attribution find a planted source? Each paper of a set is paraphrased, and then sought at every position.

A set is a paper and its nearest neighbours, so the others are on its topic. The paraphrases are a model's, each
written from its abstract alone.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from workload import SET_SIZE, Workload, load, options

from ideatrace.methods.attribution import balanced_orders
from ideatrace.models.attribution import leave_one_out_on
from ideatrace.models.hf import LocalModel
from ideatrace.models.interface import Field, Request, Sampling
from ideatrace.models.local.embedder import LocalEmbedder
from ideatrace.models.local.engine.choice import Engines
from ideatrace.models.local.engine.protocol import Reading
from ideatrace.models.replies.parsing import parse
from ideatrace.studies.model_spec import ModelSpec

POOL = 200
FORM = (Field("core_idea", "Core idea", "sentences"),)
LABEL = "Core idea:"
ASKING = "{}\n\nRestate the central idea of this abstract in your own words, as a proposal for new research."


def embedded(embedder: LocalEmbedder, texts: Sequence[str]) -> NDArray[np.float32]:
    found = {}
    embedder.embed(texts, lambda indices, vectors, _: found.update(zip(indices, vectors, strict=True)))
    return np.stack([found[at] for at in range(len(texts))])


def paraphrases(writer: ModelSpec, abstracts: Sequence[str]) -> list[str]:
    model, texts = LocalModel(writer, None), {}
    sampling = Sampling(temperature=1, top_p=0.9, sentences=2, field_tokens=150)
    for attempt in range(5):
        asked = {f"{at}-{attempt}": at for at in range(len(abstracts)) if at not in texts}
        replies = {}
        model.answer(
            {k: Request(ASKING.format(abstracts[at]), FORM, sampling) for k, at in asked.items()}, replies.__setitem__
        )
        texts |= {
            asked[k]: parse(r.text, r.format, FORM).values["core_idea"]
            for k, r in replies.items()
            if r.finish == "stop"
        }
    return [texts[at] for at in range(len(abstracts))]


def copied(text: str, source: str) -> float:
    """The share of the text's runs of four words that stand in its source."""
    own, theirs = ([*zip(*(t.lower().split()[at:] for at in range(4)), strict=False)] for t in (text, source))
    return float(np.mean([run in theirs for run in own] or [0]))


def divergences(work: Workload, engines: Engines, papers: pl.DataFrame, ideas: list[list[int]]) -> NDArray[np.float64]:
    """[ideas, positions]"""
    label = len(work.chat.opening(LABEL))
    return np.array(
        [jsd[:, label:].mean(1).tolist() for jsd in leave_one_out_on(engines, *work.prompts(papers), ideas)]
    )


def drops(work: Workload, engines: Engines, papers: pl.DataFrame, ideas: list[list[int]]) -> NDArray[np.float64]:
    """[ideas, positions]: how far an idea's log-probability falls without each paper, in nats a token."""
    (prompt, ablated), label = work.prompts(papers), len(work.chat.opening(LABEL))
    engine, means = engines.for_length(len(prompt) + max(map(len, ideas))), []
    for states in engine.read(Reading(tokens, ideas) for tokens in [prompt, *ablated]):
        parts = zip(states.split([len(idea) for idea in ideas]), ideas, strict=True)
        losses = (
            torch.nn.functional.cross_entropy(engine.logits(own[label:]).cpu(), torch.tensor(idea[label:]))
            for own, idea in parts
        )
        means.append([float(loss) for loss in losses])
    return (np.array(means[1:]) - means[0]).T


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--sets", type=int, default=3)
    parser.add_argument("--writer", default="hf/HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--embedder", default="hf/sentence-transformers/all-MiniLM-L6-v2")
    arguments = parser.parse_args()
    work, embedder = load(arguments), LocalEmbedder(ModelSpec(model=arguments.embedder), None)
    pool, engines = work.papers[:POOL], Engines(work.model)
    vectors = embedded(embedder, [f"{title}\n{abstract}" for title, abstract in pool.iter_rows()])
    chosen: list[int] = []
    for _ in range(arguments.sets):
        free = [at for at in range(len(pool)) if at not in chosen]
        chosen += sorted(free, key=lambda at: -vectors[at] @ vectors[free[0]])[:SET_SIZE]
    abstracts = pool["abstract"].gather(chosen).to_list()
    texts = paraphrases(ModelSpec(model=arguments.writer), abstracts)

    # Idea i of a set paraphrases its paper i. Hits are [orders, positions]; the rest are [ideas, papers].
    hits, scores, fallen = [], {"attribution": [], "corrected for order": [], "embedding": []}, []
    for start in range(0, len(chosen), SET_SIZE):
        members, own = chosen[start : start + SET_SIZE], texts[start : start + SET_SIZE]
        papers, ideas = pool[members], [work.chat.opening(f"{LABEL} {text}") for text in own]
        orders, shares = balanced_orders(SET_SIZE, SET_SIZE, start), []
        for order in orders:
            jsd = divergences(work, engines, papers[order], ideas)
            hits.append(jsd[order].argmax(1) == np.arange(SET_SIZE))
            shares.append((jsd / jsd.sum(1, keepdims=True))[:, np.argsort(order)])
        fallen.append(drops(work, engines, papers[orders[0]], ideas)[:, np.argsort(orders[0])])
        scores["attribution"].append(shares[0])
        scores["corrected for order"].append(np.mean(shares, axis=0))
        scores["embedding"].append(embedded(embedder, own) @ vectors[members].T)

    drop, planted = np.concatenate(fallen), np.arange(len(texts)) % SET_SIZE
    print(f"scorer {work.spec.name}; writer {arguments.writer}; {len(texts)} ideas in {arguments.sets} sets")
    print(f"runs of four words copied from the source: {np.mean([*map(copied, texts, abstracts)]):.1%}")
    print(f"top-1 over all orders: {np.sum(hits)} of {np.size(hits)}; by position {np.sum(hits, axis=0).tolist()}")
    print("in each set's first order: top-1, and the drop in nats a token without the paper picked")
    picks = {name: np.concatenate(own).argmax(1) for name, own in scores.items()} | {"the planted paper": planted}
    for name, picked in picks.items():
        print(f"  {name}: {np.sum(picked == planted)} of {len(texts)}, {drop[range(len(drop)), picked].mean():.3f}")
    print(f"  chance: {len(texts) / SET_SIZE:.0f} of {len(texts)}, {drop.mean():.3f}")


if __name__ == "__main__":
    main()
