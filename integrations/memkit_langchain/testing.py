"""A stand-in chat model, for tests and examples that need no key."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field

__all__ = ["ScriptedChatModel", "tool_call"]


def tool_call(name: str, /, **arguments: Any) -> AIMessage:
    """A reply that calls the tool `name`."""
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": uuid4().hex}])


class ScriptedChatModel(BaseChatModel):
    """Gives `replies` in order, then `default`, and keeps what it was sent.

    A reply is a string, an `AIMessage`, an exception to raise, or a function from the messages
    to one of those. For each call, `received` has the messages and `offered` the tools' names.
    """

    replies: list[Any] = Field(default_factory=list)
    default: Any = "OK."
    received: list[list[BaseMessage]] = Field(default_factory=list, repr=False, exclude=True)
    offered: list[list[str]] = Field(default_factory=list, repr=False, exclude=True)

    @property
    def _llm_type(self) -> str:
        return "memkit-scripted"

    def bind_tools(
        self, tools: Sequence[Any], **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Accept `tools`, converting them as a real provider would."""
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        reply = self._reply(messages, kwargs.get("tools", ()))
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        reply = self._reply(messages, kwargs.get("tools", ()))
        content = reply.content
        for piece in re.split(r"(?<= )", content) if isinstance(content, str) else [content]:
            yield ChatGenerationChunk(message=AIMessageChunk(content=piece))
        for index, call in enumerate(reply.tool_calls):
            chunk = tool_call_chunk(
                name=call["name"], args=json.dumps(call["args"]), id=call["id"], index=index
            )
            yield ChatGenerationChunk(message=AIMessageChunk(content="", tool_call_chunks=[chunk]))

    def _reply(self, messages: list[BaseMessage], tools: Sequence[dict[str, Any]]) -> AIMessage:
        self.received.append([message.model_copy(deep=True) for message in messages])
        self.offered.append([tool.get("function", tool).get("name", "") for tool in tools])
        reply = self.replies.pop(0) if self.replies else self.default
        reply = reply(messages) if callable(reply) else reply
        if isinstance(reply, BaseException):
            raise reply
        return reply.model_copy(deep=True) if isinstance(reply, AIMessage) else AIMessage(reply)
