"""The `ideatrace` command."""

import atexit
import gc
import os
import shutil
import signal
import sys
from collections.abc import Callable
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..studies.errors import IdeatraceError, describe
from ..warehouse.home import Home
from ..warehouse.subjects import Stage
from .hangups import handling, interrupt, outlive_readers

app = typer.Typer(
    help="Study how literature shapes a language model's research ideas. "
    "Results go to IDEATRACE_HOME (default ./ideatrace-data).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"
    latex = "latex"


class CheckFormat(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"
    latex = "latex"
    html = "html"


class CallFormat(StrEnum):
    text = "text"
    json = "json"


class Compares(StrEnum):
    strategies = "strategies"
    generators = "generators"
    arms = "arms"


class Rule(StrEnum):
    strict = "strict"
    paper = "paper"


_STOPS = (signal.SIGHUP, signal.SIGTERM)
_STUDY = "A study file, or the name of a study that has run."

OneStudy = Annotated[str, typer.Argument(help=_STUDY)]
StudyOrStarter = Annotated[str | None, typer.Argument(help=f"{_STUDY} Without one, the starter.")]
StudyOrAll = Annotated[str | None, typer.Argument(help=f"{_STUDY} Without one, every study.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go on without asking.")]
RowFormat = Annotated[Format, typer.Option(help="How the rows are printed. json is one array; latex needs booktabs.")]


def _home() -> Home:
    """For a command that needs more than the warehouse."""
    from ..warehouse.storage.lost_stores import require_stores

    require_stores(home := Home.from_environment())
    return home


@app.command()
def init(
    path: Annotated[Path, typer.Argument(help="The file to write.")] = Path("study.yaml"),
    template: Annotated[
        str, typer.Option(help="The kind of study: starter, paper, api, citations, idea-sets or idea-sets-paper.")
    ] = "starter",
) -> None:
    """Write a commented study file from a template. Overwrites nothing."""
    from .commands.init import write_study

    write_study(path, template)


@app.command()
def plan(
    study: StudyOrStarter = None,
    refresh_corpus: Annotated[bool, typer.Option("--refresh-corpus", help="As for run --refresh-corpus.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Plan the pilot of run --limit N.")] = None,
    show_prompts: Annotated[bool, typer.Option("--show-prompts", help="First print one prompt of each kind.")] = False,
) -> None:
    """Show the calls, tokens, cost and disk that a run still needs. Calls no model."""
    from .commands.plan import show_plan

    show_plan(_home(), study, refresh_corpus, limit, show_prompts)


@app.command()
def run(
    study: StudyOrStarter = None,
    until: Annotated[Stage | None, typer.Option(help="Stop after this stage.")] = None,
    refresh_corpus: Annotated[
        bool, typer.Option("--refresh-corpus", help="First take new papers and counts from the services.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Agree to the paid calls that an upgrade adds.")] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Make a pilot of N ideas, whose calls the full run reuses.")
    ] = None,
) -> None:
    """Run a study, publish its tables and report, and print its findings. Pays only for what is new."""
    from .commands.run import run_study

    run_study(_home(), study, until, refresh_corpus, yes=yes, limit=limit)


@app.command()
def ideate(
    topic: Annotated[str | None, typer.Argument(help="What the ideas are to be about, in a few words.")] = None,
    library: Annotated[
        Path | None, typer.Option(help="Your papers: an export such as BibTeX, or a folder of PDFs.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="PROVIDER/NAME, such as ollama/qwen3:8b. By default a local one, which costs nothing."),
    ] = None,
    count: Annotated[int, typer.Option("-n", "--ideas", min=0, max=200, help="How many distinct ideas.")] = 10,
    more: Annotated[bool, typer.Option("--more", help="Go on from the last run that fits the other options.")] = False,
    like: Annotated[
        list[str] | None, typer.Option(metavar="NUMBERS", help="With --more: go on from these ideas, as 3 or 3,7.")
    ] = None,
    unlike: Annotated[
        list[str] | None, typer.Option(metavar="NUMBERS", help="With --more: keep away from these ideas.")
    ] = None,
    context: Annotated[
        Path | None, typer.Option(help="Your notes, draft or constraints: text, Markdown, LaTeX, Word or PDF.")
    ] = None,
    method: Annotated[str | None, typer.Option(help="A retrieval strategy; subtopics by default.")] = None,
    arxiv: Annotated[list[str] | None, typer.Option(help="Harvest this category, such as cs.CL. Repeatable.")] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The harvest's first day; 30 days ago by default.")
    ] = None,
    fetch_abstracts: Annotated[
        bool, typer.Option("--fetch-abstracts", help="Ask arXiv and Semantic Scholar for missing abstracts.")
    ] = False,
    base_url: Annotated[str | None, typer.Option(help="The server of an openai/ model or embedder.")] = None,
    proxy: Annotated[str | None, typer.Option(help="An open model that attributes a closed one's ideas.")] = None,
    embedder: Annotated[str | None, typer.Option(help="The embedding model; all-MiniLM-L6-v2 by default.")] = None,
    least_similarity: Annotated[
        float | None, typer.Option(help="In place of the reranker: papers less similar to the topic stay out.")
    ] = None,
    search: Annotated[
        bool,
        typer.Option("--search", help="Send the ideas' keywords to Semantic Scholar and OpenAlex, for prior work."),
    ] = False,
    develop: Annotated[
        int | None, typer.Option(min=1, help="Turn this idea of the last run that fits into a one-page plan.")
    ] = None,
    study: Annotated[str | None, typer.Option(help="For --more and --develop: the name of the run's study.")] = None,
) -> None:
    """Write distinct research ideas from your own papers, each with what it drew on. Needs no study."""
    from ..sources.documents.notes import read_notes
    from ..studies.ideation import IdeationRequest
    from .commands.ideate import Order, marks_from
    from .commands.ideate import ideate as write_ideas

    request = IdeationRequest(
        topic=" ".join((topic or "").split()) or None,
        library=library and library.expanduser().resolve(),
        arxiv=tuple(sorted(set(arxiv))) if arxiv else None,
        since=since and since.date(),
        model=model,
        base_url=base_url,
        proxy=proxy,
        embedder=embedder,
        method=method,
        least_similarity=least_similarity,
        fetch_abstracts=fetch_abstracts or None,
        context=context and read_notes(context.expanduser()),
        study=study,
    )
    if develop:
        from .commands.develop import develop_idea

        if more or search or like or unlike:
            raise IdeatraceError("--develop: it writes only a plan; give the options for ideas in another command")
        develop_idea(_home(), request, develop)
    else:
        write_ideas(_home(), request, Order(count, more, search, marks_from(like or (), unlike or ())))


@app.command()
def train(study: OneStudy) -> None:
    """Train the models of a study's `training` section: SFT, then GRPO. Goes on from the last checkpoint."""
    from .commands.train import train as train_study

    train_study(_home(), study)


@app.command()
def refresh() -> None:
    """Fetch new papers and counts into the shared library, as the daily schedule does. Changes no study."""
    from .commands.refresh import refresh_now

    refresh_now(_home())


@app.command()
def attribute(
    file: Annotated[Path, typer.Argument(help="JSON Lines: on each line, `sources` and a `response`.")],
    model: Annotated[str, typer.Option(help="The open model that scores: a hub name or a folder.")],
    name: Annotated[str | None, typer.Option(help="The study's name; by default the file's.")] = None,
    own: Annotated[bool, typer.Option("--own", help="The model wrote the responses, so it is no proxy.")] = False,
    shuffles: Annotated[int, typer.Option(min=0, max=200, help="Also score this many orders of the sources.")] = 0,
    decoy: Annotated[bool, typer.Option("--decoy", help="Also score an off-topic source, as a baseline.")] = False,
    embedder: Annotated[str | None, typer.Option(help="An embedder, to also measure diversity and relevance.")] = None,
) -> None:
    """Trace existing responses, made by any system, to their sources."""
    from .commands.attribute import attribute_file

    attribute_file(_home(), file, model, name, own, shuffles, decoy, embedder)


@app.command()
def check_refs(
    file: Annotated[
        Path,
        typer.Argument(
            help="A PDF; a .tex file, folder or archive; a .bbl, .docx or text file; a bibliography in any format that "
            "a corpus takes; or a list of ids. With -, text from stdin."
        ),
    ] = Path("-"),
    index: Annotated[
        str | None,
        typer.Option(
            help="A file of papers, crossref, dblp, semantic_scholar or openalex. Without one, the services in turn."
        ),
    ] = None,
    rule: Annotated[Rule, typer.Option(help="The rule of a match. paper, the published one, is looser.")] = Rule.strict,
    format: Annotated[
        CheckFormat, typer.Option(help="How the results are printed. html is one page to send to a co-author.")
    ] = CheckFormat.table,
    fix: Annotated[Path | None, typer.Option(help="Write a corrected copy of the BibTeX file here.")] = None,
    fail: Annotated[bool, typer.Option("--fail", help="Exit with 1 unless every reference is verified.")] = False,
) -> None:
    """Check a paper's references, field by field. Needs no study, no model and no key."""
    from .commands.check_refs import check_file

    if not check_file(file, index, "paper" if rule == Rule.paper else "strict", format, fix) and fail:
        raise typer.Exit(1)


@app.command()
def rate(
    study: StudyOrStarter = None,
    rater: Annotated[str | None, typer.Option(help="Who rates. The page asks if this is left out.")] = None,
    export: Annotated[Path | None, typer.Option(help="Write a CSV sheet for the --rater to fill in elsewhere.")] = None,
    filled: Annotated[Path | None, typer.Option("--import", help="Read the answers of a filled sheet.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes a free one.")] = 3100,
    latest: Annotated[bool, typer.Option("--latest", help="With --import: its answers replace any others.")] = False,
) -> None:
    """Let people rate a study's ideas blind, on a page on this machine or in a spreadsheet. Calls no model."""
    from .commands.rate import rate_study

    rate_study(_home(), study, rater, export, filled, port, latest)


@app.command()
def status(study: StudyOrAll = None) -> None:
    """Show each table's state, the failures, the spend, the ratings and the library's size, also during a run."""
    from .commands.status import show_status

    show_status(_home(), study)


@app.command()
def sql(
    query: Annotated[str | None, typer.Argument(help="A query in DuckDB's SQL.")] = None,
    format: RowFormat = Format.table,
) -> None:
    """Run one read-only query on the warehouse. Without one, list the results that have rows."""
    from .commands.sql import run_query

    # DuckDB can overlook a signal until its query ends, and a reader has nothing to save.
    with handling(dict.fromkeys((signal.SIGINT, *_STOPS), signal.SIG_DFL)):
        run_query(Home.from_environment(), query, format)


@app.command()
def compare(
    study: OneStudy,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="A B",
            help="Strategies, generators or arms: each B is tested against A. OTHER:NAME is one in the study OTHER. "
            "Without any, the study's `comparisons`.",
        ),
    ] = None,
    compares: Annotated[
        Compares | None, typer.Option(help="What the names are, if they could be of two kinds.")
    ] = None,
    format: Annotated[
        Format, typer.Option(help="csv and json give every row of the comparison; latex needs booktabs.")
    ] = Format.table,
) -> None:
    """Test strategies, generators or arms against each other on every measure, paired by topic. Calls no model."""
    from .commands.compare import compare_sides

    compare_sides(Home.from_environment(), study, names or [], compares.value if compares else None, format)


