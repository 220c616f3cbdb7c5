"""One call of a LangChain model with memory, whatever it is that makes the call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, SystemMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.runnables import RunnableConfig
from pydantic_core import to_json

from memkit.chat import Conversation, Message, Question, split
from memkit.text.digests import short_name
from memkit_langchain.delegation import is_agents, up_to_the_person
from memkit_langchain.messages import read, with_blocks
from memkit_langchain.tracing import traced

# Of a model's window, this much is left to the tools' schemas and the answer.
_RESERVE = 0.2
_WITH_RAW = {"raw", "parsed", "parsing_error"}


@dataclass(frozen=True, slots=True)
class ModelCall:
    """A request on its way to a model."""

    conversation: Conversation
    question: Question
    model: Any
    system: SystemMessage | None
    messages: Sequence[AnyMessage]
    loadable: bool
    config: RunnableConfig

    def with_memory(self, *, replay: bool = True) -> tuple[SystemMessage | None, list[AnyMessage]]:
        """The system prompt and messages to send. Records the question and the tools' results."""
        said = [read(message) for message in self.messages]
        window = _window(self.model)
        spare = None
        if window:
            used = count_tokens_approximately([*filter(None, [self.system]), *self.messages])
            spare = int(window * (1 - _RESERVE)) - used
        question, spare = self.question, spare if replay else 0
        make = partial(
            self.conversation.prompt,
            question,
            said,
            loadable=self.loadable,
            window=window,
            spare=spare,
        )
        recalls = question.sent is None and question.text
        prompt = traced(make, question.text, self.config) if recalls else make()
        self.conversation.answer(question, *tool_results(said))
        if any("context_editing" in message.response_metadata for message in self.messages):
            # ContextEditingMiddleware clears another old tool result for each new one.
            prompt = replace(prompt, stale=len(self.messages))
        return with_blocks(self.system, self.messages, prompt)


def question_in(
    messages: Sequence[Message],
    config: RunnableConfig,
    after: str | None = None,
    replaces: str | None = None,
    theirs: Sequence[Message] | None = None,
) -> Question:
    """The turn that `spoken` messages are at. Every agent of a graph makes the same of them.

    It records the person's words, and recalls for the last user message, whoever wrote that.
    `theirs` is the messages `up_to_the_person`, if that is at hand.
    """
    earlier, asked = split(theirs or up_to_the_person(messages, config))
    # Of several user messages in a row, the first ones may be what workers reported last time.
    own = [one for one in asked[:-1] if not is_agents(one, config)]
    if after is None and earlier and earlier[-1].id:
        after = short_name(earlier[-1].id)
    question = Question.of([*own, *asked[-1:]], earlier=earlier, after=after, replaces=replaces)
    if (last := split(messages)[1][-1:]) != asked[-1:]:
        question.text = last[0].text
    return question


def answer_of(output: Any) -> Message:
    """A model's message, or its structured output as JSON. One that calls tools has no text."""
    if isinstance(output, dict) and "raw" in output and output.keys() <= _WITH_RAW:
        output = output.get("parsed")
    if output is None or isinstance(output, str):
        output = AIMessage(output or "")
    if isinstance(output, BaseMessage):
        return read(output) or Message("assistant", "")
    return Message("assistant", to_json(output, serialize_unknown=True).decode())


def tool_results(said: Sequence[Message | None]) -> list[Message]:
    """The results that came after the user's last message."""
    since = takewhile(lambda one: one.role != "user", filter(None, reversed(said)))
    return [one for one in since if one.role == "tool"][::-1]


def _window(model: Any) -> int | None:
    """The tokens that a model takes: as a local one was set up, else as its profile has it."""
    model = getattr(model, "bound", model)
    profile = getattr(model, "profile", None) or {}
    sizes = getattr(model, "num_ctx", None), getattr(model, "n_ctx", None)
    return next((n for n in (*sizes, profile.get("max_input_tokens")) if isinstance(n, int)), None)
