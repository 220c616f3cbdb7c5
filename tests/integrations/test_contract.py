"""The seven promises, held against every agent and engine."""

import asyncio
import copy
import threading
from concurrent.futures import FIRST_COMPLETED, Future, wait

import pytest

import memkit
from memkit.background.timeout import result
from memkit.errors import MissingSpace
from memkit.results import Hits
from memkit.storage.ledger import Ledger
from tests.integrations.drivers import (
    DRIVERS,
    OLD_TURN,
    PICTURE,
    QUESTION,
    RECALLED_FACT,
    SESSION_FACT,
    SYSTEM_PROMPT,
    plain,
    remember,
    text,
    turns,
)

pytestmark = pytest.mark.filterwarnings("ignore:The class `:DeprecationWarning")

WITH_PARTS = [name for name, driver in DRIVERS.items() if driver.takes_parts]
WITH_SYNC_CALLS = [name for name in DRIVERS if name not in ("FunctionAgent", "ReActAgent")]


@pytest.fixture(params=DRIVERS)
def build(request):
    return DRIVERS[request.param]


# For what depends only on the adapter, and not on the engine that drives it.
each_adapter = pytest.mark.parametrize(
    "build", ["create_agent", "StateGraph", "LLMChain", "SimpleChatEngine"], indirect=True
)


def call(chat, how, content):
    result = getattr(chat, how)(content)
    return asyncio.run(result) if asyncio.iscoroutine(result) else result


@pytest.mark.parametrize("how", ["say", "stream", "asay", "astream"])
def test_a_turn_is_recalled_for_once_and_recorded_once(build, ana, how):
    concept = remember(ana)
    chat = build(ana)
    chat.uses_a_tool()
    chat.answers("It is called Clint.")

    assert call(chat, how, QUESTION) == "It is called Clint."

    assert turns(ana) == [("user", QUESTION), ("assistant", "It is called Clint.")]
    assert ana.get(concept.id).access_count == 1
    for request in chat.model.received:
        for once in (SESSION_FACT, OLD_TURN, RECALLED_FACT, QUESTION):
            assert text(request).count(once) == 1


def test_the_same_message_said_twice_is_two_turns(build, ana):
    chat = build(ana)
    chat.answers("Sure?", "Sure?", "Sure?")
    for _ in range(3):
        chat.say("yes")
    assert turns(ana) == [("user", "yes"), ("assistant", "Sure?")] * 3


def test_a_retry_after_the_model_failed_records_and_bumps_once(build, ana):
    concept = remember(ana)
    chat = build(ana)
    chat.answers(ConnectionError("overloaded"), "Clint.")
    with pytest.raises(ConnectionError):
        chat.say(QUESTION)

    chat.say(QUESTION)

    assert turns(ana) == [("user", QUESTION), ("assistant", "Clint.")]
    assert ana.get(concept.id).access_count == 1
    assert OLD_TURN in text(chat.request)


def test_each_turn_recalls_for_its_own_question(build, ana):
    ana.record("The bicycle lock code is 4417.", session="long-ago-too")
    remember(ana)
    chat = build(ana)
    chat.say(QUESTION)
    chat.say("What is the bicycle lock code?")
    assert "4417" not in text(chat.model.received[0])
    newest = text(chat.request).rpartition("<recalled>")[2]
    assert "4417" in newest
    assert OLD_TURN not in newest


def test_the_visible_history_is_not_recalled(build, ana):
    chat = build(ana)
    chat.say(OLD_TURN)
    chat.say(QUESTION)
    assert text(chat.request).count(OLD_TURN) == 1


@each_adapter
def test_blocks_that_the_model_repeats_are_not_recorded(build, ana):
    remember(ana)
    shown = ana.context(QUESTION)
    assert shown.session_block and shown.recall_block
    chat = build(ana)
    chat.answers(f"{shown.session_block}{shown.recall_block}It is called Clint.")
    assert OLD_TURN in chat.say(QUESTION)
    assert turns(ana) == [("user", QUESTION), ("assistant", "It is called Clint.")]


