"""Which score finds the paper that an idea was written from, and which says "none" when it was written from another?

Every idea is scored against a set of 4 and a set of 8. Ideas and scores are kept in the folder, so a run can be
stopped and taken up again. Exits with 1 if a target is missed.
"""

import pickle
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from known_ideas import REPORTED, TUNING, KnownTopic, known_topics
from source_scores import METHODS, PEERS, Scorers
from workload import options

from ideatrace.methods.tracing import FALSE_RATE
from ideatrace.models.hf import LocalModel
from ideatrace.models.local.embedder import LocalEmbedder
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.warehouse.code_versions import source_version
from ideatrace.warehouse.ledger import digest

SIZES, OURS = (4, 8), "Tracing"
LEAST_FIRST, LEAST_TRACED = 0.9, 0.75
# Kept scores are those of this code.
CODE = digest(source_version(), Path(__file__).with_name("source_scores.py").read_text())
UNSEEN = ("another paper", "no paper")


@dataclass(frozen=True)
class Case:
    topic: str
    writer: str
    size: int
    kind: str
    # Both by the paper's number.
    sources: list[int]
    scores: np.ndarray


def scored(method: str, scorers: Scorers, topics: list[KnownTopic], folder: Path) -> tuple[list[Case], float]:
    """The cases, and the processor's seconds for an idea against a set of 8."""
    cases, seconds = [], 0.0
    for topic in topics:
        for size in SIZES:
            file = (
                folder
                / f"scores-{digest(method, CODE, scorers.name, [idea.text for idea in topic.ideas], size)}.pickle"
            )
            if not file.exists():
                start, scorers.reused = time.process_time(), 0.0
                scores = METHODS[method](scorers, topic, size)
                file.write_bytes(pickle.dumps((scores, time.process_time() - start + scorers.reused)))
            scores, taken = pickle.loads(file.read_bytes())
            seconds += taken / len(topic.ideas) / len(topics) * (size == max(SIZES))
            cases += [
                Case(topic.name, idea.writer, size, idea.kind(size), [n for n in idea.sources if n < size], own)
                for idea, own in zip(topic.ideas, scores, strict=True)
            ]
    return cases, seconds


def first(cases: list[Case]) -> float:
    """A tie for the first place counts in part."""
    tops = ((np.flatnonzero(case.scores == case.scores.max()), case.sources) for case in cases if case.sources)
    return float(np.mean([np.isin(top, sources).mean() for top, sources in tops]))


def traced(cases: list[Case], threshold: float) -> float:
    """To a true source; or, of the ideas that have none in the set, to any paper."""
    return float(np.mean([case.scores[case.sources or slice(None)].max() > threshold for case in cases]))


def best_traced(cases: list[Case]) -> float:
    """At the threshold that 5% of each unseen kind pass, set on these very ideas. A score is taken as it is or less
    the set's median, whichever does better.
    """
    found = []
    for own in (cases, [Case(**vars(case) | {"scores": case.scores - np.median(case.scores)}) for case in cases]):
        largest = ([case.scores.max() for case in own if case.kind == kind] for kind in UNSEEN)
        threshold = max(sorted(kind, reverse=True)[int(FALSE_RATE * len(kind))] for kind in largest)
        found.append(traced([case for case in own if case.sources], threshold))
    return max(found)


def compare(results: dict[str, tuple[list[Case], float]], topics: list[KnownTopic]) -> list[str]:
    names = {topic.name for topic in topics}
    own = {method: [case for case in cases if case.topic in names] for method, (cases, _) in results.items()}
    known = sum(bool(case.sources) for case in own[OURS])
    print(f"\n{len(names)} topics, {known} cases with a source and {len(own[OURS]) - known} without")
    print("| Score | Source first | Traced at 5% false traces | Seconds an idea |")
    for method, cases in own.items():
        print(f"| {method} | {first(cases):.1%} | {best_traced(cases):.1%} | {results[method][1]:.3f} |")
    return [
        f"missed: {method} is not behind on {len(names)} topics"
        for method, cases in own.items()
        if method in PEERS and (first(cases) > first(own[OURS]) or best_traced(cases) >= best_traced(own[OURS]))
    ]


def describe(cases: list[Case]) -> list[str]:
    """Tracing's scores are multiples of the product's standard threshold."""
    known = [case for case in cases if case.sources]
    print("\nAt the standard threshold\n| Ideas | Cases | Source first | Traced |")
    for name in ("kind", "size", "writer"):
        for value in dict.fromkeys(getattr(case, name) for case in known):
            own = [case for case in known if getattr(case, name) == value]
            print(f"| {name} {value} | {len(own)} | {first(own):.1%} | {traced(own, 1):.1%} |")
    print(f"| all with a source | {len(known)} | {first(known):.1%} | {traced(known, 1):.1%} |")
    unseen = {kind: [case for case in cases if case.kind == kind] for kind in UNSEEN}
    for kind, own in unseen.items():
        print(f"| {kind} | {len(own)} | | {traced(own, 1):.1%} |")
    both = [case.scores[case.sources].min() > 1 for case in known if len(case.sources) == 2]
    wrong = [np.delete(case.scores, case.sources).max() > 1 for case in known]
    print(f"both of two sources traced: {sum(both)} of {len(both)}; a wrong paper too: {sum(wrong)} of {len(wrong)}")
    met = {
        f"the source first in {LEAST_FIRST:.0%}": first(known) >= LEAST_FIRST,
        f"{LEAST_TRACED:.0%} traced": traced(known, 1) >= LEAST_TRACED,
        f"{FALSE_RATE:.0%} false traces": all(traced(own, 1) <= FALSE_RATE for own in unseen.values()),
    }
    return [f"missed: {target}" for target, is_met in met.items() if not is_met]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--writers", nargs="+", default=[f"hf/HuggingFaceTB/SmolLM2-{n}M-Instruct" for n in (135, 360)])
    parser.add_argument("--embedder", default="hf/sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--tuning", action="store_true", help="use the topics on which the score was chosen")
    parser.add_argument("--topics", type=int, help="only the first so many")
    parser.add_argument("--mask-topics", type=int, default=3, help="for ContextCite, which is slow")
    parser.add_argument("--alone", action="store_true", help="run no peer")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    corpus = pl.read_parquet(arguments.papers, columns=["title", "abstract"]).drop_nulls()
    embedder = LocalEmbedder(ModelSpec(model=arguments.embedder), None)
    writers = [ModelSpec(model=name, batch_size=64) for name in arguments.writers]
    wanted = dict([*(TUNING if arguments.tuning else REPORTED).items()][: arguments.topics])
    topics = known_topics(corpus, wanted, writers, embedder, arguments.folder)
    spec = ModelSpec(model=arguments.model, dtype=arguments.dtype)
    scorers = Scorers(spec, LocalModel(spec, None), embedder)

    results = {OURS: scored(OURS, scorers, topics, arguments.folder)}
    missed = describe(results[OURS][0])
    for masked, chosen in () if arguments.alone else ((False, topics), (True, topics[: arguments.mask_topics])):
        peers = (method for method in METHODS if method not in results and ("masks" in method) == masked)
        if chosen:
            results |= {method: scored(method, scorers, chosen, arguments.folder) for method in peers}
            missed += compare(results, chosen)
    sys.exit("\n".join(missed) or None)


if __name__ == "__main__":
    main()
