"""A stand-in LLM, for tests and examples that need no key."""

import re
from collections.abc import AsyncGenerator, Generator, Iterable, Sequence
from typing import Any, TypeVar
from uuid import uuid4

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    LLMMetadata,
    ToolCallBlock,
)
from llama_index.core.llms.callbacks import llm_chat_callback
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.tools import BaseTool, ToolSelection
from pydantic import Field

__all__ = ["ScriptedLLM", "tool_call"]

T = TypeVar("T")


def tool_call(name: str, /, **arguments: Any) -> ChatMessage:
    """A reply that calls the tool `name`, for a `FunctionAgent`."""
    call = ToolCallBlock(tool_call_id=uuid4().hex, tool_name=name, tool_kwargs=arguments)
    return ChatMessage(role="assistant", blocks=[call])


class ScriptedLLM(FunctionCallingLLM):
    """Gives `replies` in order, then `default`, and keeps what it was sent.

    A reply is a string, a `ChatMessage`, an exception to raise, or a function from the messages
    to one of those. For each chat call, `received` has the messages and `offered` the tools'
    names. Completions, such as the condensing of a question, stay out of the script: their
    prompts go to `prompts`, and each is answered with `completion`.
    """

    replies: list[Any] = Field(default_factory=list)
    default: Any = "OK."
    completion: str = "OK."
    received: list[list[ChatMessage]] = Field(default_factory=list, repr=False, exclude=True)
    offered: list[list[str]] = Field(default_factory=list, repr=False, exclude=True)
    prompts: list[str] = Field(default_factory=list, repr=False, exclude=True)

    @property
    def metadata(self) -> LLMMetadata:
        """A chat model that calls tools and has a large window."""
        return LLMMetadata(
            context_window=128_000,
            is_chat_model=True,
            is_function_calling_model=True,
            model_name="memkit-scripted",
        )

    @llm_chat_callback()
    def chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        """The next reply."""
        self.received.append([message.model_copy(deep=True) for message in messages])
        self.offered.append([tool["function"]["name"] for tool in kwargs.get("tools", ())])
        reply = self.replies.pop(0) if self.replies else self.default
        reply = reply(messages) if callable(reply) else reply
        if isinstance(reply, BaseException):
            raise reply
        if isinstance(reply, ChatMessage):
            return ChatResponse(message=reply.model_copy(deep=True))
        return ChatResponse(message=ChatMessage(role="assistant", content=reply))

    def stream_chat(
        self, messages: Sequence[ChatMessage], **kwargs: Any
    ) -> Generator[ChatResponse, None, None]:
        """The next reply, a word at a time."""
        message = self.chat(messages, **kwargs).message
        *words, last = re.split(r"(?<= )", message.content or "")

        def stream() -> Generator[ChatResponse, None, None]:
            text = ""
            for word in words:
                text += word
                yield ChatResponse(message=ChatMessage(role="assistant", content=text), delta=word)
            yield ChatResponse(message=message, delta=last)

        return stream()

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        """`completion`."""
        self.prompts.append(prompt)
        return CompletionResponse(text=self.completion, delta=self.completion)

    def stream_complete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> Generator[CompletionResponse, None, None]:
        """`completion`, in one piece."""
        yield self.complete(prompt)

    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        """As `chat`."""
        response: ChatResponse = self.chat(messages, **kwargs)
        return response

    async def astream_chat(
        self, messages: Sequence[ChatMessage], **kwargs: Any
    ) -> AsyncGenerator[ChatResponse, None]:
        """As `stream_chat`."""
        return _async(self.stream_chat(messages, **kwargs))

    async def acomplete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> CompletionResponse:
        """As `complete`."""
        return self.complete(prompt)

    async def astream_complete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> AsyncGenerator[CompletionResponse, None]:
        """As `stream_complete`."""
        return _async(self.stream_complete(prompt))

    def get_tool_calls_from_response(
        self, response: ChatResponse, error_on_no_tool_call: bool = True, **kwargs: Any
    ) -> list[ToolSelection]:
        """The calls that `tool_call` put in a reply."""
        return [
            ToolSelection(
                tool_id=block.tool_call_id or "",
                tool_name=block.tool_name,
                tool_kwargs=block.tool_kwargs if isinstance(block.tool_kwargs, dict) else {},
            )
            for block in response.message.blocks
            if isinstance(block, ToolCallBlock)
        ]

    def _prepare_chat_with_tools(
        self,
        tools: Sequence[BaseTool],
        user_msg: str | ChatMessage | None = None,
        chat_history: list[ChatMessage] | None = None,
        verbose: bool = False,
        allow_parallel_tool_calls: bool = False,
        tool_required: bool = False,
        **kwargs: Any,
    ) -> dict[str, Any]:
        asked = ChatMessage(content=user_msg) if isinstance(user_msg, str) else user_msg
        return {
            "messages": [*(chat_history or ()), *([asked] if asked else [])],
            "tools": [tool.metadata.to_openai_tool() for tool in tools],
        }


async def _async(items: Iterable[T]) -> AsyncGenerator[T, None]:
    for item in items:
        yield item
