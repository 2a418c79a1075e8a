"""`ideatrace ideate` on a small BibTeX library."""

import json
import re
import threading

import pytest
from markdown_it import MarkdownIt

from fakes.copying_scorer import CopyingScorer, of_the_second_paper, writing
from fakes.openai_server import IDEA_KEYS, answer_to, completion, error, kind_of, prompt_of
from ideatrace.models.calls import Calls
from ideatrace.orchestration.commands import ideate as command

TOPIC = "Protein folding"
SUBJECTS = [
    "kinetics",
    "chaperones",
    "membranes",
    "simulation",
    "entropy",
    "misfolding",
    "design",
    "evolution",
    "graphs",
    "solvents",
]
HOSTILE = "<script>alert(1)</script> [x](javascript:alert(1)) \x1b[31m **bold**"


@pytest.fixture
def options(lab, server):
    titles = [f"Protein folding {subject}" for subject in SUBJECTS] + ["Medieval tapestry weaving", "Bird migration"]
    ids = ["eprint = {2101.00001}, archivePrefix = {arXiv}", *(f"doi = {{10.1000/p({n})}}" for n in range(1, 12))]
    entries = (f"@article{{k{n}, title = {{{title}}}, year = 2021, {ids[n]}}}" for n, title in enumerate(titles))
    (lab.folder / "my library.bib").write_text("\n".join(entries), encoding="utf-8")
    served = ["--base-url", server.url, "--embedder", "openai/embedder", "--least-similarity", 0.6]
    return ["--library", lab.folder / "my library.bib", *served]


@pytest.fixture
def untabled(monkeypatch):
    """Without the closing run, which other tests cover."""
    monkeypatch.setattr("ideatrace.orchestration.commands.ideate.run_study", lambda *given, **named: None)


def ideate(lab, *arguments):
    ended = lab.command("ideate", *arguments)
    assert ended.code == 0, ended.err
    return ended


def numbers(text):
    return [int(number) for number in re.findall(r"(?m)^(?:## )?(\d+)\. ", text)]


def scripted_titles(server, titles, first=0):
    """Ideas that have nothing in common but their titles, which come in turn."""
    turns, lock = iter(enumerate(titles, first)), threading.Lock()

    def script(body):
        if kind_of(body) == "idea":
            with lock:
                turn, title = next(turns)
            return completion(json.dumps(dict.fromkeys(IDEA_KEYS, SUBJECTS[turn % 10]) | {"title": title}))

    server.script = script


def test_a_closed_model_gives_ideas_with_similar_papers_and_more_goes_on(lab, server, options):
    scripted_titles(server, [HOSTILE, "Two", "two.", "Three", "Four", "Five", "Six", "Seven"])
    first = ideate(lab, TOPIC, *options, "--model", "openai/writer", "-n", 4)
    assert numbers(first.out) == [1, 2, 3, 4] and "Dropped so far: 1 near duplicate" in first.out
    assert (
        first.out.count("Most similar of the papers") == 4 and "Leaned on" not in first.out and "\x1b" not in first.out
    )
    assert "10 of 12 papers" in first.err and re.search("titles alone for the 12 papers.*--fetch-abstracts", first.err)
    assert not any(re.search("tapestry|Bird", prompt_of(body)) for body in server.received("idea"))
    assert len(server.received("idea")) == 6 and lab.value("select count(*) from ideas") == 6
    study = next(lab.home.root.glob("studies/*.yaml"))
    study.write_text(study.read_text(encoding="utf-8") + "# mine\n", encoding="utf-8")

    second = ideate(lab, "--more", "-n", 2)
    assert numbers(second.out) == [5, 6] and len(server.received("idea")) == 8
    assert study.read_text(encoding="utf-8").endswith("ideas: 6\n# mine\n")
    assert "0 calls to come" in lab.command("plan", study).out
    text = lab.home.report(study.stem).with_suffix(".md").read_text(encoding="utf-8")
    titles = [
        title
        for (title,) in lab.rows(
            "select title from shortlist join ideas using (idea_id) where number > 4 order by number"
        )
    ]
    assert numbers(text) == [1, 2, 3, 4, 5, 6] and re.findall(r"(?m)^[56]\. (.*)", second.out) == titles
    report = lab.home.report(study.stem).read_text(encoding="utf-8")
    for page in (MarkdownIt().render(text), report.partition('<section id="shortlist">')[2].partition("</section>")[0]):
        assert "<script>" not in page and "&lt;script&gt;" in page and "**bold**" in page
        assert all(
            re.match(r"https://(arxiv.org/abs/2101.00001|doi.org/10.1000/p%28\d+%29)$", link)
            for link in re.findall('href="(.*?)"', page)
        )
        assert page.count("href=") == 6 * (5 + 3)
    closest = """select idea_id, arg_max(paper_id, cosine), max(cosine) from (
        select idea_id, paper_id, list_cosine_similarity(i.embedding, p.embedding) as cosine
        from idea_embeddings i semi join shortlist using (idea_id), paper_embeddings p where view = 'full')
        group by all order by all"""
    assert [(name, pytest.approx(cosine, abs=1e-5)) for name, _, cosine in lab.rows(closest)] == lab.rows(
        "select idea_id, closest_similarity from shortlist order by all"
    )


