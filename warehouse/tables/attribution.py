"""The tables of the subject `attribution` that Python builds."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ..declaration import Check, Column, Table, known
from ..subjects import Stage
from .columns import BOOTSTRAP, DETAIL, EMBEDDER_IF_ANY, GENERATOR_OR_ALL, IDEA_SETTINGS, REASON, TEST, count, figure
from .ideas import IDEAS

table = partial(Table, subject="attribution")


def _attributes(study: Study) -> bool:
    return study.attribution is not None


def _sets(setting: str) -> Callable[[Study], bool]:
    return lambda study: bool(study.attribution and getattr(study.attribution, setting))


def _scorers(study: Study) -> list[ModelSpec | None]:
    weights = [*(one.open_weights for one in study.generators), *(entry.weights for entry in study.imports)]
    return [*weights, study.attribution and study.attribution.proxy]


ATTRIBUTED_IDEAS = table(
    "attributed_ideas",
    "One row per usable idea chosen for attribution, scored or not.",
    (
        *known("idea_id"),
        Column("scorer", "VARCHAR", "The model that scored; null where there is none.", nullable=True),
        *known("proxy"),
        Column("dtype", "VARCHAR", "The precision of the scorer's weights.", nullable=True),
        Column(
            "status",
            "VARCHAR",
            "`ok`; `closed_weights` for a generator with neither `weights` nor a proxy; "
            "`other_papers` where a `function` wrote it from papers that are not the set's as given; "
            "`prompt_mismatch` where its server read another prompt than the scorer; or why the scorer failed.",
        ),
        DETAIL,
        Column("slowed", "VARCHAR", "Why it took the slower exact path, if it did.", nullable=True),
        Column("call_key", "VARCHAR", "The key of its scores in the ledger.", nullable=True),
    ),
    key=("idea_id",),
    stage=Stage.attribution,
    settings=IDEA_SETTINGS,
    models=_scorers,
    wanted=_attributes,
)

TOKEN_ATTRIBUTIONS = table(
    "token_attributions",
    "One row per attributed idea and token of its reply: how far removing each paper moves the prediction.",
    (
        *known("idea_id", "scorer", "proxy"),
        Column("token_index", "INTEGER", "The token's place in the reply, from 0."),
        Column("token_id", "INTEGER", "Its id in the scorer's vocabulary."),
        Column("span_start", "INTEGER", "Its first character in `ideas.reply`, from 0."),
        Column("span_end", "INTEGER", "The character after its last."),
        Column("text", "VARCHAR", "The characters of that span."),
        Column("component", "VARCHAR", "Its component; null for the title, labels, syntax and prose.", nullable=True),
        Column("jsd", "FLOAT[]", "Jensen-Shannon divergence in nats, one per paper, in order of position."),
    ),
    key=("idea_id", "scorer", "token_index"),
    rules=(
        Check(
            "divergences_are_in_range",
            "Every divergence lies between 0 and ln 2.",
            "from token_attributions where not (list_min(jsd) >= 0 and list_max(jsd) <= ln(2) + 1e-6)",
        ),
    ),
    stage=Stage.attribution,
)

_KIND = Column(
    "kind", "VARCHAR", "`other_set` for an idea from other papers on the topic, `none` for one from no paper."
)
_SCORED_AGAINST = Column("set_id", "VARCHAR", "The set that it is scored against, and was not written from.")
_STRONGEST = figure("evidence", "The largest evidence for any paper, in nats; null if unscored.")
_THRESHOLD = figure("threshold", "The evidence that a paper must exceed to be traced; null if unscored.")

CONTROL_TRACES = table(
    "control_traces",
    "One row per control: an idea that is traced against a set that it never saw, to calibrate the threshold.",
    (
        *known("idea_id", "generator", "topic", "scorer", "proxy"),
        _SCORED_AGAINST,
        Column("strategy", "VARCHAR", "That set's strategy."),
        _KIND,
        Column("status", "VARCHAR", "`ok`, or why the scorer failed."),
        _STRONGEST,
        _THRESHOLD,
        Column("traced", "BOOLEAN", "True for a false trace; null if unscored.", nullable=True),
        Column("factor", "DOUBLE", "What the generator's controls multiply the standard threshold by; 1 or more."),
    ),
    key=("idea_id", "set_id", "scorer"),
    stage=Stage.attribution,
    settings=IDEA_SETTINGS,
    models=_scorers,
    wanted=_attributes,
)

TRACED_IDEAS = table(
    "traced_ideas",
    "One row per attributed idea: how many papers it is traced to, which may be none.",
    (
        *known("idea_id", "generator", "topic", "strategy", "set_id", "scorer", "proxy"),
        Column("status", "VARCHAR", "`ok`, or why the scorer failed."),
        DETAIL,
        _STRONGEST,
        _THRESHOLD,
        Column("sources", "INTEGER", "The traced papers; 0 where no paper stands out, null if unscored.", True),
        Column("call_key", "VARCHAR", "The key of its log-probabilities in the ledger.", nullable=True),
    ),
    key=("idea_id",),
    stage=Stage.attribution,
    settings=IDEA_SETTINGS,
    models=_scorers,
    wanted=_attributes,
)

IDEA_SOURCES = table(
    "idea_sources",
    "One row per traced idea, component and paper of its set: the evidence that the component drew on the paper.",
    (
        *known("idea_id", "scorer", "proxy", "component", "paper_id", "position"),
        Column("evidence", "DOUBLE", "The component's part of `idea_evidence`, in nats. It may be negative."),
        Column("traced", "BOOLEAN", "True where the idea is traced to the paper, and this component shows it."),
        Column("idea_evidence", "DOUBLE", "The evidence in the whole idea, with its title. It decides what is traced."),
    ),
    key=("idea_id", "scorer", "component", "position"),
    rules=(
        Check(
            "traced_papers_are_counted",
            "An idea has as many traced papers as `traced_ideas` gives.",
            """select idea_id from idea_sources join traced_ideas using (idea_id) group by idea_id, sources
               having count(distinct position) filter (where traced) <> sources""",
        ),
    ),
    tier="result",
    stage=Stage.attribution,
)

TRACED_TOKENS = table(
    "traced_tokens",
    "One row per token that gives a quarter of a nat or more of evidence for a paper that its component is traced to.",
    (
        *known("idea_id", "component"),
        Column("number", "INTEGER", "The token's place among those that count, from 1."),
        Column("span_start", "INTEGER", "Its first character in `ideas.reply`, from 0."),
        Column("span_end", "INTEGER", "The character after its last."),
        Column("text", "VARCHAR", "The characters of that span."),
        Column("position", "INTEGER", "The place in the prompt of the traced paper that it speaks for most."),
        Column("evidence", "DOUBLE", "Its evidence for that paper, in nats."),
    ),
    key=("idea_id", "number"),
    stage=Stage.attribution,
)

SHORTLIST_PAPERS = table(
    "shortlist_papers",
    "One row per listed idea and paper that its generator was shown.",
    (
        *known("idea_id", "paper_id", "position"),
        Column("scorer", "VARCHAR", "The model that attributed the idea; null if none did.", nullable=True),
        Column("proxy", "BOOLEAN", "True where that is not the model that wrote it; null as `scorer`.", nullable=True),
        figure("evidence", "The evidence that the idea drew on it, in nats; null without attribution."),
        Column("traced", "BOOLEAN", "Whether the idea is traced to it; null without attribution.", nullable=True),
        Column("share", "DOUBLE", "The mean of its shares of the components; null without attribution.", nullable=True),
        Column("similarity", "DOUBLE", "The cosine of the whole idea to the paper, which shows no dependence."),
    ),
    key=("idea_id", "position"),
    stage=Stage.attribution,
    settings=(*IDEA_SETTINGS, "embedder"),
    wanted=lambda study: study.shortlist is not None,
)

VARIATION_CORRELATIONS = table(
    "variation_correlations",
    "One row per generator, scorer, embedder and centring, and one pooled over generators: the correlation of "
    "source variation with diversity across groups. Proxy-scored groups are pooled apart.",
    (
        GENERATOR_OR_ALL,
        Column("scorer", "VARCHAR", "The model that scored; null if pooled, or if there is none.", nullable=True),
        *known("proxy"),
        EMBEDDER_IF_ANY,
        Column("centred", "BOOLEAN", "True where each cell's mean was first taken from both quantities."),
        count("groups", "The groups correlated."),
        count("left_out", "The attributed groups with fewer than two scored and embedded ideas."),
        count("cells", "The cells that the correlated groups come from."),
        count("topics", "Their topics: the n of the interval."),
        figure("r", "Pearson's r; null for the `reason` given."),
        figure("low", "The lower end of its 95% jackknife interval over topics; null for the `reason` given."),
        figure("high", "Its upper end; null likewise."),
        REASON,
    ),
    key=("generator", "scorer", "proxy", "embedder", "centred"),
)

_SHUFFLE = Column("shuffle", "INTEGER", "The order's number, from 1.")
_STATUS = Column("status", "VARCHAR", "`ok`, or why the idea is unscored.")
_JSD = Column("jsd", "DOUBLE", "The mean divergence over the component's tokens, in nats; null if unscored.", True)
_SHARE = Column("share", "DOUBLE", "The paper's part of the component's `jsd`; null if unscored or all are 0.", True)
_POOLED = Column("generator", "VARCHAR", "The model that wrote the ideas; null for all of them pooled.", True)
_ASKED = Column("asked", "VARCHAR", "`during` the writing of the idea, or `after` it in a call of its own.")


def _shares_sum_to_one(table: str, *key: str) -> Check:
    return Check(
        "shares_sum_to_one",
        "A component's shares sum to 1, or are all null.",
        f"""select idea_id, component, {", ".join(key)} from {table} group by all
            having count(share) > 0 and (count(share) < count(*) or not abs(sum(share) - 1) < 1e-9)""",
    )


CONTROL_ATTRIBUTIONS = table(
    "control_attributions",
    "One row per control, component and paper: the divergence and the share that an idea gets from a set it never saw.",
    (
        *known("idea_id", "generator", "scorer", "proxy"),
        _SCORED_AGAINST,
        _KIND,
        *known("component", "paper_id", "position"),
        _STATUS,
        _JSD,
        _SHARE,
    ),
    key=("idea_id", "set_id", "scorer", "component", "position"),
    rules=(_shares_sum_to_one("control_attributions", "scorer", "set_id"),),
    stage=Stage.attribution,
    settings=IDEA_SETTINGS,
    models=_scorers,
    wanted=_attributes,
)

# This table and `reported_sources` call the generator, so they belong to the stage that needs its server.
SHUFFLED_IDEAS = table(
    "shuffled_ideas",
    "One row per idea asked for from a shuffled order of a set, usable or not. It serves only `shuffled_attributions`.",
    tuple(_SHUFFLE if column.name == "top_up" else column for column in IDEAS.own_columns),
    key=("idea_id",),
    stage=Stage.ideas,
    settings=IDEA_SETTINGS,
    models=lambda study: study.generators,
    wanted=_sets("shuffled_ideas"),
)

SHUFFLED_ATTRIBUTIONS = table(
    "shuffled_attributions",
    "One row per idea, shuffled order, component and paper: its attribution with the papers in that order.",
    (
        *known("idea_id", "generator", "set_id", "scorer", "proxy"),
        Column("design", "VARCHAR", "`rescored` for a row of `ideas`; `rewritten` for one of `shuffled_ideas`."),
        _SHUFFLE,
        *known("component", "paper_id"),
        Column("position", "INTEGER", "The paper's place in this order, from 1."),
        _STATUS,
        _JSD,
        _SHARE,
    ),
    key=("idea_id", "scorer", "shuffle", "component", "position"),
    rules=(_shares_sum_to_one("shuffled_attributions", "scorer", "shuffle"),),
    stage=Stage.attribution,
    settings=IDEA_SETTINGS,
    models=_scorers,
    wanted=_sets("shuffles"),
)

DECOY_ATTRIBUTIONS = table(
    "decoy_attributions",
    "One row per attributed idea, component and position: how far an off-topic paper put there moves the component.",
    (
        *known("idea_id", "scorer", "proxy", "component"),
        Column("position", "INTEGER", "The decoy's place, from 1. The papers from there on follow it."),
        _STATUS,
        _JSD,
    ),
    key=("idea_id", "scorer", "component", "position"),
    stage=Stage.attribution,
    settings=IDEA_SETTINGS,
    models=_scorers,
    wanted=_sets("decoy"),
)

FLOAT32_ATTRIBUTIONS = table(
    "float32_attributions",
    "One row per sampled idea that was scored in a lower precision, component and paper: its attribution in float32.",
    (
        *known("idea_id", "scorer", "proxy", "component", "paper_id", "position"),
        Column("status", "VARCHAR", "`ok`; `no_memory` where the weights do not fit; or why the scorer failed."),
        _JSD,
        _SHARE,
    ),
    key=("idea_id", "scorer", "component", "position"),
    rules=(_shares_sum_to_one("float32_attributions", "scorer"),),
    tier="internal",
    stage=Stage.attribution,
    settings=IDEA_SETTINGS,
    models=_scorers,
    wanted=_sets("rescore"),
)

REPORTED_SOURCES = table(
    "reported_sources",
    "One row per idea chosen for attribution, occasion and component: the papers that its generator says it drew on.",
    (
        *known("idea_id"),
        _ASKED,
        *known("component"),
        Column("status", "VARCHAR", "`ok`, or why the report is unusable, in the words of `ideas.status`."),
        Column("positions", "INTEGER[]", "The papers' positions; empty if it named none, null if unusable.", True),
    ),
    key=("idea_id", "asked", "component"),
    stage=Stage.ideas,
    settings=IDEA_SETTINGS,
    models=lambda study: study.generators,
    wanted=lambda study: _attributes(study) and any(one.reports_sources for one in study.generators),
)

SHARE_REGRESSIONS = table(
    "share_regressions",
    "One row per generator, design and term, and one pooled over generators: the term's effect on a paper's share, "
    "the other terms held fixed.",
    (
        _POOLED,
        *known("proxy"),
        Column("design", "VARCHAR", "As in `prompt_shares`."),
        Column("term", "VARCHAR", "A position, `length`, `relevance`, or a reason within a strategy."),
        Column("unit", "VARCHAR", "The contrast that the coefficient stands for."),
        Column("topics", "BIGINT", "The topics: the n of the jackknife interval."),
        Column("sets", "BIGINT", "Their literature sets."),
        Column("prompts", "BIGINT", "The prompts: each generator's sets, in each order."),
        Column("left_out", "BIGINT", "The prompts with no shares."),
        Column("coefficient", "DOUBLE", "The change in share, 0.01 being a point; null if not identified.", True),
        Column("low", "DOUBLE", "The lower end of its 95% interval; null if it has none.", True),
        Column("high", "DOUBLE", "The upper end.", True),
        Column("reason", "VARCHAR", "Why there is no coefficient or no interval.", True),
    ),
    key=("generator", "proxy", "design", "term"),
)

SOURCE_AGREEMENT = table(
    "source_agreement",
    "One row per generator, occasion and component, and pooled over generators and over components: how often the "
    "reported sources include the leading paper.",
    (
        _POOLED,
        *known("proxy"),
        _ASKED,
        Column("component", "VARCHAR", "The component; null for all four pooled.", True),
        Column("groups", "BIGINT", "The groups with two or more usable reports."),
        Column("compared", "BIGINT", "Their ideas' components that have a usable report and a leading paper."),
        Column("left_out", "BIGINT", "The other components for which sources were asked."),
        Column("own", "DOUBLE", "The share whose own report holds the leader; an empty report is a miss.", True),
        Column("other", "DOUBLE", "The same share with the report of another idea of the group.", True),
        Column("p", "DOUBLE", "One-sided, from 20,000 permutations of whole reports within groups.", True),
        Column("p_holm", "DOUBLE", "`p` after Holm's correction over occasions, and over components.", True),
    ),
    key=("generator", "proxy", "asked", "component"),
    settings=("seed",),
)

TRACED_AGREEMENT = table(
    "traced_agreement",
    "One row per generator, occasion and component, and pooled over generators and over components: how often the "
    "reported sources include the traced paper, where there is one. Of several, that with the most evidence counts.",
    tuple(
        replace(column, description=re.sub("leading paper|leader", "traced paper", column.description))
        for column in SOURCE_AGREEMENT.own_columns
    ),
    key=SOURCE_AGREEMENT.key,
    settings=("seed",),
)

POPULARITY_STEPS = table(
    "popularity_steps",
    "One row per generator, strategy, basis and step, and pooled over generators and strategies: the mean citation "
    "percentile at that step, and its change from the step before on the same ideas.",
    (
        GENERATOR_OR_ALL,
        Column("strategy", "VARCHAR", "The retrieval strategy; null for all of them pooled.", nullable=True),
        Column("basis", "VARCHAR", "As in `idea_popularity`."),
        Column("step", "VARCHAR", "A percentile column of `idea_popularity`, from `pool` on."),
        Column("baseline_step", "VARCHAR", "The step before it."),
        Column("proxy", "BOOLEAN", "Whether the scorer is a proxy; null where neither step needs one.", nullable=True),
        count("topics", "The topics in which both steps were measured: the n of the interval."),
        count("ideas", "The ideas for which they were."),
        count("left_out", "The other ideas that reached the step."),
        count("uncounted", "The places in the measured ideas' sets whose paper has no count."),
        figure("value", "The mean percentile at the step, from 0 to 100; null without ideas."),
        figure("baseline", "That at the step before; null likewise."),
        figure("effect", "`value` minus `baseline`, in percentile points; null likewise."),
        figure("low", "The lower end of its 95% paired t interval over topics; null for the `reason` given."),
        figure("high", "Its upper end; null likewise."),
        REASON,
        *BOOTSTRAP,
        *TEST,
    ),
    key=("generator", "strategy", "basis", "step", "baseline_step", "proxy"),
    settings=("seed", "generators"),
)
