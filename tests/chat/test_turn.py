"""A turn with no framework around it."""

import re
import threading

import pytest
from sqlalchemy import Engine, event

from memkit import Policy
from memkit.blocks import replay
from memkit.chat import Conversation, Message, Question, Settings
from memkit.storage.ledger import Ledger

pytestmark = pytest.mark.setups("folder", "servers")

KEY, WHERE = "The spare key is under the blue flowerpot.", "Where is the spare key?"


def turn(memory, history, text, **limits):
    conversation = Conversation(Settings(memory), "chat-1")
    question = Question.of([Message("user", text)], earlier=list(history))
    history.append(Message("user", text))
    prompt = conversation.prompt(question, history, **limits)
    history.append(Message("assistant", "OK."))
    conversation.answer(question, history[-1])
    return prompt


def test_a_block_is_repeated_until_what_it_shows_is_forgotten(ana):
    key, history = ana.record(KEY, session="long-ago"), []
    first, second = turn(ana, history, WHERE), turn(ana, history, "Thanks.")
    assert KEY in first.recall_blocks[0]
    assert (second.recall_blocks, second.stale) == (first.recall_blocks, 0)
    ana.forget(key.id)
    third = turn(ana, history, "Bye.")
    assert (third.recall_blocks, third.stale) == ({}, 4)
    assert turn(ana, history, "Thanks.").stale == 4


def test_what_is_forgotten_during_the_recall_is_not_kept(ana, monkeypatch):
    key, history, draft = ana.record(KEY, session="long-ago"), [], replay.draft

    def forgetting_meanwhile(*arguments):
        made = draft(*arguments)
        ana.forget(key.id)
        return made

    with monkeypatch.context() as patch:
        patch.setattr(replay, "draft", forgetting_meanwhile)
        assert KEY in turn(ana, history, WHERE).recall_blocks[0]
    assert turn(ana, history, "Thanks.").recall_blocks == {}


def test_an_entry_that_was_shown_as_a_title_can_be_shown_again_with_its_body(ana):
    for n in range(3):
        ana.record(f"The spare key number {n} is in the drawer.", session=f"long-ago-{n}")
    ana.learn("Turn it twice, then push hard.", title="The shed has a key too")
    for n in range(ana.policy.session_concepts):
        ana.learn(f"Owns cookbook volume {n}.", pinned=True)
    history = []
    first = turn(ana, history, "Which drawer is the spare key in?").recall_blocks[0]
    second = turn(ana, history, "Do I turn and push for the shed?").recall_blocks[2]
    assert "The shed has a key too" in first and "push hard" not in first
    assert "push hard" in second and "drawer" not in second


def test_the_blocks_never_take_more_than_the_room_that_is_left(ana):
    for n in range(10):
        ana.record(f"The spare key number {n} is in drawer {n}.", session=f"long-ago-{n}")
        ana.record(f"The bicycle number {n} is in shed {n}.", session=f"long-ago-{n}")
    history, room = [], len(ana.context(session="chat-1").session_block) + 400
    for text in (WHERE, "Where is the bicycle?"):
        blocks = turn(ana, history, text, room=room, count=len).recall_blocks
        assert list(blocks) == [len(history) - 2]
        assert len(blocks[len(history) - 2]) <= 400


def test_messages_wait_for_a_slow_store_and_keep_their_order_and_time(
    open_memory, clock, monkeypatch
):
    ana = open_memory(policy=Policy(block_timeout_seconds=0)).within(space="ana")
    release, writing, said_at = threading.Event(), Ledger.writing, clock()
    monkeypatch.setattr(Ledger, "writing", lambda *given: release.wait() and writing(*given))
    history = []
    for text in ("One.", "Two.", "One."):
        turn(ana, history, text)
    assert ana.status().waiting_messages == 6
    clock.advance(minutes=5)
    release.set()
    ana.flush()
    assert [(one.text, one.at) for one in ana.recent("chat-1")] == [
        (one.text, said_at) for one in history
    ]


def test_a_message_that_cannot_be_stored_is_counted(ana):
    turn(ana, [], "before\0after")
    assert ana.status().lost_messages == 1


def test_a_message_that_is_recorded_after_its_request_is_linked_to_what_was_shown(ana):
    key = ana.record(KEY, session="long-ago")
    conversation = Conversation(Settings(ana), "chat-1")
    conversation.blocks(Question(WHERE))
    conversation.hear([Message("user", WHERE)])
    ((asked, entries),) = [(one.turn.text, one.entries) for one in ana.shown("chat-1")]
    assert (asked, entries) == (WHERE, (key,))


def test_a_steady_window_moves_in_jumps(ana):
    conversation, firsts = Conversation(Settings(ana), "chat-1"), []
    for n in range(9):
        conversation.answer(Question.of([Message("user", str(n))]), Message("assistant", "OK."))
        firsts.append(conversation.recent(8, steady=True)[0].text)
    assert firsts == ["0", "0", "0", "0", "2", "2", "4", "4", "6"]


def statements_of(act):
    statements = []

    def note(connection, cursor, statement, *rest):
        if threading.current_thread().name in ("MainThread", "memkit: recall", "memkit writing"):
            statements.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        act()
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    return statements


def test_a_turn_takes_few_statements_and_none_for_what_could_be_read_while_the_person_typed(ana):
    ana.record_many(
        [{"text": f"Bicycle {n} is in shed {n}.", "session": "old"} for n in range(200)]
    )
    ana.record(KEY, session="long-ago")
    ana.flush()
    history = []
    turn(ana, history, WHERE)
    ana.flush()
    statements = statements_of(lambda: turn(ana, history, "And which shed is bicycle 7 in?"))
    assert 0 < len(statements) <= 15
    assert not [one for one in statements if re.search("FROM memkit_(passages|vectors)", one)]


def test_a_turn_that_moves_weights_and_a_topic_takes_a_statement_for_each(ana):
    for n in range(5):
        ana.learn(f"Bicycle {n} is in shed {n}.", topic="bicycles")
    history = []
    turn(ana, history, "Which shed is bicycle 1 in?")
    sixth = ana.learn("Bicycle 6 is in shed 6.", topic="bicycles")
    ana.flush()
    assert len(statements_of(lambda: turn(ana, history, "Which shed is bicycle 6 in?"))) <= 15
    assert ana.get(sixth.id).access_count == 1


def test_turns_share_their_threads_and_closing_ends_them(open_memory):
    before, memory, history = set(threading.enumerate()), open_memory(space="ana"), []
    turn(memory, history, WHERE)
    kept = [one for one in threading.enumerate() if one.name.startswith("memkit")]
    turn(memory, history, "And my bicycle?")
    assert kept and all(one.is_alive() for one in kept)
    memory.close()
    for one in set(kept) - before:
        one.join(5)
        assert not one.is_alive()
