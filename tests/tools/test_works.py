import re

import pytest

from memkit import Image, Policy
from memkit.blocks import count_tokens
from memkit.tools import Call

PNG = b"\x89PNG\r\n\x1a\n" + bytes(16)


def labels(reply):
    return re.findall(r"^\[(\d+)\]", reply.text, re.MULTILINE)


@pytest.fixture
def trip(open_memory):
    """A call on four turns, in a view whose works show one hit a page."""
    ana = open_memory(policy=Policy(work_page=1)).within(space="ana")
    texts = ["Hello.", "Where to?", "Dinner in Porto was lovely.", "That was Casa Azul."]
    ana.record_many([{"text": text, "session": "a"} for text in texts])
    return Call(ana)


def test_a_model_can_drive_a_work_from_question_to_why(use, trip):
    opened = use("open_work", trip, question="Dinner in Porto was lovely?")
    assert opened.text.startswith("Work 1: seeking, steps left: 5.\n[01] #3 ")
    around = use("work_around", trip, n=1, **{"from": 0, "to": 1})
    assert labels(around) == ["02"]
    assert "Casa Azul" in around.text
    assert "asked" in use("work_ask", trip).text
    assert use("work_confirm", trip, yes="yes").text == "Work 1: kept, steps left: 5."
    assert "#4 as its answer" in use("close_work", trip, answer_id="[02]").text
    assert use("why", trip, work_id="Work 1").text.splitlines() == [
        "Work 1: closed, steps left: 5. Dinner in Porto was lovely?",
        "- open Dinner in Porto was lovely? → [01]",
        "- around [01] +0 to +1 → [02]",
        "- ask",
        "- confirm yes",
        "- close → #4 That was Casa Azul.",
    ]
    assert "closed" in use("work_search", trip, question="more").text


@pytest.mark.parametrize("n", [1, "1", "01", "[01]", [1], "#3"])
def test_a_hit_is_understood_by_its_number_or_its_id(use, trip, n):
    use("open_work", trip, question="Dinner in Porto was lovely?")
    assert labels(use("work_around", trip, n=n)) == ["02", "03", "04"]


@pytest.mark.parametrize(("n", "message"), [(7, "run from 1 to 1"), ("#1", "has not shown #1")])
def test_a_bad_number_is_told_the_good_ones(use, trip, n, message):
    use("open_work", trip, question="Dinner in Porto was lovely?")
    assert message in use("work_around", trip, n=n).text


def test_running_out_of_steps_points_to_ask(use):
    use("open_work", question="beans")
    replies = [use("work_search", query="peas") for _ in range(6)]
    assert "Nothing new." in replies[0].text
    assert "work_ask" in replies[4].text
    assert replies[5].refused
    assert "ask" in replies[5].text


def test_every_number_is_shown_however_long_the_entries(ana, use):
    ana.record_many([{"text": f"Row {n} of beans. " * 500, "session": "a"} for n in range(22)])
    reply = use("open_work", question="beans")
    assert labels(reply) == [f"{n:02}" for n in range(1, 21)]
    assert count_tokens(reply.text) < ana.policy.tool_tokens + 50
    assert labels(use("work_deeper")) == ["21", "22"]


def test_a_look_carries_its_images_and_rooms(ana, use):
    ana.record("Look!", session="a", images=[Image(PNG, "a lighthouse")])
    assert use("open_work", question="lighthouse").images == ()
    reply = use("open_work", question="lighthouse", max_images=99, rooms=True)
    assert [image.source for image in reply.images] == [PNG]
    assert "a lighthouse" in reply.text
    assert re.search(r"\[01\] \(\d{4}-\d\d-\d\d (morning|afternoon|night)\)", reply.text)


def test_work_state_keeps_each_question_to_its_line(ana, use):
    assert use("work_state").text == "No open or recent works."
    ana.open_work("beans\nWork 9: kept")
    assert use("work_state").text == "Work 1: seeking, steps left: 5. beans Work 9: kept"
