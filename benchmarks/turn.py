"""What one turn of a LangChain agent costs, and how its requests grow."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from types import FrameType
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import BaseMessage
from langgraph.checkpoint.memory import InMemorySaver
from sqlalchemy import Engine, event

import memkit
from benchmarks import peers, speed
from benchmarks.conversations import Conversation, record
from benchmarks.tables import table
from benchmarks.timing import race
from benchmarks.workbench import Workbench
from memkit import Memory, Policy
from memkit.background import threads
from memkit.blocks import count_tokens
from memkit.embedding import Embedding, MiniLM
from memkit.text import judgement
from memkit_langchain import MemkitMiddleware
from memkit_langchain.testing import ScriptedChatModel

_TURNS_OF_A_CHAT, _LONG_CHAT, _COUNTED = 10, 30, 30
_CHATS = 5
_ANSWER = "I see. Let me know if there is anything else that I can look up."
# The threads that nobody waits for. The others work while the caller does.
_BEHIND = (
    *(f"memkit {job}" for job in ("embedding", "learning", "indexing", "refreshing", "retention")),
    "memkit: extracting",
)


class _Chat:
    """An agent whose model answers at once, in threads of `length` turns."""

    def __init__(self, memory: Memory | None, length: int, name: str, **options: Any) -> None:
        self.model = ScriptedChatModel(default=_ANSWER)
        middleware = [MemkitMiddleware(memory, strict=True, **options)] if memory else []
        self._agent = create_agent(self.model, middleware=middleware, checkpointer=InMemorySaver())
        self._length, self._name = length, name

    def say(self, text: str) -> None:
        thread = f"{self._name}-{len(self.model.received) // self._length}"
        self._agent.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": thread}})


class _Counting(MiniLM):
    """The default model, which notes each text that it is given."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: Counter[str] = Counter()

    def embed_passages(self, texts: Sequence[str]) -> list[Embedding]:
        self.texts.update(texts)
        return super().embed_passages(texts)

    def embed_query(self, text: str) -> Embedding:
        self.texts[text] += 1
        return super().embed_query(text)


def cost(bench: Workbench) -> str:
    """A turn beside one embedding, and a recall beside plain Chroma, on one core."""
    conversation, model, counting = speed.chat(bench), MiniLM(), _Counting()
    questions = list(dict.fromkeys(question.text for question in conversation.questions))
    bench.clock.now = conversation.asked_at
    with ExitStack() as stack:
        stack.enter_context(_one_core())
        folder = Path(stack.enter_context(TemporaryDirectory()))
        # Two stores, so that the agent's turns do not add to what the bare recall searches.
        asked, talked_to = (
            record(
                stack.enter_context(Memory(folder / n, embedder=e, clock=bench.clock)), conversation
            )
            for n, e in (("asked", model), ("talked to", counting))
        )
        chroma = stack.enter_context(closing(peers.open_peer(peers.CHROMA, folder / "peer", model)))
        chroma.record(conversation.turns)
        asked.flush()
        talked_to.flush()
        chat = _Chat(talked_to, _TURNS_OF_A_CHAT, "chat")
        calls: dict[str, Callable[[str], object]] = {
            "recall": asked.recall,
            "chroma": partial(chroma.recall, k=Policy().recall_hits),
            "embedding": model.embed_query,
            "with": chat.say,
            "without": _Chat(None, _TURNS_OF_A_CHAT, "chat").say,
        }
        calls = {name: partial(_afresh, call) for name, call in calls.items()}
        ms = race(calls, questions[_COUNTED:], between=_settle)
        statements = []
        for question in questions[:_COUNTED]:
            with _statements() as run:
                chat.say(question)
            _settle()
            statements.append(len(run))
        embeddings, files = [counting.texts[question] for question in questions], []
        chat = _Chat(talked_to, _TURNS_OF_A_CHAT, "profiled")
        for question in questions[:_COUNTED]:
            with _files() as crossed:
                chat.say(question)
            _settle()
            files.append(len(crossed))
        known = bench.learned(stack.enter_context(bench.learning()), conversation)
        chat, among_learned = _Chat(known, _TURNS_OF_A_CHAT, "chat"), []
        for question in questions[:_COUNTED]:
            with _statements() as run:
                chat.say(question)
            known.flush()
            among_learned.append(len(run))
    added = ms["with"] - ms["without"]
    return table(
        [f"{len(conversation.turns)} turns, medians", "", ""],
        [
            _ratio(
                "`recall` ÷ a plain Chroma query with a user filter", ms["recall"], ms["chroma"]
            ),
            _ratio("what the middleware adds to a turn ÷ one embedding", added, ms["embedding"]),
            _count("embeddings of the person's message", embeddings),
            _count("SQL statements on the caller's path", statements),
            _count("the same, with all those turns learned from", among_learned),
            _count("files of memkit's that the caller's path crosses", files),
        ],
    )


