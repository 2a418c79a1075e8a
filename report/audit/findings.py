"""A citation audit's results as sentences, the limits of its index, and its methods."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import polars as pl

from ...studies.errors import counted
from ...warehouse.tables.audit import CUT_OFF, GAP_INTERVALS
from ..elements.layout import Finding
from ..elements.model_wording import described
from ..elements.numbers import MISSING, bracketed, number, percent
from ..elements.study_view import SERVICES, StudyView, distinct
from ..elements.wording import answer, listed

_LOW_CEILING = 0.8
# A gap is small if its whole interval is within this share of the true references' median.
_SMALL_GAP = 0.25
CONDITIONS = (
    "Algaba et al.'s conditions: GPT-4, five runs, 166 machine-learning papers from after its cut-off, "
    "Semantic Scholar as the index, rule paper, over all slots."
)
PUBLISHED = {
    "vanilla": {
        "exists": 65,
        "in_paper": 17,
        "in_introduction": 13,
        "same_slot": 7,
        "same_slot_alone": 13,
        "overlap": 17,
    },
    "iterative": {"exists": 86, "in_paper": 20, "in_introduction": 14, "same_slot": 7, "same_slot_alone": 14},
}
RATES = {
    "answered": "Answered",
    "exists": "Exists",
    "miscited": "Exists, but miscited",
    "in_paper": "In the paper",
    "in_introduction": "In the introduction",
    "same_slot": "Same slot",
    "same_slot_alone": "Same slot, cited alone",
    "overlap": "Overlap between runs",
}


def headline_rule(view: StudyView) -> str:
    return view.section("citation_audit").get("rule", "strict")


def pooled(view: StudyView, table: str) -> pl.DataFrame:
    """The rows over all runs, the headline rule's first. `suggester` names the model and variant."""
    rows = view[table].filter(pl.col("run").is_null())
    rows = rows.sort(
        pl.col("rule") != headline_rule(view), "model", pl.col("variant") != "vanilla", maintain_order=True
    )
    return rows.with_columns(suggester=pl.format("{}, {}", "model", "variant"))


def gaps(view: StudyView) -> pl.DataFrame:
    rows = pooled(view, "citation_gaps")
    return rows.join(view["gap_intervals"], GAP_INTERVALS.key, "left", nulls_equal=True, maintain_order="left")


def amount(value: float | None, signed: bool = False) -> str:
    """A median of whole numbers, or an end of its interval."""
    if value is None:
        return MISSING
    whole, tenths = number(abs(value), 1).split(".")
    sign = "−" if value < 0 else "+" * (signed and value > 0)
    return f"{sign}{int(whole):,}" + f".{tenths}" * (tenths != "0")


def rate_words(rate: Mapping[str, Any]) -> str:
    return bracketed(rate, percent)


def gap_words(gap: Mapping[str, Any], value: str, ends: str = "") -> str:
    return bracketed(gap, partial(amount, signed=True), value, ends)


def audit_findings(view: StudyView) -> Iterator[Finding]:
    if not view.has("audit_rates"):
        return
    yield from _ceiling(view)
    rule, rates = headline_rule(view), pooled(view, "audit_rates").drop_nulls("model")
    overall = gaps(view).filter(stratified_by="all", measure="citations").drop_nulls("gap")
    for (name, model, variant), own in rates.group_by("suggester", "model", "variant", maintain_order=True):
        yield Finding(f"Suggested references: {name}", *_rates(own, rule, _cut_off(view, model, variant)))
        for gap in overall.filter(suggester=name, rule=rule).to_dicts():
            published = None
            if len(beside := overall.filter(suggester=name, rule="paper", variant="vanilla")["gap"]):
                published = f"A gap of +1,326; here, under rule paper, {amount(beside[0], True)}. {CONDITIONS}"
            yield Finding(f"Citation gap: {name}", _gap(gap), published)
    if sentences := list(_cutoffs(view)):
        yield Finding("Training cut-offs", " ".join(sentences))


def warnings(view: StudyView) -> list[str]:
    """What the index cannot show."""
    said = []
    if (ceiling := _true_found(view)) and ceiling["value"] < _LOW_CEILING:
        said.append(
            f"The index has only {percent(ceiling['value'])} of the true references, so it will miss real suggestions "
            "too: existence is understated, and the gaps describe only the works that it holds."
        )
    if ceiling and ceiling["unanswered"] > ceiling["n"] / 4:
        said.append(
            f"{ceiling['unanswered']:,} true references have no title that could be told apart, so the rates in the "
            "paper are understated, and the gaps leave those references out."
        )
    if len(works := view["audit_works"]) and not works["citation_count"].count():
        said.append("The index gives no citation counts, so there is no citation gap.")
    return said


