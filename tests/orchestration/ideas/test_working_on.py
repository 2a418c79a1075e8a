"""Working on from the ideas of `ideatrace ideate`: their prior work, a plan, and the marks on the page."""

import json
import re
import shlex
import threading
from contextlib import ExitStack
from itertools import cycle
from unittest.mock import patch

import numpy as np
import pytest

from fakes.browser import chromium, visit
from fakes.loopback import Answer
from fakes.openai_server import bag_of_words, completion, error, kind_of, prompt_of
from fakes.replay_server import recordings

TOPIC = """Protein folding 'a' "b" $(id) `id`; </code><b> &"""
ABSTRACTS = {
    "FoldNet: protein folding kinetics": "We propose FoldNet. Experiments on CASP14 show kinetics.",
    "Protein folding chaperones": "Chaperones help protein folding, as the CATH dataset shows.",
    "A survey of protein folding kinetics": "Kinetics of chaperones.",
    "Protein folding membranes": "Protein folding in membranes.",
    "Medieval tapestry weaving": "Looms and threads.",
}
WORDS = ["kinetics chaperones", "membranes lipids", "solvents entropy", "graphs evolution", "crystals design"]
IDEAS = [
    {
        "title": f"Protein folding {words}",
        "motivation": f"No paper measures {words} in protein folding.",
        "core_idea": f"Couple {words} by an annealed quadratic penalty on torsion angles, contact maps, bond lengths.",
        "approach": f"Fit {words} on 300 proteins, and compare {words} with the baseline of [2].",
        "validation": f"The error of {words} falls by less than 5%.",
    }
    for words in WORDS
]
PLAN = {
    "baselines": [1, 2],
    "data_sets": ["the casp-14 dataset", "ImageNet"],
    "hypothesis": "It beats FoldNet [1] and a rival [17]. Smith et al. (2020) showed the opposite.",
    "method": "Add a penalty (Jones, 2019) to AlphaFold. <script>alert(1)</script> \x1b[31m",
    "main_experiment": "Train on CATH and on ProteinGym.",
    "ablation": "Drop the penalty, as @k4 does.",
    "measures": "Report RMSE over 5 seeds.",
    "risks": "It may overfit.",
}


class Researcher:
    def __init__(self, lab, server):
        self.lab, self.server = lab, server
        entries = (
            f"@article{{k{n}, title = {{{title}}}, abstract = {{{text}}}, year = 2021, doi = {{10.1000/p{n}}}}}"
            for n, (title, text) in enumerate(ABSTRACTS.items())
        )
        (library := lab.folder / "mine.bib").write_text("\n".join(entries), encoding="utf-8")
        self.options = [TOPIC, "--library", library, "--base-url", server.url, "--model", "openai/writer"]
        self.options += ["--embedder", "openai/embedder", "--method", "semantic", "--least-similarity", 0.35]
        self.plan, ideas, lock = completion(json.dumps(PLAN)), cycle(IDEAS), threading.Lock()

        def script(body):
            with lock:
                if kind_of(body) == "idea":
                    return completion(json.dumps(next(ideas)))
            return self.plan if kind_of(body) == "text" else None

        server.script = script

    def ideate(self, *arguments, tables=False):
        """The closing run, which makes the `tables` and the page, takes most of the time."""
        with ExitStack() as stack:
            for command in () if tables else ("ideate", "develop"):
                stack.enter_context(patch(f"ideatrace.orchestration.commands.{command}.run_study"))
            ended = self.lab.command("ideate", *arguments)
        assert ended.code == 0, ended.err
        return ended

    def begin(self, *more, tables=False):
        ended = self.ideate(*self.options, "-n", 2, *more, tables=tables)
        self.name = re.search(r"(?m)^Study: .*/(.*)\.yaml", ended.out)[1]
        return ended

    def file(self, ending):
        return self.lab.home.reports / f"{self.name}{ending}"

    def read(self, ending):
        return self.file(ending).read_text(encoding="utf-8")

    def require_resolved(self, stem=""):
        cited = set(re.findall(r"[\[ ]@([\w-]+)", self.read(f"{stem}.md")))
        assert cited and cited == set(re.findall(r"(?m)^@\w+\{(.*?),", self.read(f"{stem}.bib")))
        return cited


@pytest.fixture
def user(lab, server):
    return Researcher(lab, server)


