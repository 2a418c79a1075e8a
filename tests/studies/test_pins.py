import pytest
from pydantic import create_model

from ideatrace.models.prompts import completed
from ideatrace.studies.defaults import completed_defaults
from ideatrace.studies.pins import Pins
from ideatrace.studies.schema import Study
from ideatrace.studies.section import Section
from ideatrace.studies.sections.ideas import Ideas
from ideatrace.warehouse.records.studies import format_1_pins

JUDGED = {"topics": ["T"], "generators": ["openai/w"], "retrieval": {"strategies": ["none"]}}


def pinned(settings, **defaults):
    pins = Pins(defaults=completed_defaults(completed_defaults({}) | defaults))
    return Study.model_validate({"name": "trial", **settings}, context={"pins": pins})


def test_todays_pins_change_no_setting():
    settings = JUDGED | {"judging": {"judges": ["openai/j"]}, "attribution": {"decoy": True}}
    plain = Study.model_validate({"name": "trial", **settings})
    assert pinned(settings).model_dump_json() == plain.model_dump_json()


def test_the_file_wins_over_a_pin_which_holds_wherever_the_file_is_silent():
    pins = {"Ideas": {"per_set": 7, "top_p": 0.5}, "Steering": {"keep": 0.5}, "ModelSpec": {"reasoning_tokens": 9}}
    assert pinned({"ideas": {"per_set": 2, "top_p": None}}, **pins).ideas == Ideas(per_set=2)
    study = pinned(JUDGED, **pins)
    assert (study.ideas.per_set, study.ideas.top_p, study.retrieval.steering.keep) == (7, 0.5, 0.5)
    # Written in the file, this setting would be refused for a served model.
    assert study.generators[0].reasoning_tokens == study.embedder.reasoning_tokens == 9


def test_a_pinned_search_is_no_mistake_in_a_study_that_does_not_search():
    study = pinned(JUDGED | {"judging": {"judges": ["openai/j"]}}, PriorSearch={"hits": 4})
    assert study.judging.search.hits == 4


@pytest.mark.parametrize("gone", [{"removed": 1}, {"attempts": 99}, {"attempts": None}])
def test_a_pin_that_no_longer_validates_gives_way_alone(gone):
    assert pinned({}, Ideas={"per_set": 7} | gone, Removed={"a": 1}).ideas == Ideas(per_set=7)


def test_what_was_unset_or_did_not_exist_stays_unset_and_a_whole_number_stays_whole():
    fields = {"was_unset": (float | None, 0.5), "new": (float | None, 0.5), "needed": (int, 3), "whole": (float, 1.0)}
    later = create_model("Later", __base__=Section, **fields)
    pins = Pins(defaults=completed_defaults({"Later": {"was_unset": None, "whole": 0}}))
    found = later.model_validate({}, context={"pins": pins})
    assert repr(dict(found)) == repr({"was_unset": None, "new": None, "needed": 3, "whole": 0})


def test_transport_is_not_pinned():
    defaults = completed(Pins()).defaults
    assert "Service" not in defaults and not {"timeout", "api_key_env", "price"} & defaults["ModelSpec"].keys()


def test_no_section_template_or_kind_of_call_has_lost_its_pins_to_a_new_name():
    old, now = format_1_pins(), completed(Pins())
    for part in ("templates", "sampling", "defaults"):
        assert getattr(old, part).keys() <= getattr(now, part).keys()