@app.command()
def report(study: StudyOrAll = None) -> None:
    """Write a study's HTML report again, from the warehouse. Calls no model."""
    from .commands.report import write_reports

    write_reports(Home.from_environment(), study)


@app.command()
def calls(
    study: OneStudy,
    idea: Annotated[str | None, typer.Option(metavar="ID", help="Only the calls that wrote or judged it.")] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only those with no reply, or an unusable one.")] = False,
    format: Annotated[CallFormat, typer.Option(help="json is one array.")] = CallFormat.text,
) -> None:
    """Show the request and the reply of each of a study's calls to a language model."""
    from .commands.calls import show_calls

    show_calls(_home(), study, idea, failed, format == CallFormat.json)


@app.command()
def export(
    study: OneStudy, folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]
) -> None:
    """Write a study's tables as Parquet, with its file, inputs, code, calls and ratings, and no key."""
    from .commands.exporting import export_study

    export_study(_home(), study, folder)


@app.command("import")
def import_(folder: Annotated[Path, typer.Argument(metavar="DIR", help="What `export` wrote.")]) -> None:
    """Add an exported study, to query, check or extend. Runs none of its code, and calls no model."""
    from .commands.importing import import_study

    import_study(_home(), folder)


@app.command()
def remove(study: OneStudy, yes: Yes = False) -> None:
    """Delete a study's tables and report. Its calls and people's ratings stay. Asks first."""
    from .commands.deleting import remove_study

    remove_study(_home(), study, yes)


