from unittest.mock import Mock

import pytest

from memkit import ConceptLesson, weights
from memkit.storage.ledger import concepts
from tests.writing.scripted import Scripted


def lines(view):
    return view.context().session_block.split("\n#")[2:]


def test_what_matters_starts_heavier_and_what_is_said_again_gains(ana):
    chat = Scripted(ana)
    chat.say("I'm a locksmith.", weight=2)
    chat.say("I row."), chat.say("I row.")
    chat.say("Much else.", *(ConceptLesson(text=f"Stamp{n}.", weight=1.2) for n in range(30)))
    first, second, *rest = lines(ana)
    assert ("locksmith" in first, "I row" in second, len(rest)) == (True, True, 13)


def test_a_pet_phrase_gains_but_does_not_soon_outweigh_a_fact(ana):
    chat = Scripted(ana)
    chat.say("I'm a locksmith.", weight=0.6)
    for _ in range(4):
        chat.say("I love my life.", weight=0.05)
    fact, phrase = ana.top()
    assert fact.text == "I'm a locksmith."
    assert 0.1 < phrase.weight < 0.2


def test_what_is_doubtful_opens_no_conversation_until_it_gains_but_what_has_faded_does(ana, clock):
    chat = Scripted(ana)
    faded = chat.teach("I'm a locksmith.", weight=0.01)
    doubtful = chat.teach("That sounds sensible.", weight=weights.DOUBTFUL)
    clock.advance(days=900)
    ana.pin(faded.id), ana.pin(faded.id, False)

    def shown():
        block = ana.context().session_block.partition("Last conversation")[0]
        return [word for word in ("locksmith", "sensible") if word in block]

    assert (shown(), doubtful.weight, len(ana.top())) == (["locksmith"], 0.05, 2)
    chat.say("That sounds sensible.", weight=weights.DOUBTFUL)
    assert shown() == ["locksmith", "sensible"]


@pytest.mark.parametrize(
    "dog", [{"text": "Trick{}.", "topic": "pets"}, {"text": "My dog can x{}."}]
)
def test_one_subject_does_not_fill_the_block(ana, clock, dog):
    for fact in ("Is a locksmith.", "Lives in Porto.", "Speaks Swahili.", "Has two sons."):
        ana.learn(fact)
    clock.advance(days=120)
    for n in range(40):
        ana.learn(dog["text"].format(n), topic=dog.get("topic"))
    block = ana.context().session_block
    assert all(word in block for word in ("locksmith", "Porto", "Swahili", "sons"))


def test_the_lighter_concepts_are_read_only_if_the_heaviest_are_too_alike(ana, clock, monkeypatch):
    ana.learn("Is a locksmith.")
    clock.advance(days=30)
    for n in range(60):
        ana.learn(f"Trick{n}.", topic="pets")
    assert "locksmith" in ana.context().session_block
    clock.advance(days=1)
    for n in range(20):
        ana.learn(f"Stamp{n}.")
    monkeypatch.setattr(concepts, "heaviest", heaviest := Mock(wraps=concepts.heaviest))
    assert ana.context().session_block.count("Stamp") == 15
    assert [call.args[-1] for call in heaviest.call_args_list] == [45]


@pytest.mark.setups("folder")
def test_health_and_safety_come_before_any_number_of_other_pins(ana, clock):
    ana.learn("Is allergic to peanuts.", pinned=True)
    ana.learn("Has one lung.", topic="health", pinned=True)
    ana.quote("Never suggest bread, I'm coeliac.", pinned=True)
    clock.advance(days=1)
    for n in range(150):
        ana.learn(f"Cabinet {n} of the workshop holds the spare parts of that number.", pinned=True)
    first = " ".join(lines(ana)[:3])
    assert all(word in first for word in ("peanuts", "lung", "coeliac"))


def test_a_demoted_concept_is_not_let_in_for_variety(ana):
    ana.demote(ana.learn("Is a locksmith.").id)
    for n in range(15):
        ana.learn(f"Owns cookbook volume {n}.")
    assert "locksmith" not in ana.context().session_block


@pytest.mark.setups("folder")
def test_a_preference_that_the_session_block_lacks_has_a_place_among_closer_turns(
    open_memory, minilm, clock
):
    me = open_memory(embedder=minilm)
    spicy = me.learn("I can't stand spicy food.")
    clock.advance(days=400)
    for n in range(15):
        me.learn(f"Stamp{n}.")
    me.record_many({"text": f"Stall {n} sells street food in Bangkok."} for n in range(80))
    context = me.context("Can you suggest some street food in Bangkok?")
    assert "spicy" not in context.session_block
    assert (context.hits[3].entry.id, len(context.hits)) == (spicy.id, 15)
    assert me.context("Why do whales migrate?").recall_block == ""


@pytest.mark.setups("folder")
def test_a_later_request_on_the_same_matter_is_shown_though_nothing_was_learned(
    open_memory, minilm, clock
):
    me = open_memory(embedder=minilm)
    me.learn("For a hotel I always want a room with a bathtub.")
    me.record_many(
        {"text": f"Can you book hotel number {n} in Turin?", "session": f"s{n}"} for n in range(20)
    )
    clock.advance(days=1)
    change = me.record("Could you get a room with a shower rather than a bathtub?", session="new")
    assert change.id not in [hit.entry.id for hit in me.recall("Book me a hotel in Turin.")]
    assert change.text in me.context("Book me a hotel in Turin.").recall_block
