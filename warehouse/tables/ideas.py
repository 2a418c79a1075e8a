"""The tables of the subject `ideas` that Python builds."""

from functools import partial

from ..declaration import Check, Column, Table, known
from ..subjects import Stage
from .columns import DETAIL, EMBEDDERS, IDEA_SETTINGS, embeddings_table

table = partial(Table, subject="ideas")

IDEA_EMBEDDINGS = embeddings_table(
    "idea_embeddings",
    "One row per usable idea and view of it.",
    ("idea_id", "embedder", "view"),
    tier="internal",
    stage=Stage.ideas,
    settings=EMBEDDERS,
    models=lambda study: study.embedders,
    wanted=lambda study: study.has_ideas and study.embedder is not None,
    subject="ideas",
)

IDEAS = table(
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
        Column(
            "step_keys", "VARCHAR[]", "The keys of all replies to a generator's `function`; null without one.", True
        ),
        Column("last_call", "VARCHAR", "In JSON, what that function passed to the call that wrote the idea.", True),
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
    tier="result",
    stage=Stage.ideas,
    settings=IDEA_SETTINGS,
    models=lambda study: study.generators,
    wanted=lambda study: study.has_ideas,
)

IMPORTED_IDEAS = table(
    "imported_ideas",
    "One row per idea made elsewhere: where it came from.",
    (
        *known("idea_id"),
        Column("entry", "INTEGER", "Its file's place under `imports`, from 1."),
        Column("file", "VARCHAR", "That file's name."),
        Column("line", "INTEGER", "Its line there."),
        Column("record_id", "VARCHAR", "The record's own `id`, if it has one.", nullable=True),
        Column("prompt", "VARCHAR", "The text around `{sources}`; null with `messages`, or for the study's own.", True),
        Column("messages", "VARCHAR", "The conversation around `{sources}`, in JSON, if the record gave one.", True),
    ),
    key=("idea_id",),
    stage=Stage.ideas,
    settings=("imports",),
    wanted=lambda study: bool(study.imports),
)

GENERATOR_CHECKS = table(
    "generator_checks",
    "One row per generator of the study file: whether it may have seen the papers, and whether it judges itself.",
    (
        *known("generator"),
        Column("released", "DATE", "Its `released` setting; null if that is not given.", nullable=True),
        Column("papers", "BIGINT", "The corpus's papers."),
        Column("undated", "BIGINT", "Those without a date."),
        Column("earlier", "BIGINT", "Those dated before its release; null if that is not given.", nullable=True),
        Column("own_judges", "VARCHAR[]", "The judges that are this very model."),
        Column("related_judges", "VARCHAR[]", "The other judges of its family."),
    ),
    key=("generator",),
    stage=Stage.corpus,
    settings=("generators", "imports", "judging", "topics", "retrieval"),
    wanted=lambda study: study.has_ideas,
)

SHORTLIST = table(
    "shortlist",
    "One row per usable idea that was considered for a topic's shortlist, in the order written, until it was full.",
    (
        *known("idea_id", "topic"),
        Column("number", "INTEGER", "Its place on the list, from 1; null if it was dropped.", nullable=True),
        Column(
            "dropped",
            "VARCHAR",
            "Why: `duplicate`; with `screen`, `restates_paper`, `vague` or `claims_result`; "
            "and with marks, `like_unliked`, or `before_marks` if it was written before them and not listed by then.",
            nullable=True,
        ),
        Column("duplicate_of", "VARCHAR", "The listed idea that it repeats.", nullable=True),
        Column("closest_paper_id", "VARCHAR", "The most similar of all the corpus's embedded papers."),
        Column("closest_similarity", "DOUBLE", "The cosine of the whole idea to that paper."),
    ),
    key=("idea_id",),
    rules=(
        Check(
            "listed_or_dropped",
            "An idea has either a number or a reason why not, and a duplicate names the idea that it repeats.",
            """from shortlist where (number is null) = (dropped is null)
               or (dropped is not distinct from 'duplicate') = (duplicate_of is null)""",
        ),
    ),
    tier="result",
    stage=Stage.ideas,
    settings=("shortlist", "embedder", "retrieval"),
    wanted=lambda study: study.shortlist is not None,
)

CLOSEST_PAPERS = table(
    "closest_papers",
    "One row per listed idea and each of the three papers of the corpus that are most similar to it.",
    (
        *known("idea_id"),
        Column("rank", "INTEGER", "The paper's place by similarity, from 1."),
        *known("paper_id"),
        Column("similarity", "DOUBLE", "The cosine of the whole idea to the paper's title and abstract."),
    ),
    key=("idea_id", "rank"),
    stage=Stage.ideas,
    settings=("shortlist", "embedder"),
    wanted=lambda study: study.shortlist is not None,
)

GENERATOR_FAMILIES = table(
    "generator_families",
    "One row per generator of the study file: its family. Families weigh equally wherever generators are pooled.",
    (*known("generator"), Column("family", "VARCHAR", "Its `family` setting, or else its own name.")),
    key=("generator",),
    tier="internal",
    settings=("generators",),
    wanted=lambda study: study.has_ideas,
)

SET_PAPERS = table(
    "set_papers",
    "One row per literature set and paper in it: what may sway its share, beside its position.",
    (
        *known("set_id", "paper_id"),
        Column("words", "INTEGER", "The words in its title and abstract."),
        Column("relevance", "DOUBLE", "Cosine similarity to the topic; null without a topic or an embedder.", True),
    ),
    key=("set_id", "paper_id"),
    tier="internal",
    stage=Stage.ideas,
    settings=("embedder",),
    models=lambda study: [study.embedder],
    wanted=lambda study: study.attribution is not None,
)
