import json

import pytest

import memkit
import memkit_demo
from memkit_langchain.testing import ScriptedChatModel


def report(**options):
    lines = []
    memkit_demo.run(echo=lines.append, **options)
    return "\n".join(lines)


def test_the_sample_goes_in_through_langchain_and_comes_out_through_llamaindex():
    opening, rest = report().split("The session block")
    session, recall = rest.split("The recall block")
    assert "stand-in" in opening
    assert "36 turns in 8 conversations" in opening
    assert "walnuts" in session
    porto = [line.split()[0] for line in opening.splitlines() if "live in Porto" in line]
    assert (porto, "Porto" in session, "Braga" in session) == (["+", "-"], False, True)
    assert "houseboat, the Blauwe Reiger" in session
    assert ("inches" in session, "in millimetres" in session) == (True, False)
    assert "08:13" in recall


def test_a_named_model_answers_and_the_blocks_are_printed_as_it_received_them(tmp_path):
    file = tmp_path / "chat.csv"
    file.write_text("text\nI am allergic to walnuts.\nThe spare key is under the blue flowerpot.\n")
    model = ScriptedChatModel(replies=["Noted.", "Under the flowerpot."])
    printed = report(model=model, conversation=file, question="Where is the spare key?")
    system, asked = (message.text for message in model.received[-1])
    assert "stand-in" not in printed
    assert "walnuts" in system
    assert system.partition("\n")[2] in printed
    assert "blue flowerpot" in asked
    assert asked.rpartition("\n")[0] in printed
    assert printed.endswith("Under the flowerpot.")


def test_two_people_keep_their_names_whoever_opens_a_session(tmp_path):
    said = [
        (1, "Ana", "Morning!"),
        (1, "Ben", "Morning."),
        (2, "Ben", "I have bought a yellow canoe."),
        (2, "Ana", "Lovely."),
    ]
    file = tmp_path / "friends.json"
    file.write_text(
        json.dumps([dict(zip(("session", "speaker", "text"), s, strict=True)) for s in said])
    )
    printed = report(conversation=file, question="Who bought a canoe?")
    assert "4 turns in 2 conversations" in printed
    assert any("Ben" in line and "yellow canoe" in line for line in printed.splitlines())


def test_an_unknown_model_is_a_clear_error():
    with pytest.raises(memkit.InvalidInput, match="provider:name"):
        report(model="nobody:nothing")
