"""Reading LlamaIndex's messages, and putting the blocks into copies of them."""

import base64
from collections.abc import Iterable, Sequence

from llama_index.core.base.llms.types import (
    ChatMessage,
    ContentBlock,
    ImageBlock,
    MessageRole,
    TextBlock,
    ToolCallBlock,
)

from memkit import Image
from memkit.chat import Message, image_at, image_of, without_thinking

_ASSISTANT = (MessageRole.ASSISTANT, MessageRole.MODEL, MessageRole.CHATBOT)


class LiteralBlock(TextBlock):
    """Text that stays text: the context chat engines make a template of the whole history."""

    @property
    def templatable_attributes(self) -> list[str]:
        """None, so `{query_str}` in a message or a memory is not filled in."""
        return []


def spoken(messages: Sequence[ChatMessage]) -> list[Message]:
    """The two sides of a conversation: no system prompts, tool results or reasoning."""
    heard = []
    for index, message in enumerate(messages):
        if message.role == MessageRole.USER:
            heard.append(Message("user", message.content or "", _images(message)))
        elif message.role in _ASSISTANT:
            is_step = _is_tool_step(message, messages[index + 1 : index + 2])
            heard.append(Message("assistant", "" if is_step else _answer(message.content or "")))
    return heard


def as_llamaindex(message: Message) -> ChatMessage:
    """A remembered message as one of LlamaIndex's."""
    return ChatMessage(role=message.role, blocks=blocks_of(message.text, message.images))


def blocks_of(text: str, images: Iterable[Image] = ()) -> list[ContentBlock]:
    """Content that shows `text` and `images`."""
    return [*([TextBlock(text=text)] if text else []), *map(_image_block, images)]


def with_system(messages: Sequence[ChatMessage], prompt: str, block: str) -> list[ChatMessage]:
    """`messages` under one system message: `prompt`, their own system prompts, then `block`."""
    if not (prompt or block):
        return list(messages)
    own = [message for message in messages if message.role == MessageRole.SYSTEM]
    # An application that resends its history may have the same prompt in it.
    prompt = "" if any(message.content == prompt for message in own) else prompt
    content = [*blocks_of(prompt), *(b for m in own for b in m.blocks), *blocks_of(block)]
    system = own[0] if own else ChatMessage(role=MessageRole.SYSTEM)
    rest = (message for message in messages if message.role != MessageRole.SYSTEM)
    return [system.model_copy(update={"blocks": content}), *rest]


def with_question(messages: Sequence[ChatMessage], text: str) -> list[ChatMessage]:
    """`messages` with `text` before the content of the last user message."""
    shown = list(messages)
    for index in reversed(range(len(shown)) if text else ()):
        if shown[index].role == MessageRole.USER:
            content = [TextBlock(text=text), *shown[index].blocks]
            shown[index] = shown[index].model_copy(update={"blocks": content})
            break
    return shown


def as_literal(message: ChatMessage) -> ChatMessage:
    """A copy of `message` in which a context chat engine finds nothing to substitute."""
    content = [
        LiteralBlock(text=block.text) if type(block) is TextBlock and "{" in block.text else block
        for block in message.blocks
    ]
    return message.model_copy(update={"blocks": content})


def _is_tool_step(message: ChatMessage, following: Sequence[ChatMessage]) -> bool:
    """Whether an assistant's message calls a tool, or only relays what one returned."""
    return (
        any(isinstance(block, ToolCallBlock) for block in message.blocks)
        or any(message.additional_kwargs.get(key) for key in ("tool_calls", "tool_call_id"))
        or any(later.role == MessageRole.TOOL for later in following)
    )


def _answer(text: str) -> str:
    """The answer alone. A ReActAgent stores its whole trace, which ends in the last thought's."""
    if text.startswith("Thought: "):
        last_thought = max(text.rfind("\nThought: ", 0, max(text.rfind("\nAnswer: "), 0)), 0)
        thought, found, answer = text[last_thought:].partition("\nAnswer: ")
        if found:
            # With a `return_direct` tool, the thought and the answer are both its result.
            text = "" if thought == f"\nThought: {answer}" else answer
    return without_thinking(text)


def _images(message: ChatMessage) -> tuple[Image, ...]:
    found = (_image(block) for block in message.blocks if isinstance(block, ImageBlock))
    return tuple(filter(None, found))


def _image(block: ImageBlock) -> Image | None:
    if isinstance(block.image, bytes):
        return image_of(block.image, block.image_mimetype)
    if block.url is not None:
        return image_at(str(block.url))
    try:
        content = block.resolve_image().read()
    except (OSError, ValueError):  # The model's client will report it, if it matters.
        return None
    return Image(content, media_type=block.image_mimetype)


def _image_block(image: Image) -> ImageBlock:
    if isinstance(image.source, str):
        return ImageBlock(url=image.source)
    return ImageBlock(image=base64.b64encode(image.source), image_mimetype=image.media_type)