def cosine(one, other):
    one, other = bag_of_words(one), bag_of_words(other)
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


def test_prior_work_comes_from_the_library_and_only_with_search_from_the_services(user, lab, indexes):
    scholar, openalex = indexes["semantic_scholar"], indexes["openalex"]
    every_word = " ".join(text for idea in IDEAS for text in idea.values())
    outside = {f"Outside {words}": f"{every_word} {f'{words} ' * 40}" for words in WORDS}
    for index in (scholar, openalex):
        index.add(doi="10.1000/p0", title="The library's, retitled", abstract=every_word)
        index.add(doi="10.1000/other", title="Protein Folding Membranes", abstract=every_word)
        for number, (title, abstract) in enumerate(outside.items()):
            index.add(f"2601.0000{number}", title=title, abstract=abstract)
    first = user.begin(tables=True)
    assert not any(index.requests for index in indexes.values())
    ideas = dict(
        lab.rows(
            """select number, concat_ws(' ', title, motivation, core_idea, approach, validation)
               from shortlist join ideas using (idea_id) where number > 0"""
        )
    )
    for number, text in ideas.items():
        nearest = sorted(
            ((cosine(text, f"{title} {words}"), title) for title, words in ABSTRACTS.items()), reverse=True
        )
        rows = lab.rows(
            """select c.similarity, title, position is not null
               from closest_papers c join shortlist using (idea_id) join papers using (paper_id)
               left join shortlist_papers using (idea_id, paper_id) where number = ? order by rank""",
            number,
        )
        assert [row[:2] for row in rows] == [(pytest.approx(value, abs=1e-5), title) for value, title in nearest[:3]]
        for value, title, shown in rows:
            assert f"{value:.2f}  {title} (2021){', shown to the model' * shown}\n" in first.out

    openalex.before = lambda asked: Answer("Closed.", 403)
    written, failed = len(user.server.received("idea")), user.begin("--search")
    assert "Searching Semantic Scholar and OpenAlex" in failed.err and "Closed." in failed.err
    assert all("search of OpenAlex did not finish" in text for text in (failed.out, user.read(".md")))
    assert all(
        set(asked.query["query"].split()) <= set(re.findall(r"\w+", every_word.lower())) for asked in scholar.requests
    )

    openalex.before, asked = lambda asked: None, len(scholar.requests)
    searched = user.begin("--search", tables=True)
    assert len(scholar.requests) == asked == 4 and len(user.server.received("idea")) == written
    for number, text in ideas.items():
        nearest = sorted(((cosine(text, f"{title} {words}"), title) for title, words in outside.items()), reverse=True)
        block = searched.out.partition(f"Prior work on {number}:")[2].partition("\n\n")[0]
        assert re.findall(r"(\d\.\d\d)  (.*) \(2026\)", block) == [(f"{value:.2f}", one) for value, one in nearest[:3]]
    for page in (user.read(".md"), user.read(".html")):
        assert page.count("Closest in Semantic Scholar and OpenAlex") == 2 and "did not finish" not in page
    assert any(key.startswith("byron2026outside") for key in user.require_resolved())

    counts = len(scholar.requests), len(openalex.requests)
    assert lab.command("prune", "--yes").code == 0
    user.ideate("--more", "-n", 1)
    assert (len(scholar.requests), len(openalex.requests)) == counts and len(list(lab.home.root.glob("studies/*"))) == 1
    last = user.ideate("--more", "-n", 1, "--search")
    assert re.findall(r"Prior work on (\d)", last.out) == list("1234") and len(scholar.requests) == 8


def test_the_services_recorded_replies_become_prior_work(user, indexes, shared_data):
    [scholars] = recordings(shared_data, "semantic_scholar", "*test_search_paper__0*")
    lists = [one for one in recordings(shared_data, "openalex") if one.path == "/works" and one.json.get("results")]
    indexes["semantic_scholar"].before = lambda asked: scholars.answer
    indexes["openalex"].before = lambda asked: lists[0].answer
    ended = user.begin("--search")
    assert ended.out.count("Closest in Semantic Scholar and OpenAlex, beyond") == 2, ended.err
    assert len({key for key in user.require_resolved() if not re.fullmatch(r"k\d", key)}) >= 3