def test_the_blocks_exist_only_in_the_request(build, ana):
    remember(ana)
    chat = build(ana)
    chat.uses_a_tool()
    chat.say(QUESTION)
    assert OLD_TURN in text(chat.request)

    kept = chat.history() + repr(turns(ana))

    assert QUESTION in kept
    for shown in (SESSION_FACT, OLD_TURN, RECALLED_FACT):
        assert shown not in kept


def test_there_is_one_system_message_and_it_keeps_the_users_prompt(build, ana):
    remember(ana)
    chat = build(ana)
    chat.uses_a_tool()
    chat.say(QUESTION)
    chat.say("And what does it eat?")
    for request in chat.model.received:
        system = [index for index, (role, _) in enumerate(plain(request)) if role == "system"]
        assert system == ([0] if chat.has_system_message else [])
        assert not system or SYSTEM_PROMPT in plain(request)[0][1]
        assert text(request).count(SESSION_FACT) == 1


@pytest.mark.parametrize("name", WITH_PARTS)
@pytest.mark.parametrize("words", [[QUESTION], []], ids=["text and image", "image only"])
def test_content_in_parts_is_recorded_and_sent_whole_and_not_changed(name, words, ana):
    remember(ana)
    chat = DRIVERS[name](ana)
    content = chat.parts(words)
    before = copy.deepcopy(content)

    chat.say(content)

    asked = ana.entries(session="chat-1")[0]
    assert (asked.text, [image.source for image in asked.images]) == ("".join(words), [PICTURE])
    assert PICTURE in repr(chat.request[-1])
    assert SESSION_FACT in text(chat.request)
    assert (OLD_TURN in text(chat.request)) == bool(words)
    assert content == before


def test_an_empty_message_records_nothing_and_warns_of_nothing(build, ana, caplog):
    remember(ana)
    chat = build(ana, strict=True)
    chat.answers("Yes?")
    assert chat.say("") == "Yes?"
    assert turns(ana) == [("assistant", "Yes?")]
    assert SESSION_FACT in text(chat.request)
    assert not [record for record in caplog.records if record.name == "memkit"]


@each_adapter
def test_reasoning_is_not_recorded(build, ana):
    chat = build(ana)
    chat.answers("<think>They want a name.</think>\nClint.")
    chat.say(QUESTION)
    assert turns(ana)[-1] == ("assistant", "Clint.")


def test_stored_text_stays_text(build, ana):
    braces = "{query_str} {context_str} {input} {{ 7*7 }} {% x %} {"
    ana.record(f"My sourdough starter is called {braces}", session="long-ago")
    chat = build(ana)
    chat.say(f"Just now: {braces}")
    chat.say(QUESTION)
    assert f"My sourdough starter is called {braces}" in text(chat.request)
    assert f"Just now: {braces}" in text(chat.request)


@pytest.mark.parametrize("name", WITH_SYNC_CALLS)
async def test_sync_calls_work_inside_a_running_loop(name, ana):
    remember(ana)
    chat = DRIVERS[name](ana)
    chat.say("Good morning.")
    chat.stream(QUESTION)
    assert [role for role, _ in turns(ana)] == ["user", "assistant"] * 2
    assert [role for role, _ in plain(chat.request)].count("system") == chat.has_system_message
    assert OLD_TURN in text(chat.request)


async def test_the_event_loop_runs_while_the_memory_works(build, ana, monkeypatch):
    loop, served = asyncio.get_running_loop(), []

    def after_the_loop_has_run(name):
        real = getattr(Ledger, name)

        def method(*args, **kwargs):
            ran = threading.Event()
            loop.call_soon_threadsafe(ran.set)
            served.append(ran.wait(5))
            return real(*args, **kwargs)

        monkeypatch.setattr(Ledger, name, method)

    for name in ("reading", "writing"):
        after_the_loop_has_run(name)
    await build(ana).asay(QUESTION)
    monkeypatch.undo()
    assert len(served) >= 4
    assert all(served)


def test_a_failing_memory_warns_and_the_chat_goes_on(build, ana, memory, caplog):
    chat = build(ana)
    chat.answers("Still here.", "And here.")
    memory.close()
    assert chat.say(OLD_TURN) == "Still here."
    assert call(chat, "asay", QUESTION) == "And here."
    assert OLD_TURN in text(chat.request)
    assert "closed" in caplog.text


