from datetime import date

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from fakes.instance_corpus import Built, paper, study_with, write_lines, yearly
from ideatrace.stages.corpus.assembly import frozen_corpus
from ideatrace.stages.idea_sets.instances.building import build_instances
from ideatrace.studies.errors import IdeatraceError
from ideatrace.warehouse.tables.idea_sets import SOURCE_ROLES


def test_the_last_tenth_is_test_and_the_tenth_before_it_validation(calls):
    built = Built(calls, {}, *yearly(23))
    assert built.split("train") == [f"p{at:02}" for at in range(3, 19)]
    assert (built.split("validation"), built.split("test")) == (["p19", "p20"], ["p21", "p22"])
    assert "20 papers can be a target. Validation begins on 2009-01-01, and test on 2011-01-01." in calls.notes


@pytest.mark.parametrize(
    ("dates", "validation", "test"),
    [
        ({"validation_from": "2008-01-01", "test_from": "2009-01-02"}, ["p18", "p19"], ["p20", "p21", "p22"]),
        ({"validation_from": "2009-01-01"}, ["p19", "p20"], ["p21", "p22"]),
        ({"validation_from": "2012-01-01", "test_from": "2012-01-01"}, [], ["p22"]),
        ({"cutoff": "2011-01-01"}, ["p19", "p20", "p21"], ["p22"]),
    ],
)
def test_given_dates_move_the_split(calls, dates, validation, test):
    built = Built(calls, dates, *yearly(23))
    assert (built.split("validation"), built.split("test")) == (validation, test)


def test_a_corpus_that_cannot_give_a_test_instance_is_refused(calls):
    with pytest.raises(IdeatraceError, match="the latest is from 2012-01-01"):
        Built(calls, {"cutoff": 2012}, *yearly(23))
    with pytest.raises(IdeatraceError, match="The corpus has 0 citations"):
        Built(calls, {}, yearly()[0])


def test_larger_caps_keep_the_instances_and_sources_of_smaller_ones(calls):
    few = Built(calls, {"train": 4, "validation": 0, "test": 1, "most_sources": 3}, *yearly())
    more = Built(calls, {"train": 9, "validation": 1, "test": 2, "most_sources": 4}, *yearly())
    assert (few.instances.height, more.instances.height) == (5, 12)
    assert few.instances.join(more.instances, on=["instance_id", "split"], how="anti").is_empty()
    assert all(more.shown(name)[:3] == few.shown(name) for name in few.column("split"))


def test_the_seed_decides_the_choice_and_the_order_of_the_files_does_not(calls):
    papers, links = yearly()
    one = Built(calls, {"train": 5}, papers, links)
    assert Built(calls, {"train": 5}, papers[::-1], links[::-1]).sources.equals(one.sources)
    other = Built(calls, {"train": 5}, papers, links, seed=1)
    assert other.split("train") != one.split("train")
    assert other.shown("p29") != one.shown("p29") != sorted(one.shown("p29"))


def test_no_source_is_later_undated_a_version_of_the_target_or_a_bearer_of_its_gold(calls):
    target = paper("t", 2020, title="Learning sparse routes for very deep networks")
    claim = target["abstract"].split(". ")[1]
    cited = [
        paper("a", 2010),
        paper("same-day", 2020),
        paper("later", 2021),
        paper("undated", None),
        paper("u-title", 2020, title="LEARNING sparse routes, for very deep nétworks"),
        paper("u-near", 2020, title="Learning sparse routes for very deep network"),
        paper("u-retitled", 2020, abstract=target["abstract"] + " Code is out."),
        paper("quotes", 2011, abstract=f"{paper('x', 1)['abstract']} {claim.upper()}!"),
    ]
    tables = [target, *cited], [("t", one["paper_id"]) for one in cited]
    assert set(Built(calls, {"least_sources": 2}, *tables).shown("t")) == {"a", "same-day"}
    assert "1 paper without a date can be neither target nor source." in calls.notes
    assert "Left out 1 citation of a paper later than the citing one." in calls.notes
    assert set(Built(calls, {"least_sources": 2, "source_words": 0}, *tables).shown("t")) == {"a", "same-day", "quotes"}
    assert Built(calls, {"least_sources": 3}, *tables).column("status") == {"t": "too_few_sources"}


@pytest.mark.parametrize("same", ["title", "abstract", "nearly"])
def test_a_later_version_is_no_target(calls, same):
    papers, links = yearly()
    papers[29] |= {"title": papers[26]["title"] + "s"} if same == "nearly" else {same: papers[5][same]}
    assert Built(calls, {"test_from": "2017-01-01"}, papers, links).split("test") == ["p27", "p28"]