@pytest.mark.no_report
def test_a_plan_names_only_what_its_papers_do_and_is_paid_for_once(user, lab, server):
    (notes := lab.folder / "notes.txt").write_text("One laptop.", encoding="utf-8")
    user.begin("--context", notes)
    ended = user.ideate("--develop", 2, tables=True)
    [asked] = map(prompt_of, server.received("text"))
    [(title,)] = lab.rows("select title from shortlist join ideas using (idea_id) where number = 2")
    assert "the baseline of earlier work." in asked
    assert "One laptop." in asked and f"Title: {title}" in asked and f"Plan for 2: {title}" in ended.out
    keys = [f"k{list(ABSTRACTS).index(name)}" for name in re.findall(r"(?m)^\[\d\] (.*)", asked)]
    page = user.read("-plan-2.md")
    assert f"It beats FoldNet [@{keys[0]}] and a rival \\[…\\]." in page and "- CASP14 [@k0]" in page
    assert "Train on CATH and on […]." in ended.out and "Report RMSE over 5 seeds." in ended.out
    assert not re.search("17\\]|Smith|Jones|AlphaFold|ImageNet|ProteinGym|\x1b|@k4 ", ended.out + page)
    assert "<script" not in page.replace("\\<", "") and user.require_resolved("-plan-2") == {*keys[:2], "k0"}
    assert lab.rows("select stage, calls from spend where table_name = 'ideate_plans'") == [("ideas", 1)]

    user.file("-plan-2.md").write_text(page + "Mine.\n", encoding="utf-8")
    assert lab.command("prune", "--yes").code == 0 and "Smith et al." in lab.command("calls", user.name).out
    user.ideate(TOPIC, "--develop", 2)
    assert len(server.received("text")) == 1 and user.read("-plan-2.md") == page + "Mine.\n"

    user.plan = error(400, "Spent.")
    for arguments, message in [
        (["--develop", 1], "wrote no plan.*Spent"),
        (["--develop", 3], "no idea 3; .* lists 2"),
        (["Looms", "--develop", 1], "--develop: .* holds no run"),
        (["--develop", 1, "--more"], "only a plan"),
        (["--study", "../x", "--more"], 'holds no run "../x"'),
        ([TOPIC, "--study", user.name], "--study: it names the run"),
    ]:
        failed = lab.command("ideate", *arguments)
        assert failed.code == 1 and re.search(message, failed.err), failed.err
    assert not user.file("-plan-1.md").exists()


def test_the_page_keeps_marks_and_gives_commands_that_reach_its_run(user, lab):
    user.begin("-n", 3, tables=True)
    name, page_file = user.name, user.file(".html")
    with chromium() as browser:
        seen = visit(browser, page_file.as_uri(), width=390, height=800)
        page, command = seen.page, seen.page.locator("#go-on .command code")
        marks = [page.get_by_role("group", name=f"Idea {number}") for number in (1, 2, 3)]
        marks[0].get_by_role("button", name="Like").click()
        marks[0].get_by_role("button", name="Not for me").click()
        marks[1].get_by_role("button", name="Like").press("Space")
        marks[2].get_by_role("button", name="Like").focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.reload()
        start = ["ideatrace", "ideate", TOPIC, "--study", name]
        assert shlex.split(command.inner_text()) == [*start, "--more", "--like", "2", "--unlike", "1,3"]
        assert page.locator("[aria-pressed=true]").all_inner_texts() == ["Not for me", "Like", "Not for me"]
        for number, label in enumerate(("Not for me", "Like", "Not for me")):
            marks[number].get_by_role("button", name=label).click()
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.locator("#go-on button").click()
        more = shlex.split(page.evaluate("navigator.clipboard.readText()"))
        marks[1].locator("summary").press("Enter")
        develop = shlex.split(marks[1].locator("code").inner_text())
        assert (more, develop) == ([*start, "--more"], [*start, "--develop", "2"])
        assert page.locator("#shortlist").evaluate("node => node.scrollWidth <= node.clientWidth")
        assert seen.problems == [] and set(seen.requests) == {page.url}

    (lab.home.internal / "ideate" / f"{name}.json").rename(aside := lab.folder / "aside.json")
    assert lab.command("report", name).code == 0 and 'id="go-on"' not in user.read(".html")
    aside.rename(lab.home.internal / "ideate" / f"{name}.json")
    user.begin("--least-similarity", 0.2)
    assert user.name != name and f"{name}.yaml" in user.ideate(*more[2:], "-n", 1).out
