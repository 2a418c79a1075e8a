from collections import Counter

import pytest

from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.stages.attribution.scoring import components_of
from ideatrace.stages.ideas.generation import IdeaPrompt, attributed_topics, draws, scorer_of
from ideatrace.stages.literature.shown_sets import ShownPaper
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.schema import Study
from ideatrace.warehouse.records.studies import format_1_pins

PAPERS = [ShownPaper(1, "First", "One {{ 7 * 7 }}."), ShownPaper(2, "Second", "Two."), ShownPaper(3, "Third", "Three.")]


def study(**changes):
    base = {"name": "a", "corpus": {"sources": [{"starter": True}]}, "topics": list("ABCDE"), "generators": ["hf/a/b"]}
    return Study.model_validate(base | changes)


def prompt(**changes):
    made = study(**changes)
    return IdeaPrompt(made, made.generators[0])


def test_an_ablation_removes_one_paper_and_changes_nothing_else():
    whole = prompt().showing("T", PAPERS)
    assert "One {{ 7 * 7 }}." in whole
    assert prompt().showing("T", PAPERS[::2]) == whole.replace("\n[2] Second\nTwo.\n", "") != whole


@pytest.mark.parametrize("model", ["hf/a/b", "openai/c"])
@pytest.mark.parametrize("reports", [[], ["during"]])
def test_the_prompt_without_literature_is_the_same_prompt_less_the_papers(model, reports):
    made = prompt(generators=[{"model": model, "reports_sources": reports}], retrieval={"papers": 3})
    blocks = "".join(f"\n[{paper.position}] {paper.title}\n{paper.abstract}\n" for paper in PAPERS)
    whole = made.showing("T", PAPERS)
    assert made.showing("T", [], literature=False) == whole.replace(blocks, "") != whole
    assert made.form([]) == made.form(PAPERS) and ("numbers of the listed papers" in whole) == bool(reports)


def test_a_study_that_pinned_the_first_prompt_asks_as_it_did():
    settings = study(generators=[{"model": "openai/c", "reports_sources": "during"}]).model_dump(exclude_unset=True)
    old = Study.model_validate(settings | {"prompts": {}}, context={"pins": format_1_pins()})
    made = IdeaPrompt(old, old.generators[0])
    assert "Draw on these papers, and go beyond them." in made.showing("T", PAPERS)
    assert "paper" not in made.showing("T", [], literature=False) and made.form([]) == IDEA_FORM


def test_a_users_template_replaces_ours_and_still_asks_for_the_format(tmp_path):
    template = tmp_path / "idea.j2"
    template.write_text("\ufeffThink of {{ topic }}.\r\n", encoding="utf-8")
    assert prompt(prompts={"idea": template}).showing("T", []).startswith("Think of T.\n\nReply with one line")
    template.write_text("{{ topik }}")
    with pytest.raises(IdeatraceError, match=r"idea\.j2: 'topik' is undefined; this template can use topic"):
        prompt(prompts={"idea": template}).showing("T", [])


def test_sampled_topics_do_not_depend_on_their_order():
    picked = attributed_topics(study(attribution={"topics": 2}))
    assert len(picked) == 2 and picked == attributed_topics(study(attribution={"topics": 2}, topics=list("EDCBA")))


def test_only_groups_that_will_be_attributed_are_topped_up():
    made = study(
        generators=["hf/a/b", "openai/closed"],
        retrieval={"strategies": ["none", "chain"], "sets": 1},
        attribution={"topics": ["B"], "per_set": 20},
    )
    open_sizes, closed_sizes = (Counter(draw.set_id for draw in draws(made, g)) for g in made.generators)
    assert open_sizes.pop("B/chain/1") == 20
    assert set(open_sizes.values()) == set(closed_sizes.values()) == {5}


def test_a_token_is_content_only_if_it_shares_a_character_with_a_value():
    values = {"motivation": [(10, 20)], "core_idea": [(30, 35), (38, 40)], "approach": [], "validation": []}
    tokens = [(8, 10), (9, 12), (19, 22), (20, 21), (35, 38), (39, 41), (15, 15)]
    assert components_of(tokens, values) == [
        None,
        "motivation",
        "motivation",
        None,
        None,
        "core_idea",
        None,
    ]


@pytest.mark.parametrize(
    ("generator", "dtype", "proxy"),
    [
        (
            {"model": "hf/a/b", "dtype": "bfloat16", "weights": {"model": "hf/a/b", "dtype": "float32"}},
            "float32",
            False,
        ),
        ({"model": "vllm/a/b", "dtype": "float16"}, "float16", False),
        ({"model": "vllm/a/b", "engine_args": {"quantization": "fp8"}}, None, True),
    ],
)
def test_a_local_model_is_its_own_scorer_unless_its_engine_alters_it(generator, dtype, proxy):
    made = study(generators=[generator])
    scorer, is_proxy = scorer_of(made, made.generators[0])
    assert (scorer.model, scorer.dtype, is_proxy) == ("hf/a/b", dtype, proxy)
