"""`ideatrace plan`."""

from collections.abc import Sequence

from ...stages.freezing import frozen_corpus
from ...stages.planning import Outlay, plan
from ...stages.refreshing import follows, new_state
from ...studies.errors import IdeatraceError
from ...studies.loading import load_study
from ...warehouse.home import Home
from ..progress import watching_library
from ..study_files import locate
from ..terminal import show, show_table


def show_outlays(outlays: Sequence[Outlay]) -> None:
    def money(cost: float | None) -> str:
        return "no price" if cost is None else f"{cost:,.4f}" if 0 < cost < 1 else f"{cost:,.2f}"

    counts = [(outlay.calls, outlay.input_tokens, outlay.output_tokens) for outlay in outlays]
    rows = [(o.table, o.model, *(f"{n:,}" for n in c), money(o.cost)) for o, c in zip(outlays, counts, strict=True)]
    priced = [outlay.cost for outlay in outlays if outlay.cost is not None]
    total = money(sum(priced))
    if len(priced) < len(outlays):
        total = f"{total} + unpriced" if any(priced) else money(None)
    rows.append(("total", "", *(f"{sum(column):,}" for column in zip(*counts, strict=True)), total))
    show_table(("table", "model", "calls", "tokens in", "tokens out", "cost"), rows, [False] * 2 + [True] * 4)


def show_plan(home: Home, wanted: str | None, refresh_corpus: bool = False) -> None:
    study = load_study(locate(home, wanted))
    with watching_library() as progress:
        corpus = frozen_corpus(home, study, progress, freeze=False) if study.corpus else None
        if refresh_corpus or follows(home, study):
            corpus = new_state(home, study, progress, fetch=refresh_corpus).tables
        found = plan(home, study, corpus)
    if found.problems:
        raise IdeatraceError("\n".join(found.problems))
    for warning in found.warnings:
        show(f"Note: {warning}")
    if not (found.outlays or found.training):
        show(f"{study.name}: 0 calls to come; the ledger holds every result.")
        return
    if found.training:
        show(f"{study.name}: still to come in `ideatrace train`, if every rollout is well formed and new")
        show_outlays(found.training)
    if found.outlays:
        show(f"{study.name}: still to come")
        show_outlays(found.outlays)
    show(
        "Tokens are estimates: four characters each, and a served model's replies at their cap. "
        "An embedding call is one text. Retries of unusable replies come on top."
    )
    for demand in found.demands:
        show(
            f"Attribution by {demand.scorer}, in {demand.dtype} on {demand.device}: about {_duration(demand.seconds)}, "
            f"and {demand.bytes_needed / 1e9:,.1f} GB of memory, of {demand.bytes_free / 1e9:,.1f} GB now free."
        )


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
