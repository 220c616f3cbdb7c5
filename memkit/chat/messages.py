"""A conversation's messages, free of any framework."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import groupby, takewhile
from typing import Self

from memkit.blocks.escaping import without_blocks
from memkit.blocks.replay import History
from memkit.entries import Image, Role, Turn
from memkit.text.digests import short_name, text_number

ACKNOWLEDGED = "Noted."
"""Stands for the assistant, where a request would otherwise have two user messages in a row."""

name_again = lru_cache(maxsize=4096)(short_name)
"""`short_name` for the ids and digests of a history, which comes again with each turn."""


@dataclass(frozen=True)
class Message:
    """What one side said. An assistant's message that only calls tools has no text."""

    role: Role
    text: str
    images: tuple[Image, ...] = ()
    speaker: str | None = None
    id: str | None = field(default=None, compare=False)
    """The framework's, only if it names this message for good. A tool's result has its call's."""

    def __post_init__(self) -> None:
        # Here, so that an answer in a resent history still equals the turn that recorded it.
        if self.role == "assistant" and "<" in self.text:
            object.__setattr__(self, "text", without_blocks(self.text))

    @classmethod
    def of(cls, turn: Turn) -> Self:
        """The message that `turn` recorded."""
        return cls(turn.role, turn.text, turn.images, turn.speaker)

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to record."""
        return not (self.text.strip() or self.images)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for the same message, however often it is sent."""
        return short_name(self.role, self.text.strip(), *[one.source for one in self.images])

    @property
    def number(self) -> int:
        """Equal for the same words."""
        return text_number(self.text.encode(errors="replace").decode())

    def cut(self, length: int) -> Self:
        """The message with at most `length` characters, and a mark if it had more."""
        return (
            self if len(self.text) <= length else replace(self, text=f"{self.text[: length - 1]}…")
        )


def name_of(messages: Sequence[Message]) -> str:
    """Equal for the same history."""
    return short_name(*[message.fingerprint for message in messages])


def places_in(messages: Sequence[Message | None]) -> dict[int, str]:
    """For the index of each user message, a name made of all that was said up to it.

    Tool calls and results are left out, since many clients do not send them back.
    """
    places, place = {}, ""
    for index, message in enumerate(messages):
        if message and message.role != "tool" and not message.is_empty:
            place = name_again(place, message.fingerprint)
            if message.role == "user":
                places[index] = place
    return places


def history_of(messages: Sequence[Message | None], places: Mapping[int, str]) -> History:
    """Where a request stands. `places` are its `places_in`."""
    answers = [n for n, message in enumerate(messages) if message and message.role == "assistant"]
    # The request that drew the last answer ended with the user's message before it. Any later one
    # may have ended a request that failed.
    latest = sorted(places, reverse=True)
    unanswered = list(takewhile(lambda n: n > max(answers, default=-1), latest))
    candidates = latest[bool(unanswered) : len(unanswered) + 1]
    return History(tuple(places.values()), [places[n] for n in candidates], len(answers))


def in_turns(history: Sequence[Message]) -> list[Message]:
    """`history` as strict chat templates want it: the user first, and no side twice in a row."""
    merged: list[Message] = []
    for role, group in groupby(history, lambda message: message.role):
        run = list(group)
        if merged or role == "user":
            images = tuple(image for message in run for image in message.images)
            merged.append(replace(run[0], text=together(*(m.text for m in run)), images=images))
    return merged


def together(*texts: str) -> str:
    """The non-empty `texts`, a blank line apart."""
    return "\n\n".join(filter(None, texts))


def split(messages: Sequence[Message]) -> tuple[Sequence[Message], Sequence[Message]]:
    """The history before the person's latest run of messages, and that run."""
    end = len(messages)
    while end and messages[end - 1].role != "user":
        end -= 1
    start = end
    while start and messages[start - 1].role == "user":
        start -= 1
    return messages[:start], messages[start:end]


def image_at(url: str) -> Image | None:
    """The image at a web or `data:` URL.

    Anything else is left out: the sender of a message must not make the store read a local path.
    """
    if url.startswith(("http://", "https://")):
        return Image(url)
    header, _, data = url.partition(",")
    if header.startswith("data:") and header.endswith(";base64"):
        return image_of(data, header.removeprefix("data:").partition(";")[0])
    return None


def image_of(data: str | bytes, media_type: str | None) -> Image | None:
    """The image in base64 `data`, or None if that is not what it is."""
    try:
        content = base64.b64decode(data)
    except ValueError:
        return None
    return Image(content, media_type=media_type or None) if content else None
