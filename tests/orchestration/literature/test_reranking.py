"""A study with a cross-encoder, from its plan to its export."""

import html
import re
import shutil

import numpy as np
import pytest
from sentence_transformers import CrossEncoder
from torch.nn import Identity

from fakes.lab import Lab, served_study
from fakes.tiny_model import save_tiny_chat_model, save_tiny_reranker

RERANKER = "hf/cross"
UNTIL = "--until", "literature"
SETS = "select set_id, list(paper_id order by position) from literature_sets group by all order by all"
SCORED = "select title, abstract, score, on_topic, paper_id from reranked_papers join papers using (study, paper_id)"


def study_of(server, **retrieval):
    own = {"strategies": ["semantic", "subtopics"], "sets": 2, "papers": 2, "pool": 100, "candidates": 100}
    own |= {"reranker": RERANKER, "reranked": 20, "least_score": -100, "score_margin": 100}
    return served_study(server, retrieval=own | retrieval)


def reranking_calls(lab):
    return lab.value("select sum(calls) from spend where table_name = 'reranked_papers'")


def test_pools_hold_the_similar_papers_that_pass_and_each_score_is_paid_once(lab, server, tmp_path_factory):
    folder = save_tiny_reranker(lab.folder / "cross")
    lab.report = False
    lab.run(study_of(server, reranker=None), *UNTIL)
    nearest = lab.value("select list(paper_id order by rank)[:20] from topic_pools")
    assert lab.states()["reranked_papers"] == "not asked for"
    assert re.search(r"reranked_papers +hf/cross +20 ", lab.command("plan", lab.write(study_of(server))).out)

    lab.run(study_of(server), *UNTIL)
    titles, abstracts, scores, _, ids = zip(*lab.rows(SCORED), strict=True)
    pairs = [("Language models", f"{title}\n\n{abstract}") for title, abstract in zip(titles, abstracts, strict=True)]
    assert scores == pytest.approx(CrossEncoder(str(folder)).predict(pairs, activation_fn=Identity()), abs=1e-3)
    assert sorted(ids) == sorted(nearest)

    best_first = np.array(ids)[np.argsort(scores)[::-1]]
    bars = np.sort(scores)[::-1].tolist()
    for passing, bar in ((7, {"least_score": bars[6]}), (5, {"score_margin": bars[0] - bars[4] + 1e-6})):
        lab.report = passing == 5
        lab.run(study := study_of(server, **bar), *UNTIL)
        pool = lab.value("select list(paper_id order by rank) from topic_pools")
        assert pool == [paper for paper in nearest if paper in best_first[:passing]]
        assert {row[4] for row in lab.rows(SCORED) if row[3]} == set(pool)
        assert {paper for _, papers in lab.rows(SETS) for paper in papers} <= set(pool)
    assert reranking_calls(lab) == 20
    assert "reranked_papers" not in lab.command("plan", lab.write(study)).out
    report = html.unescape(lab.home.report("trial").read_text(encoding="utf-8"))
    assert "scored up to 20 of each topic's most similar papers, and a pool held only those" in report
    assert 'The pool of "Language models" holds 5 of the 20 papers that the reranker scored.' in report

    reader = Lab(tmp_path_factory.mktemp("reader"), report=False)
    assert lab.command("export", "trial", export := reader.folder / "export").code == 0
    shutil.rmtree(folder)
    assert reader.command("import", export).code == 0
    ended = reader.command("run", "trial", *UNTIL)
    assert ended.code == 0, ended.err
    assert reader.rows(SETS) == lab.rows(SETS) and sorted(reader.rows(SCORED)) == sorted(lab.rows(SCORED))


@pytest.mark.no_report
def test_a_first_plan_counts_the_scores_and_titles_alone_are_scored(lab, server):
    save_tiny_reranker(lab.folder / "cross")
    rows = "".join(f"p{number},Title {'long ' * 50 * number},\n" for number in range(6))
    (lab.folder / "papers.csv").write_text(f"id,title,abstract\n{rows}", encoding="utf-8")
    marks = [{"from_set": 2, "liked": True, "idea": "Gone", "papers": ["p9"]}]
    study = study_of(server, without_abstracts=True, marks=marks)
    study |= {"corpus": {"sources": [{"file": "papers.csv"}]}, "topics": ["Tagging", "言語" * 250]}
    assert re.search(r"reranked_papers +hf/cross +12 ", lab.command("plan", lab.write(study)).out)
    assert server.requests == []
    lab.run(study, *UNTIL)
    assert reranking_calls(lab) == len(lab.rows(SCORED)) == 12
    assert ('No paper of the mark on "Gone" may join a set, so it moves no set.',) in lab.rows("select note from notes")


@pytest.mark.no_report
@pytest.mark.parametrize(
    ("bar", "lack"),
    [
        ({"least_score": 99}, r"a score of \S+ from the reranker, and 99.0 is needed"),
        ({"least_similarity": 1}, r"a similarity of \S+ and 1 is needed"),
    ],
)
def test_a_topic_without_papers_names_the_nearest_and_no_idea_is_paid_for(lab, server, bar, lack):
    save_tiny_reranker(lab.folder / "cross")
    ended = lab.command("run", lab.write(study_of(server, **bar)))
    told = " ".join((ended.out + ended.err).split())
    assert ended.code == 1 and re.search(rf'holds 0 papers, and a set needs 2; of the others, ".+?" has {lack}', told)
    assert not lab.rows("from spend where table_name = 'ideas'")


@pytest.mark.no_report
@pytest.mark.parametrize("save", [save_tiny_chat_model, lambda folder: save_tiny_reranker(folder, labels=3)])
def test_a_model_of_another_kind_is_refused(lab, server, save):
    save(lab.folder / "cross")
    ended = lab.command("run", lab.write(study_of(server)), *UNTIL)
    assert ended.code == 1 and "hf/cross is no cross-encoder that gives one score" in ended.out + ended.err


def test_a_served_reranker_is_refused(lab, server):
    ended = lab.command("plan", lab.write(study_of(server, reranker=server.model("writer"))))
    assert ended.code == 1 and "retrieval.reranker: must be a cross-encoder that runs here" in ended.err
