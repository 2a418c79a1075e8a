"""The tables of ideas and of what models say about them."""

from ..declaration import Check, Column, Table, known

DETAIL = Column("detail", "VARCHAR", "What went wrong, where the status is not `ok`.", nullable=True)

IDEAS = Table(
    "ideas",
    "One row per idea asked for, usable or not.",
    (
        *known("idea_id", "generator", "topic", "strategy", "set_id"),
        Column("sample", "INTEGER", "The idea's number in its group, from 1."),
        Column("top_up", "BOOLEAN", "True for an idea added only for attribution; it is not in `diversity`."),
        Column(
            "status",
            "VARCHAR",
            "`ok`; a final `truncated`, `refused` or `malformed`; "
            "or `unavailable`, `rejected`, `prompt_too_long` or `over_budget`, which the next run tries again.",
        ),
        Column(
            "title", "VARCHAR", "The title. All five fields are null for an unusable idea or a text.", nullable=True
        ),
        Column("motivation", "VARCHAR", "The problem and why it matters.", nullable=True),
        Column("core_idea", "VARCHAR", "The central contribution.", nullable=True),
        Column("approach", "VARCHAR", "How it would be carried out.", nullable=True),
        Column("validation", "VARCHAR", "How it would be evaluated.", nullable=True),
        Column(
            "format", "VARCHAR", "How the generator writes: `json`, `fields` for field by field, or an imported `text`."
        ),
        Column("attempts", "INTEGER", "The replies that it took."),
        DETAIL,
        Column("reply", "VARCHAR", "The last reply, unparsed.", nullable=True),
        Column("call_key", "VARCHAR", "That reply's key in the ledger.", nullable=True),
    ),
    key=("idea_id",),
    rules=(
        Check(
            "usable_ideas_are_whole",
            "An idea has all five fields exactly when its status is `ok` and it is no imported text.",
            """from ideas where (status = 'ok' and format <> 'text')
               <> coalesce(title <> '' and motivation <> '' and core_idea <> '' and approach <> ''
                           and validation <> '', false)""",
        ),
        Check(
            "one_idea_per_draw",
            "No generator has two ideas for one set and sample.",
            "select generator, set_id, sample from ideas group by all having count(*) > 1",
        ),
    ),
)

IMPORTED_IDEAS = Table(
    "imported_ideas",
    "One row per idea made elsewhere: where it came from.",
    (
        *known("idea_id"),
        Column("entry", "INTEGER", "Its file's place under `imports`, from 1."),
        Column("file", "VARCHAR", "That file's name."),
        Column("line", "INTEGER", "Its line there."),
        Column("record_id", "VARCHAR", "The record's own `id`, if it has one.", nullable=True),
        Column("prompt", "VARCHAR", "The message around `{sources}`; null for the study's own.", nullable=True),
    ),
    key=("idea_id",),
)

ATTRIBUTED_IDEAS = Table(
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
            "`prompt_mismatch` where its server read another prompt than the scorer; or why the scorer failed.",
        ),
        DETAIL,
        Column("slowed", "VARCHAR", "Why it took the slower exact path, if it did.", nullable=True),
        Column("call_key", "VARCHAR", "The key of its scores in the ledger.", nullable=True),
    ),
    key=("idea_id",),
)

TOKEN_ATTRIBUTIONS = Table(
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
)

JUDGE_SCORES = Table(
    "judge_scores",
    "One row per judged idea, judge and metric, scored or not.",
    (
        *known("idea_id", "judge", "metric"),
        Column(
            "score",
            "DOUBLE",
            "On the metric's scale in `metrics`; null if unscored.",
            nullable=True,
        ),
        Column(
            "status",
            "VARCHAR",
            "`ok`, or why it is unscored: in the words of `ideas.status`, or `search_failed` or `search_empty`.",
        ),
        Column("rationale", "VARCHAR", "The judge's reason, or an `hf` judge's probabilities.", nullable=True),
        Column("format", "VARCHAR", "`json` for a written verdict, `probabilities` for an expected score."),
        DETAIL,
    ),
    key=("idea_id", "judge", "metric"),
    rules=(
        Check(
            "scores_are_on_their_scale",
            "A row has a score exactly when its status is `ok`, and the score is on its metric's scale.",
            """from judge_scores left join metrics using (study, metric)
               where if(status = 'ok', not coalesce(score between low and high, false), score is not null)""",
        ),
    ),
)
