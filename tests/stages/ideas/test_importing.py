import json

from fakes.study_tables import frame
from ideatrace.stages.ideas.importing import load_imports
from ideatrace.studies.sections.ideas import IDEA_FIELDS, Import
from ideatrace.warehouse.ledger import digest


def test_a_response_that_is_read_as_other_text_than_plain_json_gives_has_another_id(tmp_path):
    plain = json.dumps(dict.fromkeys(IDEA_FIELDS, "Let it be."))
    responses = [plain, plain.replace(" it ", r" $\nu$ "), plain[:-1] + ",}"]
    file = tmp_path / "ideas.jsonl"
    file.write_text("\n".join(json.dumps({"sources": [], "response": one}) for one in responses))
    ideas = load_imports([Import(file=file)], frame("papers", [])).ideas
    assert ideas["core_idea"].to_list() == ["Let it be.", r"Let $\nu$ be.", "Let it be."]
    of_reply = [digest(*row)[:20] for row in ideas["generator", "set_id", "sample", "reply"].rows()]
    assert (ideas["idea_id"] == of_reply).to_list() == [True, False, False]
