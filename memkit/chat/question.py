"""A turn of the person's, from when it is asked until it is answered."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from memkit.blocks.replay import Draft
from memkit.chat.messages import Message, name_again, name_of, places_in, split


@dataclass(frozen=True)
class Asking:
    """The person's latest messages, and what tells them from a retry or an edit of earlier ones."""

    messages: Sequence[Message]
    earlier: Sequence[Message] | None = None
    """The history, if the client keeps it."""
    answered: bool = False
    """Whether the last turn was answered, from a caller that keeps the history itself."""
    after: str | None = None
    """The key of the last question answered: a trimmed history can read the same at two places."""
    replaces: str | None = None
    """The id of a message that the framework knows to have been abandoned for these."""

    @cached_property
    def follows(self) -> str | None:
        """A name for the history, if there is one."""
        return name_of(self.earlier) if self.earlier else None

    @cached_property
    def last_exchange(self) -> tuple[str, str | None]:
        """The place of the question before this one, and what that one followed."""
        earlier = self.earlier or ()
        return ["", *places_in(earlier).values()][-1], Asking((), split(earlier)[0]).follows

    @cached_property
    def by_id(self) -> dict[str, Message]:
        """The person's messages, by a digest of the id that the framework gave each."""
        history = [*(self.earlier or ()), *self.messages]
        named = {one.id: one for one in history if one.id and one.role == "user"}
        if self.replaces and self.messages:
            named[self.replaces] = self.messages[0]
        return {name_again(id): message for id, message in named.items()}


@dataclass(repr=False)
class Question:
    """One turn of the person's, for as long as it is being answered.

    `recalled` says that weights have moved for it already, so a further recall is silent.
    """

    text: str
    key: str | None = None
    recalled: bool = False
    asking: Asking | None = None
    is_queued: bool = False
    """Whether its messages have been handed to the store."""
    turn_id: int | None = None
    tool_calls: frozenset[str] = frozenset()
    """Those whose results have been."""
    sent: tuple[object, Draft] | None = field(default=None, compare=False)
    """What the last request was like, and its blocks."""

    @classmethod
    def of(cls, asked: Sequence[Message], **context: Any) -> Self:
        """The turn of the messages `asked`, not yet recorded. `context` is as in `Asking`."""
        asked = [message for message in asked if not message.is_empty]
        text = next((message.text for message in reversed(asked) if message.text.strip()), "")
        return cls(text, asking=Asking(asked, **context))

    def __getstate__(self) -> dict[str, Any]:
        # A pickle may go into a checkpoint, where no block belongs.
        return {**vars(self), "sent": None}