def test_a_failing_memory_raises_when_strict(build, ana, memory):
    chat = build(ana, strict=True)
    memory.close()
    with pytest.raises(memkit.MemkitError, match="closed"):
        chat.say(QUESTION)


def test_a_recall_that_takes_over_8_s_is_left_out_and_the_session_block_stays(
    build, ana, monkeypatch, caplog
):
    remember(ana)
    release, hung = threading.Event(), [Future()]

    def hanging_search(*arguments):
        hung[0].set_result(None)
        release.wait()
        return Hits()

    def time_runs_out_once_it_hangs(outcome, seconds):
        wait([outcome, *hung], return_when=FIRST_COMPLETED)
        hung[0] = Future()
        outcome.exception = lambda _: Future.exception(outcome, 0)
        return result(outcome, seconds)

    monkeypatch.setattr("memkit.blocks.context.search", hanging_search)
    monkeypatch.setattr("memkit.background.timeout.result", time_runs_out_once_it_hangs)
    chat = build(ana)
    chat.uses_a_tool()
    try:
        assert chat.say(QUESTION) == "OK."
    finally:
        release.set()
    assert SESSION_FACT in text(chat.request)
    assert OLD_TURN not in text(chat.request)
    assert caplog.text.count("took more than 8 s") == 1
    assert turns(ana) == [("user", QUESTION), ("assistant", "OK.")]


@each_adapter
def test_unstorable_text_warns_and_the_chat_goes_on(build, ana, caplog):
    ana.learn(SESSION_FACT)
    chat = build(ana)
    assert chat.say("before\0after") == "OK."
    assert "before\0after" in text(chat.request)
    assert SESSION_FACT in text(chat.request)
    assert "Could not record the user's message" in caplog.text
    assert turns(ana) == [("assistant", "OK.")]


@each_adapter
def test_no_space_always_raises(build, memory):
    with pytest.raises(MissingSpace, match=r"within\(space="):
        build(memory).say(QUESTION)
    assert not memory.spaces()


@each_adapter
def test_the_default_memory_is_used_when_none_is_given(build, ana, default_memory):
    default_memory(ana)
    build(None).say(QUESTION)
    assert turns(ana) == [("user", QUESTION), ("assistant", "OK.")]


@pytest.mark.parametrize(
    ("record", "kept"), [("user", [("user", QUESTION)] * 2), ("none", [])], ids=["user", "none"]
)
def test_record_chooses_what_is_kept_and_the_model_still_sees_it_all(build, ana, record, kept):
    remember(ana)
    chat = build(ana, record=record)
    chat.answers("Eastwood, I think.")
    chat.say(QUESTION)
    chat.say(QUESTION)
    assert turns(ana) == kept
    assert OLD_TURN in text(chat.request)
    assert "Eastwood, I think." in text(chat.request)


@each_adapter
def test_an_unknown_record_mode_is_refused(build, ana):
    with pytest.raises(memkit.InvalidInput, match="'all', 'user' or 'none'"):
        build(ana, record=True)


@each_adapter
def test_a_read_only_view_is_shown_and_left_as_it_was(build, ana):
    concept = remember(ana)
    chat = build(ana.within(read_only=True), strict=True)
    chat.say(QUESTION)
    assert SESSION_FACT in text(chat.request)
    assert RECALLED_FACT in text(chat.request)
    assert turns(ana) == []
    assert ana.get(concept.id).access_count == 0


@each_adapter
def test_a_model_given_as_extractor_learns_from_the_exchange_and_sees_no_block(build, ana):
    ana.record(OLD_TURN, session="long-ago", learn=False)
    lesson = '{"lessons": [{"type": "concept", "text": "Bakes on Sundays."}]}'
    extractor = type(build(ana).model)(default=lesson)
    chat = build(ana, extractor=extractor)

    chat.stream("I feed my sourdough starter on Sundays.")
    ana.flush()

    assert OLD_TURN in text(chat.request)
    assert [concept.text for concept in ana.top()] == ["Bakes on Sundays."]
    (request,) = extractor.received
    assert "I feed my sourdough starter on Sundays." in text(request)
    assert OLD_TURN not in text(request)