def growth(bench: Workbench) -> str:
    """Chats whose every message is one of a conversation's questions, with and without replay."""
    conversations = bench.of(speed.chat(bench).source)[:_CHATS]
    rows = []
    for replay in (True, False):
        chats = [_requests(bench, conversation, replay) for conversation in conversations]
        pairs = [pair for requests in chats for pair in pairwise(requests)]
        extends = mean(later[: len(earlier)] == earlier for earlier, later in pairs)
        sent = mean(_memory_tokens(request) for requests in chats for request in requests)
        uncached = mean(
            _memory_tokens(later[_shared(earlier, later) :]) for earlier, later in pairs
        )
        rows.append([f"`replay={replay}`", float(extends), f"{sent:,.0f}", f"{uncached:,.0f}"])
    heading = f"{len(conversations)} chats of {_LONG_CHAT} turns"
    return table([heading, "requests that only extend", "memory tokens sent", "of them new"], rows)


def _afresh(call: Callable[[str], object], question: str) -> None:
    """No call may gain from another's having read the same question."""
    judgement._read.cache_clear()
    call(question)


def _requests(bench: Workbench, conversation: Conversation, replay: bool) -> list[list[str]]:
    with bench.learning() as memory:
        view = bench.learned(memory, conversation)
        chat = _Chat(view, _LONG_CHAT, "chat", replay=replay)
        for question in conversation.questions[:_LONG_CHAT]:
            chat.say(question.text)
    return [list(map(_text, request)) for request in chat.model.received]


def _text(message: BaseMessage) -> str:
    return str(message.text)


def _memory_tokens(texts: Sequence[str]) -> int:
    return sum(count_tokens(text.rpartition(">")[0]) for text in texts if text.startswith("<"))


def _shared(earlier: Sequence[str], later: Sequence[str]) -> int:
    return next((n for n, text in enumerate(earlier) if text != later[n]), len(earlier))


def _ratio(what: str, own: float, other: float) -> list[str]:
    return [what, f"{own / other:.2f}", f"{own:.2f} ÷ {other:.2f} ms"]


def _count(what: str, counts: Sequence[int]) -> list[str]:
    return [what, f"{median(counts):g}", f"{min(counts)} to {max(counts)}"]


def _settle() -> None:
    """Let the work behind end by itself, as it would while the person types."""
    while behind := [one for one in threading.enumerate() if one.name.startswith(_BEHIND)]:
        behind[0].join(0.002)  # When its work is done it stays on, under another name.


@contextmanager
def _one_core() -> Iterator[None]:
    """Threads and processes that start inside inherit the core."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@contextmanager
def _statements() -> Iterator[list[str]]:
    run = []

    def note(connection: object, cursor: object, statement: str, *rest: object) -> None:
        if not threading.current_thread().name.startswith(_BEHIND):
            run.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        yield run
    finally:
        event.remove(Engine, "before_cursor_execute", note)


@contextmanager
def _files() -> Iterator[set[str]]:
    root, crossed = str(Path(memkit.__file__).parents[1]), set()
    ours = f"{root}/memkit/", f"{root}/integrations/"

    def note(frame: FrameType, *rest: object) -> None:
        name = frame.f_code.co_filename
        if (
            name.startswith(ours)
            and not name.endswith("testing.py")
            and not threading.current_thread().name.startswith(_BEHIND)
        ):
            crossed.add(name)

    threads.dismiss_idle()  # Only a new thread is profiled.
    sys.setprofile(note)
    threading.setprofile(note)
    try:
        yield crossed
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