def test_words_are_cut_as_asked(calls):
    papers, links = yearly()
    papers[29]["abstract"] = "One sentence is all there is."
    built = Built(calls, {"source_words": 2, "gold_words": 5}, papers, links)
    assert set(built.sources.filter(paper_id="p07")["abstract"]) == {" ".join(papers[7]["abstract"].split()[:2])}
    assert built.column("claim")["p07"] == " ".join(papers[7]["abstract"].split(". ")[1].split()[:5]) + "."
    assert (built.column("status")["p29"], built.column("gold_by")["p28"]) == ("short_abstract", "abstract")
    assert "Of 27 instances, 26 can be used. Left out: 1 short_abstract." in calls.notes


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.tuples(st.none() | st.integers(2000, 2006), st.integers(0, 14)), min_size=6, max_size=14))
def test_whatever_is_built_does_not_leak(calls, drawn):
    papers = [paper(f"p{at}", year, title=f"Title {title}") for at, (year, title) in enumerate(drawn)]
    papers += [paper("first", 1999), paper("last", 2006)]
    links = [(a["paper_id"], b["paper_id"]) for a in papers for b in papers if a is not b]
    built = Built(calls, {"least_sources": 1}, papers, links)
    by_id = {one["paper_id"]: one for one in papers}
    tested, trained = built.split("test"), built.split("train") + built.split("validation")
    seen = {by_id[name]["title"] for target in trained for name in (target, *built.shown(target))}
    assert tested
    assert not built.leaking
    assert not seen & {by_id[name]["title"] for name in tested}
    assert all(by_id[a]["published"] < by_id[b]["published"] for a in trained for b in tested)
    assert all(by_id[s]["published"] <= by_id[t]["published"] for t in tested + trained for s in built.shown(t))


def test_domains_come_from_the_corpus_file_the_venue_or_the_embedder(calls, server, tmp_path):
    papers, links = yearly(6)
    papers[4] |= {"title": "Protein folding, protein design", "venue": "Venue"}
    papers[5] |= {"title": "Machine translation, machine speech"}
    file = tmp_path / "papers.csv"
    file.write_text('id,title,Category\np03,Renamed,cs.CL\nother,"Protein folding: protein design",q-bio\np05,X,\n')
    built = Built(calls, {}, papers, links, corpus={"sources": [{"file": file}]})
    assert built.column("domain") == {"p03": "cs.CL", "p04": "q-bio", "p05": None}
    assert Built(calls, {"domains": "venue"}, papers, links).column("domain")["p04"] == "Venue"
    names = ["Machine translation", "Protein folding"]
    nearest = Built(calls, {"domains": names}, papers, links, embedder=server.model("embedder")).column("domain")
    assert [nearest["p05"], nearest["p04"]] == names


def test_a_corpus_gives_way_to_imported_test_instances(calls, tmp_path):
    papers, links = yearly()
    line = {"id": "theirs", "title": papers[8]["title"], "published": "2010", "sources": [{"id": "p01"}]}
    files = write_lines(tmp_path / "bench.jsonl", line)
    built = Built(calls, {"files": [files], "from_corpus": True}, papers, links)
    assert not built.leaking
    assert "p08" not in {*built.sources["paper_id"], *built.instances["target_id"]}
    assert (built.split("validation")[-1], built.split("test")[-1]) == ("p19", "theirs")
    assert built.sources.filter(instance_id="theirs")["abstract"].to_list() == [papers[1]["abstract"]]
    assert Built(calls, {"files": [files]}, papers, links).column("origin") == {"theirs": "bench.jsonl"}


@pytest.mark.parametrize(
    ("section", "complaint"),
    [
        ({"least_sources": 9}, "above most_sources"),
        ({"cutoff": 2020, "test_from": "2020-12-31"}, "after the cutoff"),
        ({"validation_from": "2021-01-01", "test_from": "2020-01-01"}, "after test_from"),
        ({"roles": "extends"}, "need a `labeller`"),
        ({"roles": ["extend"]}, 'did you mean "extends"'),
        ({"contexts": __file__}, "needs a `labeller`"),
        ({"domains": "Vision"}, "a list of two or more"),
        ({"from_corpus": False}, "give `files`"),
        ({"labeller": "openai/any", "candidates": 4}, "below most_sources"),
        ({"labeller": "openai/any", "files": __file__}, "from the corpus"),
    ],
)
def test_settings_that_disagree_are_refused(section, complaint):
    with pytest.raises(ValidationError, match=complaint):
        study_with(section)


def test_the_real_corpus_gives_instances_that_do_not_leak(calls, shared_data):
    source = {
        name: shared_data / "corpus" / f"{file}.parquet" for name, file in [("file", "papers"), ("citations",) * 2]
    }
    section = {"most_sources": 4, "gold_words": 12, "train": 600, "validation": 50, "cutoff": "2022-10"}
    study = study_with(section, corpus={"sources": [source]})
    corpus = frozen_corpus(calls.home, study, lambda *_: None, freeze=False)
    no_roles = pl.DataFrame(schema=SOURCE_ROLES.schema)
    instances, sources, leaking = build_instances(study, calls, corpus.papers([]), corpus.citations([]), no_roles)
    assert leaking == []
    usable = instances.filter(status="ok")
    assert "Left out 1,464 citations of a paper later than the citing one." in calls.notes
    assert instances.filter(split="train").height == 600
    assert usable.height > 0.98 * instances.height
    assert usable.filter(split="test")["published"].min() == date(2022, 11, 1)
    assert set(sources.group_by("instance_id").len()["len"]) == {3, 4}
    assert sources.join(usable, on="instance_id").filter(pl.col("published") > pl.col("published_right")).is_empty()
    given = pl.read_parquet(source["file"]).select(instance_id="arxiv_id", domain="category")
    assert usable.join(given, on=["instance_id", "domain"], how="anti").is_empty()
    assert all(3 <= len(claim.split()) <= 12 for claim in usable["claim"])
