"""Reading LangChain's messages, and putting the blocks into copies of them."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    BaseMessage,
    ChatMessage,
    HumanMessage,
    SystemMessage,
)

from memkit import Image
from memkit.chat import Message, image_at, image_of, without_thinking

Content: TypeAlias = str | list[str | dict[Any, Any]]
M = TypeVar("M", bound=BaseMessage)


def spoken(messages: Iterable[BaseMessage]) -> list[Message]:
    """The two sides of a conversation: no system prompts, tool results, summaries or reasoning."""
    heard = []
    for message in messages:
        if is_persons(message):
            heard.append(Message("user", str(message.text), _images(message), message.name or None))
        elif isinstance(message, AIMessage) or _has_role(message, "assistant"):
            calls_tools = bool(getattr(message, "tool_calls", None))
            text = "" if calls_tools else without_thinking(str(message.text))
            heard.append(Message("assistant", text, speaker=message.name or None))
    return heard


def is_persons(message: BaseMessage) -> bool:
    """Whether a person wrote `message`. LangChain marks the human messages it writes itself."""
    human = isinstance(message, HumanMessage) or _has_role(message, "user")
    return human and "lc_source" not in message.additional_kwargs


def as_langchain(message: Message) -> BaseMessage:
    """A remembered message as one of LangChain's."""
    kind = HumanMessage if message.role == "user" else AIMessage
    return kind(content_of(message.text, message.images))


def content_of(text: str, images: Sequence[Image]) -> Content:
    """Message content that shows `text` and `images`."""
    return [*_parts(text), *map(_image_block, images)] if images else text


def with_session_block(
    system: SystemMessage | None, messages: Sequence[AnyMessage], block: str
) -> tuple[SystemMessage | None, list[AnyMessage]]:
    """The system prompt and messages of a request, with one system message that ends in `block`."""
    if not block:
        return system, list(messages)
    rest = list(messages)
    prompts: list[BaseMessage] = [system] if system else []
    while rest and isinstance(rest[0], SystemMessage):
        prompts.append(rest.pop(0))
    content = _joined(*(prompt.content for prompt in prompts), block)
    if system:
        return _saying(system, content), rest
    if messages and isinstance(messages[0], SystemMessage):
        return None, [_saying(messages[0], content), *rest]
    return SystemMessage(content), rest


def with_recall_block(messages: Sequence[AnyMessage], block: str) -> list[AnyMessage]:
    """`messages` with `block` before the text of the last user message, or of its summary."""
    shown = list(messages)
    for index in reversed(range(len(shown)) if block else ()):
        if isinstance(shown[index], HumanMessage) or _has_role(shown[index], "user"):
            shown[index] = _saying(shown[index], _joined(block, shown[index].content))
            break
    return shown


def _has_role(message: BaseMessage, role: str) -> bool:
    return isinstance(message, ChatMessage) and message.role == role


def _saying(message: M, content: Content) -> M:
    return message.model_copy(update={"content": content})


def _joined(*contents: Content) -> Content:
    # A list stays a list: flattening it would lose images and `cache_control`.
    if all(isinstance(content, str) for content in contents):
        return "\n\n".join(str(content) for content in contents if content)
    return [part for content in contents for part in _parts(content)]


def _parts(content: Content) -> list[str | dict[Any, Any]]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content


def _images(message: BaseMessage) -> tuple[Image, ...]:
    if isinstance(message.content, str):
        return ()
    found = (_image(block) for block in message.content_blocks if block["type"] == "image")
    return tuple(filter(None, found))


def _image(block: Mapping[str, Any]) -> Image | None:
    if isinstance(data := block.get("base64"), str):
        return image_of(data, block.get("mime_type"))
    return image_at(url) if isinstance(url := block.get("url"), str) else None


def _image_block(image: Image) -> dict[str, Any]:
    if isinstance(image.source, str):
        return {"type": "image", "url": image.source}
    data = base64.b64encode(image.source).decode()
    return {"type": "image", "base64": data, "mime_type": image.media_type or "image/png"}
