"""The tables that say how far an attribution can be trusted."""

from ..declaration import Check, Column, Table, known
from .ideas import IDEAS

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


SHUFFLED_IDEAS = Table(
    "shuffled_ideas",
    "One row per idea asked for from a shuffled order of a set, usable or not. It serves only `shuffled_attributions`.",
    tuple(_SHUFFLE if column.name == "top_up" else column for column in IDEAS.own_columns),
    key=("idea_id",),
)

SHUFFLED_ATTRIBUTIONS = Table(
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
)

DECOY_ATTRIBUTIONS = Table(
    "decoy_attributions",
    "One row per attributed idea, component and position: how far an off-topic paper put there moves the component.",
    (
        *known("idea_id", "scorer", "proxy", "component"),
        Column("position", "INTEGER", "The decoy's place, from 1. The papers from there on follow it."),
        _STATUS,
        _JSD,
    ),
    key=("idea_id", "scorer", "component", "position"),
)

FLOAT32_ATTRIBUTIONS = Table(
    "float32_attributions",
    "One row per sampled idea that was scored in half precision, component and paper: its attribution in float32.",
    (
        *known("idea_id", "scorer", "proxy", "component", "paper_id", "position"),
        Column("status", "VARCHAR", "`ok`; `no_memory` where the weights do not fit; or why the scorer failed."),
        _JSD,
        _SHARE,
    ),
    key=("idea_id", "scorer", "component", "position"),
    rules=(_shares_sum_to_one("float32_attributions", "scorer"),),
)

REPORTED_SOURCES = Table(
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
)

SET_PAPERS = Table(
    "set_papers",
    "One row per literature set and paper in it: what may sway its share, beside its position.",
    (
        *known("set_id", "paper_id"),
        Column("words", "INTEGER", "The words in its title and abstract."),
        Column("relevance", "DOUBLE", "Cosine similarity to the topic; null without a topic or an embedder.", True),
    ),
    key=("set_id", "paper_id"),
)

SHARE_REGRESSIONS = Table(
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

SOURCE_AGREEMENT = Table(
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
)
