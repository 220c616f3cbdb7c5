import pytest
from langchain_classic.base_memory import BaseMemory
from langchain_classic.chains import ConversationChain, LLMChain
from langchain_core.messages import HumanMessage
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnableLambda

import memkit
from memkit_langchain import MemkitMemory
from memkit_langchain.testing import ScriptedChatModel
from tests.integrations.drivers import OLD_TURN, QUESTION, plain, remember, text, turns

pytestmark = pytest.mark.filterwarnings("ignore:The class `:DeprecationWarning")


def conversation(memory, **options):
    model = ScriptedChatModel()
    return ConversationChain(llm=model, memory=MemkitMemory(memory=memory, **options)), model


def test_it_is_a_base_memory_with_the_one_variable_history(ana):
    memory = MemkitMemory(memory=ana)
    assert isinstance(memory, BaseMemory)
    assert memory.memory_variables == ["history"]


def test_the_history_is_the_session_block_the_recent_turns_and_the_recall_block(ana):
    remember(ana)
    chain, model = conversation(ana, session="chat-1")
    chain.invoke("Good morning.")
    blocks = ana.within(read_only=True).context(QUESTION, session="chat-1")
    chain.invoke(QUESTION)
    assert text(model.received[-1]).endswith(
        f"{blocks.session_block}\n\nHuman: Good morning.\nAI: OK.\n\n"
        f"{blocks.recall_block}\nHuman: {QUESTION}\nAI:"
    )


def test_a_new_object_takes_up_the_last_window_of_the_session(ana):
    for number in range(3):
        conversation(ana, session="chat-1")[0].invoke(f"Step {number}.")
    memory = MemkitMemory(memory=ana, session="chat-1", window=2, return_messages=True)
    history = memory.load_memory_variables({})["history"]
    assert plain(history) == [("user", "Step 2."), ("assistant", "OK.")]


def test_with_no_session_each_object_is_a_conversation_of_its_own(ana):
    for _ in range(2):
        conversation(ana)[0].invoke("Good morning.")
    assert [session.turns for session in ana.sessions()] == [2, 2]


def test_clear_empties_the_window_and_keeps_the_long_term_memory(ana):
    chain, model = conversation(ana, session="chat-1")
    chain.invoke(OLD_TURN)
    chain.memory.clear()
    chain.invoke(QUESTION)
    assert f"Human: {OLD_TURN}" not in text(model.received[-1])
    assert OLD_TURN in text(model.received[-1])
    assert len(turns(ana)) == 4


def test_only_the_named_input_and_output_are_recorded(ana):
    remember(ana)
    chain = LLMChain(
        llm=ScriptedChatModel(),
        prompt=PromptTemplate.from_template("{past}\n{manual}\n{question}"),
        memory=MemkitMemory(
            memory=ana, session="chat-1", memory_key="past", input_key="question", output_key="text"
        ),
        return_final_only=False,
    )
    chain.invoke({"manual": "Preheat the oven.", "question": QUESTION})
    assert turns(ana) == [("user", QUESTION), ("assistant", "OK.")]


def test_users_windows_stay_apart_while_the_memory_is_down(memory):
    chain, model = conversation(memory)
    memory.close()
    for user in ("ana", "ben"):
        chain.invoke({"input": f"I am {user}.", "user_id": user})
    assert "I am ana." not in text(model.received[-1])


def test_an_ambiguous_input_says_to_set_input_key(ana):
    with pytest.raises(memkit.InvalidInput, match="input_key="):
        MemkitMemory(memory=ana).load_memory_variables({"manual": "…", "question": QUESTION})


@pytest.mark.parametrize(
    "said", [HumanMessage(QUESTION), [HumanMessage(QUESTION)], [{"type": "text", "text": QUESTION}]]
)
def test_an_input_may_be_a_message_or_content_blocks(ana, said):
    MemkitMemory(memory=ana, session="chat-1").save_context({"input": said}, {"output": "Clint."})
    assert turns(ana) == [("user", QUESTION), ("assistant", "Clint.")]


@pytest.mark.parametrize("through", ["inputs", "config"])
def test_one_unbound_memory_keeps_each_users_window_apart(memory, through):
    chain, model = conversation(memory)
    for user in ("ana", "ben"):
        if through == "inputs":
            chain.invoke({"input": f"I am {user}.", "user_id": user})
        else:
            RunnableLambda(chain.invoke).invoke(
                f"I am {user}.", {"configurable": {"user_id": user}}
            )
        assert [t.text for t in memory.within(space=user).entries()] == [f"I am {user}.", "OK."]
    assert "I am ana." not in text(model.received[-1])
