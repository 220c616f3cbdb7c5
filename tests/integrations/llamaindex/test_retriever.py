import pytest
from llama_index.core.chat_engine import ContextChatEngine

import memkit
from memkit.errors import MissingSpace
from memkit_llamaindex import MemkitRetriever
from memkit_llamaindex.testing import ScriptedLLM
from tests.integrations.drivers import OLD_TURN, QUESTION, RECALLED_FACT, remember, text


async def test_nodes_are_ranked_and_no_weight_moves(ana):
    concept = remember(ana)
    nodes = MemkitRetriever(memory=ana).retrieve(QUESTION)
    assert [node.text for node in nodes[:2]] == [OLD_TURN, RECALLED_FACT]
    assert nodes[0].score > nodes[1].score
    assert len(await MemkitRetriever(memory=ana, k=1).aretrieve(QUESTION)) == 1
    assert ana.get(concept.id).access_count == 0


def test_an_engines_model_is_shown_the_text_as_stored_with_its_date(ana):
    turn = ana.record(f"{OLD_TURN} {{query_str}}", session="long-ago")
    llm = ScriptedLLM()
    ContextChatEngine.from_defaults(MemkitRetriever(memory=ana), llm=llm).chat(QUESTION)
    assert turn.text in text(llm.received[0])
    assert f"{turn.at:%Y-%m-%d}" in text(llm.received[0])
    assert "score" not in text(llm.received[0])


@pytest.mark.parametrize(
    ("placeholder", "answer"), [(None, "Empty Response"), ("Nothing is remembered.", "OK.")]
)
def test_a_placeholder_keeps_an_engine_from_answering_empty_response(ana, placeholder, answer):
    retriever = MemkitRetriever(memory=ana, placeholder=placeholder)
    engine = ContextChatEngine.from_defaults(retriever, llm=ScriptedLLM())
    assert engine.chat(QUESTION).response == answer


def test_no_space_raises(memory):
    with pytest.raises(MissingSpace):
        MemkitRetriever(memory=memory)


def test_a_failing_memory_gives_no_nodes_unless_strict(memory, ana):
    lenient, strict = MemkitRetriever(memory=ana), MemkitRetriever(memory=ana, strict=True)
    memory.close()
    assert lenient.retrieve(QUESTION) == []
    with pytest.raises(memkit.MemkitError, match="closed"):
        strict.retrieve(QUESTION)