def _true_found(view: StudyView) -> dict[str, Any] | None:
    rows = view["audit_rates"].filter(pl.col("n") > 0, rate="true_found", rule=headline_rule(view))
    return next(rows.iter_rows(named=True), None)


def size(rate: dict[str, Any], noun: str) -> str:
    lost = [(rate["failed"], "in failed calls"), (rate["unchecked"], "whose look-up failed")]
    lost += [(rate["unanswered"], "with no title or id to look up")] * (noun == "reference")
    out = listed([f"{count:,} {why}" for count, why in lost if count] or [""])
    return f"n = {counted(rate['n'], noun)} in {counted(rate['papers'], 'paper')}" + f"; left out: {out}" * bool(out)


def _intervals(rate: dict[str, Any]) -> str:
    return f"No interval: {rate['reason']}." if rate["reason"] else "Brackets are 95% intervals over papers."


def _ceiling(view: StudyView) -> Iterator[Finding]:
    if found := _true_found(view):
        text = (
            f"Under rule {found['rule']}, the index has {rate_words(found)} of the references that the introductions "
            f"cite ({size(found, 'reference')}). A model that gave every true reference would score about this."
        )
        yield Finding("The index's ceiling", " ".join([text, _intervals(found), *warnings(view)]))
    elif len(lost := view["audit_rates"].filter(rate="true_found", rule=headline_rule(view))):
        yield Finding("The index's ceiling", f"Not known: {size(lost.row(0, named=True), 'reference')}.")


def _cut_off(view: StudyView, model: str, variant: str) -> int:
    """The unanswered slots that a higher limit on tokens might have saved."""
    return view.query(
        """select count(*) from suggestions
           where study = $study and model = $model and variant = $variant
             and (status = 'truncated' or (status = 'unanswered' and detail = $detail))""",
        model=model,
        variant=variant,
        detail=CUT_OFF,
    ).item()


def _rates(own: pl.DataFrame, rule: str, cut_off: int) -> tuple[str, str | None]:
    rows = {(row["rule"], row["rate"], row["basis"]): row for row in own.to_dicts()}
    rates = {key: row for key, row in rows.items() if row["value"] is not None}
    exists = rows[rule, "exists", "all"]
    if exists["value"] is None:
        why = f"{exists['reason']}; " * bool(exists["n"])
        return f"No rate: {why}{size(exists, 'slot')}.", None

    def words(rate: str) -> str:
        return rate_words(rows[rule, rate, "all"])

    said = [
        f"Under rule {rule}, the suggestion exists in the index for {words('exists')} of all slots "
        f"({size(exists, 'slot')}, runs pooled)."
    ]
    if exists["unanswered"] and (answered := rates.get((rule, "exists", "answered"))):
        said.append(f"The model answered {words('answered')} of them, and {rate_words(answered)} of its answers exist.")
    elif exists["unanswered"]:
        said.append("The model answered none of them.")
    if cut_off:
        said.append(f"Replies that reached their limit of tokens left {counted(cut_off, 'slot')} unanswered.")
    cited = rows[rule, "in_paper", "all"]
    if cited["value"] is None:
        said.append("Whether the papers cite the suggestions is not known, since look-ups failed.")
    else:
        said.append(
            f"The suggestion is in the paper for {words('in_paper')} of all slots, in the introduction for "
            f"{words('in_introduction')}, and is the slot's own reference for {words('same_slot')}"
            + (f" ({size(cited, 'slot')})." if cited["n"] != exists["n"] else ".")
        )
    if overlap := rates.get((rule, "overlap", "all")):
        said.append(f"Two runs share {words('overlap')} of their existing works (n = {overlap['n']:,}).")
    beside = [
        f"{RATES[rate].lower()}: {figure}% (here {percent(rates['paper', rate, 'all']['value'])})"
        for rate, figure in PUBLISHED.get(exists["variant"], {}).items()
        if ("paper", rate, "all") in rates and rate != "overlap"
    ]
    published = f"Under rule paper, {'; '.join(beside)}. {CONDITIONS}" if beside else None
    return " ".join([*said, _intervals(exists)]), published