@app.command()
def prune(
    batch: Annotated[str | None, typer.Option(help="Instead, give up the batch with this id.")] = None, yes: Yes = False
) -> None:
    """Delete the stored results of calls that no study uses. Asks first."""
    from .commands.deleting import give_up_batch, prune_ledger

    give_up_batch(_home(), batch, yes) if batch else prune_ledger(_home(), yes)


@app.command()
def recover(yes: Yes = False) -> None:
    """Start a lost or damaged store anew, and restore people's ratings from the warehouse. Asks first."""
    from .commands.recover import recover_home

    recover_home(Home.from_environment(), yes)


@app.command()
def ui(
    studies: Annotated[list[Path] | None, typer.Argument(help="Study files to add to this folder's.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000,
) -> None:
    """Open the Dagster UI, with its daemon, on this machine only."""
    from .commands.ui import serve

    serve(_home(), studies or [], port)


def main() -> None:
    _start_with_fixed_hashes()
    as_command(_dispatch)


def _start_with_fixed_hashes() -> None:
    """Python orders a `set` anew in each process, so a study's function that uses one would pay again in every run."""
    started = sys.orig_argv[1:3]
    is_this_command = started == ["-m", f"{__package__}.cli"] or [Path(one).name for one in started[:1]] == [
        "ideatrace"
    ]
    if is_this_command and sys.argv[1:2] in (["run"], ["plan"], ["ui"]) and "PYTHONHASHSEED" not in os.environ:
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONHASHSEED": "0"})


def _dispatch() -> None:
    match sys.argv[1:]:
        # It spares a query the import of pydantic, with which Typer checks any argument.
        case ["sql", query] if not query.startswith("-"):
            sql(query)
            sys.exit(0)
        case _:
            app()


def as_command(work: Callable[[], None]) -> None:
    """As a process's whole work: a signal interrupts it, and an error ends it with a message."""
    # The collector's last passes over every module take longer than a small query.
    atexit.register(gc.freeze)
    # At its default of 700 objects, it walks the libraries again and again while they load.
    gc.set_threshold(100_000)
    # The rows of `sql` and `calls` are all their work, so they end with their reader.
    if sys.argv[1:2] not in (["sql"], ["calls"]):
        outlive_readers()
    try:
        with handling(dict.fromkeys(_STOPS, interrupt)):
            work()
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if os.environ.get("IDEATRACE_DEBUG"):
            raise
        from .terminal import printable

        root = Home.from_environment().root
        full = root.exists() and shutil.disk_usage(root).free < 1_000_000
        advice = f"\nThe disk of {root} is full. Free some space, and run the same command again."
        sys.exit(printable(f"error: {describe(error)}{advice * full}"))


if __name__ == "__main__":
    main()
