import json

import pytest
from langchain.agents import create_agent
from langchain_core.tools import create_retriever_tool

import memkit
from memkit.errors import MissingSpace
from memkit_langchain import MemkitRetriever
from memkit_langchain.testing import ScriptedChatModel, tool_call
from tests.integrations.drivers import OLD_TURN, QUESTION, RECALLED_FACT, remember


def test_documents_say_where_they_came_from_and_no_weight_moves(ana):
    concept = remember(ana)
    found = {d.page_content: d for d in MemkitRetriever(memory=ana).invoke(QUESTION)}
    metadata = json.loads(json.dumps(found[OLD_TURN].metadata))
    assert (metadata["type"], metadata["role"], metadata["session"]) == ("turn", "user", "long-ago")
    assert found[RECALLED_FACT].id == str(concept.id)
    assert ana.get(concept.id).access_count == 0


async def test_the_async_retriever_takes_k_and_the_user_id(memory, ana):
    remember(ana)
    config = {"configurable": {"user_id": "ana"}}
    assert len(await MemkitRetriever(memory=memory).ainvoke(QUESTION, config, k=1)) == 1


def test_types_narrow_the_search(ana):
    remember(ana)
    found = MemkitRetriever(memory=ana, types=["turn"]).invoke(QUESTION)
    assert [document.page_content for document in found] == [OLD_TURN]


def test_a_long_entry_is_given_as_the_passage_that_matched(ana):
    ana.write("diary", "Nothing much happened today. " * 400 + OLD_TURN)
    (found,) = MemkitRetriever(memory=ana).invoke(QUESTION)
    assert OLD_TURN in found.page_content
    assert len(found.page_content) < 2000


def test_inside_an_agent_the_space_comes_from_the_runtime_context(memory, ana):
    remember(ana)
    search = create_retriever_tool(MemkitRetriever(memory=memory), "search", "Search.")
    model = ScriptedChatModel(replies=[tool_call("search", query=QUESTION)])
    create_agent(model, [search]).invoke({"messages": ["Hi."]}, context={"user_id": "ana"})
    assert OLD_TURN in model.received[-1][-1].text


def test_a_bad_k_raises(ana):
    with pytest.raises(memkit.InvalidInput, match="k must"):
        MemkitRetriever(memory=ana).invoke(QUESTION, k=0)


def test_no_space_raises_even_for_an_empty_query(memory):
    with pytest.raises(MissingSpace):
        MemkitRetriever(memory=memory).invoke("")


def test_a_failing_memory_gives_no_documents_unless_strict(memory, ana, caplog):
    memory.close()
    assert MemkitRetriever(memory=ana).invoke(QUESTION) == []
    assert "closed" in caplog.text
    with pytest.raises(memkit.MemkitError, match="closed"):
        MemkitRetriever(memory=ana, strict=True).invoke(QUESTION)
