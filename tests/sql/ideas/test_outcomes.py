from fakes.study_tables import by


def test_outcomes_add_up_to_the_ideas_asked_for(study):
    expected = {
        (*key, *status): {"ideas": len(own), "asked": len(asked), "share": len(own) / len(asked)}
        for key, asked in by(study.rows("ideas"), "generator", "strategy", "top_up").items()
        for status, own in by(asked, "status").items()
    }
    study.assert_holds("idea_outcomes", expected)


def test_the_filler_share_is_over_all_of_a_strategys_places(study):
    expected = {}
    for key, places in by(study.rows("literature_sets"), "strategy").items():
        fillers = [place for place in places if place["reason"] == "filler"]
        expected[key] = {
            "sets": len(by(places, "set_id")),
            "sets_with_fillers": len(by(fillers, "set_id")),
            "papers": len(places),
            "fillers": len(fillers),
            "share": len(fillers) / len(places),
        }
    study.assert_holds("filler_shares", expected)
