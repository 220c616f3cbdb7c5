from memkit.text import features
from memkit.text.features import Feature

RUN_ON = (
    "I've booked the hall for the 14th, and I've ordered 60 chairs from the hire firm, {}"
    "and I'm still waiting to hear from the band, so can you draft a timetable for the evening?"
)


def test_a_wish_is_found_among_the_other_clauses_of_a_run_on_sentence():
    wish = "and I prefer short speeches to long ones, "
    assert features.of(RUN_ON.format(wish), dated=False) & Feature.LIKING
    assert not features.of(RUN_ON.format(""), dated=False) & Feature.LIKING
