from memkit import Context
from memkit.chat import Conversation, Message, Settings


def test_a_memory_that_cannot_be_opened_is_tried_once(memory, caplog):
    memory.close()
    conversation = Conversation(Settings(memory), "chat-1", user_id="ana")
    question = conversation.hear([Message("user", "Hello?")])
    assert conversation.blocks(question) == Context()
    conversation.answer(question, Message("assistant", "Hello."))
    assert caplog.text.count("Could not open the memory") == 1