@pytest.mark.parametrize("copies", [True, False])
def test_an_open_model_shows_the_traced_papers_or_that_there_is_none(
    lab, server, options, tiny_writer, monkeypatch, copies
):
    monkeypatch.setattr(Calls, "scorer", lambda *_: CopyingScorer())
    server.script = writing(of_the_second_paper if copies else lambda _: None)
    ended = ideate(lab, TOPIC, *options, "--model", "openai/writer", "--proxy", tiny_writer, "-n", 3)
    assert ended.out.count(f"{'Drew on' if copies else 'No paper stands out'}, as far as the proxy") == 3
    assert lab.rows("select distinct strategy from ideas") == [("guided",)]
    shares = lab.rows(
        """select any_value(s.share), avg(a.share) from shortlist_papers s join attributions a using (idea_id, paper_id)
           join shortlist using (idea_id) group by number, paper_id order by number, 2 desc"""
    )
    assert len(shares) == 3 * 5 and all(ours == pytest.approx(theirs) for ours, theirs in shares)
    traced = lab.rows(
        "select evidence from source_overview join shortlist using (idea_id) where number > 0 order by number"
    )
    assert re.findall(r"(?m)^ +(\d+)  \w", ended.out) == [f"{nats:.0f}" for (nats,) in traced]
    assert len(traced) == 3 * copies


def test_the_first_ideas_are_out_before_the_rest_and_an_outage_repeats_none(lab, server, options, untabled):
    scripted_titles(server, ["One", "Two"])
    working = server.script
    server.script = lambda body: error(400, "Spent.") if len(server.received("idea")) > 2 else working(body)
    ended = lab.command("ideate", TOPIC, *options, "--model", "openai/writer", "--method", "spread", "-n", 4)
    assert ended.code == 1 and numbers(ended.out) == [1, 2] and "Spent" in ended.err and "--more" in ended.err
    scripted_titles(server, ["Three", "Four"], first=2)
    server.requests = []
    assert numbers(ideate(lab, TOPIC, "--more", "-n", 2).out) == [3, 4] and len(server.received("idea")) == 2
    again = ideate(lab, TOPIC, *options, "--model", "openai/writer", "--method", "spread", "-n", 3)
    assert numbers(again.out) == [1, 2, 3] and len(server.received("idea")) == 2


def test_a_model_that_repeats_itself_is_not_paid_for_ever(lab, server, options, untabled):
    server.script = lambda body: kind_of(body) == "idea" and completion(json.dumps(answer_to(body) | {"title": "Same"}))
    ended = ideate(lab, TOPIC, *options, "--model", "openai/writer")
    assert numbers(ended.out) == [1] and "Only 1 of 10 ideas" in ended.out
    assert len(server.received("idea")) == 2 * (1 + command.PATIENCE)


def test_a_library_with_one_related_paper_is_enough(lab, server, options, untabled):
    scripted_titles(server, SUBJECTS)
    ended = ideate(lab, "Tapestry weaving", *options, "--model", "openai/writer", "-n", 3)
    assert numbers(ended.out) == [1, 2, 3] and not any("Protein" in prompt_of(b) for b in server.received("idea"))


@pytest.fixture
def services(live, monkeypatch):
    for name, settings in live.settings.items():
        monkeypatch.setenv(f"IDEATRACE_{name.upper()}_URL", settings["base_url"])
    return live


def test_abstracts_are_fetched_once_the_offer_is_taken(lab, server, options, untabled, services, monkeypatch):
    library = lab.folder / "one.bib"
    library.write_text("@misc{a, title = {Protein folding}, eprint = {2101.00001}, archivePrefix = {arXiv}}")
    services.add("2101.00001", title="Protein folding", abstract="Protein folding is fetched.")
    arguments = [TOPIC, *options, "--library", library, "--model", "openai/writer", "-n", 1]
    ideate(lab, *arguments)
    assert services.requests() == [0, 0, 0]
    monkeypatch.setattr(command, "_can_ask", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question, **_: question.startswith("1 of 1 paper"))
    ended = ideate(lab, *arguments, "--method", "spread")
    assert "titles alone" not in ended.err and "is fetched" in prompt_of(server.received("idea")[-1])


def test_an_arxiv_harvest_stands_in_for_a_library(lab, server, options, untabled, services):
    for number, day in enumerate(("2025-12-01", "2026-01-10", "2026-01-20"), 1):
        services.add(f"2601.0000{number}", day, title=f"Protein folding {number}", abstract="Protein folding.")
    ended = ideate(
        lab, TOPIC, *options[2:], "--arxiv", "cs.CL", "--since", "2026-01-01", "--model", "openai/w", "-n", 1
    )
    assert set(re.findall(r"arxiv.org/abs/(\S+)", ended.out)) == {"2601.00002", "2601.00003"}
    assert services.requests()[1:] == [0, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Quasar jets", "--least-similarity", 0.9], 'no paper is related to "Quasar jets": the nearest'),
        ([TOPIC, "--method", "guided"], "--method: guided needs attribution"),
        ([TOPIC, "--method", "spred"], '--method: .*did you mean "spread"'),
        ([TOPIC, "--method", "chain"], "`ideate` fetches no citations: choose another --method"),
        ([TOPIC, "--library", "absent.bib"], "--library: there is no file"),
        ([TOPIC, "--arxiv", "sc.CL"], "--arxiv: unknown"),
        ([TOPIC, "--more"], "--more: .* holds no run"),
        ([" "], "TOPIC: required"),
    ],
)
def test_a_mistake_names_its_option_and_pays_no_generator(lab, server, options, arguments, message):
    ended = lab.command("ideate", *options, "--model", "openai/writer", *arguments)
    assert ended.code == 1 and re.search(message, ended.err), ended.err
    assert server.received("idea") == [] and not list(lab.home.root.glob("studies/*"))
