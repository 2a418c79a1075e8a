"""A study's methods as one paragraph for a paper. Settings are the study file's, and counts are the tables'."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ..studies.providers import provider_of
from ..studies.sections.literature import STRATEGIES
from .audit_findings import methods_sentences
from .leaderboard_methods import card_writing, set_measures
from .methods_wording import Settings, as_sampled, described, embedder_settings, lost, titled
from .prompts_used import unlike_conditions, whose_prompts
from .published import PAPER
from .study_view import StudyView, distinct, total
from .wording import counted, counted_range, listed

_SERVICES = {"semantic_scholar": "Semantic Scholar", "openalex": "OpenAlex"}
_OUR_STRATEGIES = {
    "spread": "each set took relevant papers far from those of the earlier sets",
    "guided_similarity": "each generator's next set replaced the papers most similar to its last ideas with relevant "
    "ones far from its ideas so far, in a rotated order",
    "guided": "each generator's next set replaced the papers that led its last ideas, by attribution, with relevant "
    "ones far from its ideas so far, in a rotated order",
}


def methods_paragraph(view: StudyView) -> str:
    parts = (_corpus, _sets, _ideas, unlike_conditions, _diversity, _attribution, _judging, _people, _calibration)
    parts += (_statistics, card_writing, set_measures, methods_sentences, _audited_models, _popularity, _software)
    return " ".join(sentence for part in parts for sentence in part(view))


def _source(source: Settings) -> str:
    if arxiv := source.get("arxiv"):
        if arxiv["ids"]:
            return f"a list of {counted(len(arxiv['ids']), 'arXiv id')}"
        days = "".join(f" {end} {arxiv[end]}" for end in ("from", "until") if arxiv[end])
        where = f"arXiv{' ' + listed(arxiv['categories']) if arxiv['categories'] else ''}"
        return where + (f" (first submitted{days})" if days else "") + " in Kaggle's snapshot" * bool(arxiv["snapshot"])
    if search := source.get("search"):
        return f'a search for "{search["query"]}"'
    if source.get("file"):
        return f"the file {source['file'].rpartition('/')[2]}"
    return "ideatrace's starter corpus, whose summaries and links are model-written"


def _corpus(view: StudyView) -> Iterator[str]:
    n = view.row(
        """select count(*) as papers, count(*) - count(abstract) as bare,
                  (select count(*) from citations where study = $study) as citations
           from papers where study = $study and source <> 'imported'"""
    )
    if not (corpus := view.settings.get("corpus")) or not n["papers"]:
        return
    sources = listed(map(_source, corpus["sources"]))
    yield f"The corpus held {counted(n['papers'], 'paper')} and {counted(n['citations'], 'citation')}, from {sources}."
    if view.has("citation_history"):
        lookups = view.row(
            """select any_value(service) as service, min(counted_on) as first, max(counted_on) as last
               from paper_lookups where study = $study"""
        )
        when = f"on {lookups['last']}" if lookups["first"] == lookups["last"] else "from {first} to {last}"
        yield f"Citation counts and references are those of {_SERVICES[lookups['service']]} {when.format(**lookups)}."
    if n["bare"] and view.has("topic_pools"):
        fate = "shown by title" if view.settings["retrieval"].get("without_abstracts") else "not retrieved"
        yield f"Papers without an abstract ({n['bare']:,}) were {fate}."


def _sets(view: StudyView) -> Iterator[str]:
    if not (view.has("topic_pools") and view.has("literature_sets")):
        return
    settings, retrieval = view.settings, view.settings["retrieval"]
    strategies = [name for name in retrieval["strategies"] if name != "none"]
    ours = [name for name in strategies if name not in STRATEGIES]
    published = [name for name in strategies if name not in ours]
    defined = f"{f'{listed(published)} ' * bool(ours)}as defined in “{PAPER}”, " if published else ""
    pools = view.query("select count(*) as n from topic_pools where study = $study group by topic")["n"]
    yield (
        f"For {'each of ' * (len(pools) > 1)}{counted(len(pools), 'topic')} we drew "
        f"{counted(retrieval['sets'], 'set')} of {counted(retrieval['papers'], 'paper')} by "
        f"{'each of ' * (len(strategies) > 1)}{listed(strategies)} "
        f"retrieval, {defined}with pools of {counted_range(pools, 'paper')} ranked by "
        f"{described(view, settings['embedder'])}."
    )
    if (least := retrieval.get("least_similarity")) is not None:
        yield f"A pool held only papers with a cosine of at least {least:g} to its topic."
    if ours:
        yield from (f"Under {name}, {_OUR_STRATEGIES[name]}." for name in ours)
        steering = ", ".join(f"{name} {str(value).lower()}" for name, value in retrieval["steering"].items())
        yield f"The steering settings were {steering}."
    if "entity_cocitation" in strategies:
        named = retrieval["entities"]
        yield f"Entities were {f'named by {described(view, named)}' if named else 'statistical keyphrases'}."
    if fillers := total(view["filler_shares"], "fillers"):
        places = total(view["filler_shares"], "papers")
        which = "other" if ours else "the most similar"
        yield f"Where a strategy ran dry, {which} papers filled in ({fillers:,} of {places:,} places)."


def _ideas(view: StudyView) -> Iterator[str]:
    statuses = view.query("select status, top_up, count(*) as n from ideas where study = $study group by all")
    if statuses.is_empty():
        return
    settings = view.settings
    if generators := settings.get("generators"):
        ideas = settings["ideas"]
        in_fields = (
            f"field by field, up to {counted(ideas['sentences'], 'sentence')} and {ideas['field_tokens']:,} tokens each"
        )
        models = listed(
            described(
                view,
                spec,
                [in_fields * provider_of(spec["model"]).writes_fields]
                + [f"asked for its sources {when} writing" for when in spec.get("reports_sources", ())],
            )
            for spec in generators
        )
        groups = "set" if settings["retrieval"]["strategies"] != ["none"] else "group"
        control = ", and as many without literature" * (
            groups == "set" and "none" in settings["retrieval"]["strategies"]
        )
        top_p = f", top-p {ideas['top_p']:g}" if ideas["top_p"] else ""
        yield (
            f"We asked {'each of ' * (len(generators) > 1)}{models} for {counted(ideas['per_set'], 'idea')} "
            f"a {groups}{control}, "
            f"in separate calls (by default at temperature {ideas['temperature']:g}{top_p} and at most "
            f"{ideas['max_tokens']:,} tokens, with up to {counted(ideas['attempts'], 'attempt')} at a usable reply)."
        )
    if imports := settings.get("imports"):
        yield f"Ideas made elsewhere were read from {listed(entry['file'].rpartition('/')[2] for entry in imports)}."
    usable = statuses.filter(status="ok")
    top_ups = total(usable.filter("top_up"), "n")
    extra = f"; {top_ups:,} of them were written for attribution only" if top_ups else ""
    yield f"Of {counted(total(statuses, 'n'), 'idea')}, {total(usable, 'n'):,} were usable ({lost(statuses)}){extra}."


def _diversity(view: StudyView) -> Iterator[str]:
    if embedders := distinct(view["diversity"], "embedder"):
        yield (
            "Diversity is the mean pairwise cosine distance between ideas, within a set and over all of a "
            "generator's sets for a topic and strategy, as embedded by "
            f"{titled(view, embedders, embedder_settings(view))}."
        )


def _attribution(view: StudyView) -> Iterator[str]:
    rows = view.query(
        """select scorer, proxy, dtype, status, count(*) as n from attributed_ideas where study = $study
           group by all order by all"""
    )
    if not len(scored := rows.filter(status="ok")):
        return
    scorers = ["the generator itself"] if not scored["proxy"].all() else []
    if proxies := distinct(scored.filter("proxy"), "scorer"):
        scorers.append(f"the proxy {titled(view, proxies, view.settings.get('attribution'))}")
    precision = f", in {listed(dtypes)}" if (dtypes := distinct(scored, "dtype")) else ""
    yield (
        f"We attributed {counted(total(scored, 'n'), 'idea')} ({lost(rows)}) to their papers by the Jensen-Shannon "
        "divergence between the next-token distributions with and without each paper, averaged over a component's "
        f"tokens, under {' or '.join(scorers)}{precision}."
    )
    settings = view.settings.get("attribution") or {}
    checks = [f"{counted(settings['shuffles'], 'balanced order')} of each set"] if settings.get("shuffles") else []
    if checks := checks + ["an off-topic decoy paper"] * bool(settings.get("decoy")):
        yield f"Attribution was checked with {listed(checks)}."


def _judges(view: StudyView) -> list[Any]:
    return as_sampled(view, "judge", *((view.settings.get("judging") or {}).get(n) for n in ("judges", "metrics")))


def _judging(view: StudyView) -> Iterator[str]:
    rows = view.query(
        "select metric, judge, format, status, count(*) as n from judge_scores where study = $study group by all"
    )
    against = {"nothing": "", "papers": ", against the supplied papers", "prior_work": f", against {_search(view)}"}
    for scale in view.scales:
        if len(own := rows.filter(metric=scale.name)):
            judges = distinct(own, "judge")
            sample = _sample(view, scale.name)
            parts = f", the mean of {listed(scale.parts)}" if scale.parts else ""
            yield (
                f"{scale.title} ({scale.low} to {scale.high}{parts}{against[scale.against]}) was judged by "
                f"{titled(view, judges, *_judges(view))} on {counted(total(own.filter(judge=judges[0]), 'n'), 'idea')}"
                f"{' each' * (len(judges) > 1)}{sample} (verdicts: {lost(own)})."
            )
    if (search := view.prior_search).get("searched") is not None:
        yield f"The search for prior work covered {counted(search['searched'], 'paper')} and no others."
    if search.get("own_sources") is not None:
        yield "The papers that an idea was written from did not count as its prior work."
    if len(rows):
        yield "Judges were told neither the generator nor the strategy."
    if small := distinct(rows.filter(format="probabilities"), "judge"):
        yield f"The scores of {listed(small)} are expectations over the probabilities of the allowed scores."


def _sample(view: StudyView, metric: str) -> str:
    cells = view["cell_scores"].filter(metric=metric)
    most = (cells["scored"] + cells["unscored"]).max()
    return f", up to {most} for each generator, topic and strategy" if total(cells, "not_judged") else ""


def _search(view: StudyView) -> str:
    search = (view.settings.get("judging") or {}).get("search") or {}
    places = _SERVICES | {"web": "the web", "corpus": "the corpus", "library": "a local library of harvested papers"}
    before = f" from before {search['before']}" if search.get("before") else ""
    return f"papers{before} found by a search of {places.get(search.get('in', ''), 'prior work')}"


def _people(view: StudyView) -> Iterator[str]:
    for table, verb in (("human_ratings", "rated"), ("human_rankings", "ranked the papers behind")):
        if view.has(table) and len(rows := view[table].filter("is_current")):
            yield (
                f"{counted(rows['rater'].n_unique(), 'rater')} {verb} {counted(rows['idea_id'].n_unique(), 'idea')}, "
                "without being told the generator or the strategy."
            )


def _calibration(view: StudyView) -> Iterator[str]:
    if view.has("calibration_verdicts"):
        rows = view["calibration_verdicts"].group_by("judge", "status").len("n")
        files = listed(entry["file"].rpartition("/")[2] for entry in view.settings["calibration"]["files"])
        judges = titled(
            view, distinct(rows, "judge"), *_judges(view), as_sampled(view, "judge", view.settings["calibration"])
        )
        yield f"We set {total(rows, 'n'):,} verdicts of {judges} against the labels in {files} ({lost(rows)})."


def _statistics(view: StudyView) -> Iterator[str]:
    effects = pl.concat([view[name]["effect", "low", "q"] for name in ("diversity_effects", "score_effects")])
    if effects["effect"].count():
        yield (
            "An effect is a strategy's mean minus that without literature (or, for scores against the supplied "
            "papers, that of semantic retrieval), paired by generator and topic. Topics, and families of models, "
            "weigh equally."
        )
        if effects["low"].count():
            yield (
                "We give 95% paired t intervals over the n topics, with (n + 3)/4 degrees of freedom (1 at n = 3) to "
                f"allow for skew{', and Benjamini-Hochberg q values' * bool(effects['q'].count())}."
            )
        elif not view.is_outdated:
            yield "The topics were too few, or too alike, for intervals."
    if view.has("comparison_changes"):
        made = view["comparison_changes"].filter(pl.col("cells") > 0).drop_nulls("before_generator")
        for name in distinct(made, "comparison"):
            pairs = made.filter(comparison=name)["after_generator", "before_generator"].unique().rows()
            compared = listed(" with ".join(pair) for pair in sorted(pairs))
            yield f"For “{name}” we compared {compared} on matched topics and strategies."
    if any(map(view.has, ("judge_agreement", "human_agreement"))):
        yield (
            "Agreement is given as quadratically weighted kappa, ICC(A,1), ICC(C,1) and Spearman's correlation, "
            "with jackknife intervals."
        )


def _audited_models(view: StudyView) -> Iterator[str]:
    if view.has("suggestions") and (models := (view.settings.get("citation_audit") or {}).get("models")):
        yield f"The audit asked {listed(described(view, spec) for spec in models)}."


def _popularity(view: StudyView) -> Iterator[str]:
    if view.has("popularity_steps"):
        yield "Popularity, as a citation percentile in the corpus, was followed from each topic's pool to its ideas."


def _software(view: StudyView) -> Iterator[str]:
    yield from whose_prompts(view)
    seed = view.settings.get("seed")
    yield f"The study ran in ideatrace {view['studies']['version'][0]}{'' if seed is None else f' with seed {seed}'}."
    if len(view["stages"].filter(~pl.col("complete"))):
        yield "It is unfinished, so this paragraph describes only the part that has run."