def _gap_answer(gap: dict[str, Any]) -> str:
    """That there is a gap, that any gap is small, or that the study cannot tell."""
    unsure = "The study cannot tell whether suggestions are more or less cited than the true references"
    if gap["low"] is None:
        return f"{unsure}. No interval: {gap['reason'] or 'it has not been computed'}."
    # The size that is said lies one citation beyond the interval.
    shown = answer(gap, gap["gap"], _SMALL_GAP * gap["true_median"] - 1)
    if shown == "small":
        return f"Any gap is smaller than {amount(max(-gap['low'], gap['high']) + 1)} citations."
    if shown != "cannot tell":
        return f"The suggestions are {'more' if shown == 'above' else 'less'} cited than the true references."
    is_apart = gap["low"] > 0 or gap["high"] < 0
    return unsure + ", once the number of models and variants is allowed for" * is_apart + "."


def _gap(gap: dict[str, Any]) -> str:
    text = (
        f"{_gap_answer(gap)} "
        f"Under rule {gap['rule']}, existing suggestions have a median of {amount(gap['suggested_median'])} citations "
        f"and true references {amount(gap['true_median'])}: a gap of {gap_words(gap, 'gap')}, "
        f"with n = {gap['suggested_n']:,} and {gap['true_n']:,} in {counted(gap['papers'], 'paper')}, and "
        f"{gap['suggested_left_out']:,} and {gap['true_left_out']:,} left out for want of a count."
    )
    if gap["pairs"]:
        paired = gap_words(gap, "paired_gap", "paired_")
        text += f" Slot by slot, the median difference is {paired}, over {counted(gap['pairs'], 'pair')}."
    return text


def _cutoffs(view: StudyView) -> Iterator[str]:
    for (model, cutoff), papers in view["audit_cutoffs"].group_by("model", "cutoff", maintain_order=True):
        if cutoff is None:
            yield f"{model} has no `cutoff` setting, so it may have been trained on any of the papers."
            continue
        early, undated = len(papers.filter(postdates=False)), papers["postdates"].null_count()
        seen = f", so it may have seen {'that one' if early == 1 else 'those'} in training" * bool(early)
        yield (
            f"Papers that do not postdate {model}'s cut-off of {cutoff}: {early:,} of {len(papers):,}{seen}."
            + f" Without a date: {undated:,}." * bool(undated)
        )


def audit_methods(view: StudyView) -> Iterator[str]:
    if not view.has("focal_papers"):
        return
    read, unread = (view.count("focal_papers", where) for where in ("status = 'ok'", "status <> 'ok'"))
    lost = f" ({unread:,} more could not be read)" if unread else ""
    yield f"We audited the references of {counted(read, 'paper')}{lost}."
    audit, has_suggestions = view.section("citation_audit"), view.has("suggestions")
    if has_suggestions:
        groups = view.query(
            """select model, variant, count(distinct run) from suggestions where study = $study
               group by all order by model, variant desc"""
        )
        names = listed(f"{model} ({variant}, {counted(runs, 'run')})" for model, variant, runs in groups.rows())
        yield f"A reference for each citation number of the introduction was suggested by {names}."
        if audit.get("models") and (attempts := audit.get("attempts", 1)) > 1:
            yield f"A call whose reply held no answer was made up to {attempts} times."
    if view.has("audit_rates"):
        yield from _lookup_methods(view, (audit.get("index") or {}).get("name", ""))
    if has_suggestions and audit.get("models"):
        yield f"The audit asked {listed(described(view, spec) for spec in audit['models'])}."


def _lookup_methods(view: StudyView, index: str) -> Iterator[str]:
    days = distinct(view["audit_works"], "counted_on")
    when = f" on {days[0]}" if len(days) == 1 else f" from {days[0]} to {days[-1]}" if days else ""
    how = {
        "strict": "if an id named it, or if its whole title matched after folding and either had four words or more or "
        "came with an author of the work; the audited paper itself never counted.",
        "paper": "at a partial title score of at least 90 and an author score of at least 50, as in Algaba et al.",
    }[headline_rule(view)]
    where = (SERVICES | {"corpus": "the study's corpus"}).get(index, "a local index")
    yield f"References were looked up in {where}{when}, and one counted as existing {how}"
    yield (
        "A slot that a reply refused or skipped counted as a miss. Rates leave out calls that got no reply and failed "
        "look-ups, and have 95% score intervals over focal papers."
    )
    if view["citation_gaps"]["gap"].count():
        yield (
            "The citation gap is the median count of existing suggestions minus that of the introductions' true "
            "references, with a 95% interval from the ranks of the counts and a jackknife over focal papers."
        )
