from uuid import uuid4

import pytest

import memkit_langchain as langchain
import memkit_llamaindex as llamaindex
from memkit import InvalidInput
from memkit_adk import MemkitMemoryService

RETRIEVERS = [langchain.MemkitRetriever, llamaindex.MemkitRetriever]


@pytest.mark.parametrize(
    ("make", "arguments", "named"),
    [
        (langchain.MemkitMiddleware, {"tools": ["core", "work"]}, "tools"),
        (langchain.MemkitMemory, {"session_id": "chat-1"}, "session_id"),
        (langchain.MemkitMemory, {"window": -1}, "window"),
        (langchain.MemkitRetriever, {"top_k": 9}, "top_k"),
        (llamaindex.MemkitMemory, {"session": "chat-1"}, "session"),
        (llamaindex.MemkitMemory.from_defaults, {"window": -1}, "window"),
        (llamaindex.MemkitMemory.from_defaults, {"session_id": 1.5}, "session_id"),
        (llamaindex.MemkitBlock, {"session": "chat-1"}, "session"),
        (MemkitMemoryService, {"space": "ana"}, "space"),
        *((make, {"memory": "./memory"}, "memory") for make in RETRIEVERS),
        *((make, {"k": 0}, "k must") for make in RETRIEVERS),
        *((make, {"types": ["fact"]}, "type") for make in RETRIEVERS),
    ],
)
def test_a_bad_or_unknown_argument_is_refused_at_once_by_name(ana, make, arguments, named):
    with pytest.raises(InvalidInput, match=named):
        make(**{"memory": ana, **arguments})


@pytest.mark.parametrize("session", [12, uuid4()], ids=["int", "uuid"])
def test_a_session_may_be_an_int_or_a_uuid(ana, session):
    langchain.MemkitMemory(memory=ana, session=session).save_context({"q": "Hi."}, {"a": "Hello."})
    memory = llamaindex.MemkitMemory.from_defaults(memory=ana, session_id=session)
    assert [message.content for message in memory.get_all()] == ["Hi.", "Hello."]


def test_a_query_that_is_not_text_is_refused(ana):
    with pytest.raises(InvalidInput, match="query"):
        langchain.MemkitRetriever(memory=ana).invoke({"question": "Where?"})
