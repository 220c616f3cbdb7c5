"""What an extractor is shown, and what it may answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias, runtime_checkable

from memkit.entries import GLOBAL, Concept, Kind, Quote


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    """A person's message and its answer, as recorded. Either may be ""."""

    prompt: str
    response: str = ""
    speaker: str | None = None
    scope: str = GLOBAL
    topic: str | None = None
    files: tuple[str, ...] = ()


class Known(Protocol):
    """What the space holds already. Looked up only when an extractor asks."""

    def nearest(self) -> Sequence[Concept | Quote]:
        """The current concepts and quotes closest to the exchange."""
        ...

    def topics(self) -> Sequence[str]:
        """The scope's strongest topics."""
        ...


@dataclass(frozen=True, slots=True, kw_only=True)
class ConceptLesson:
    """A concept to add, or to put in the place of the one named by `rewrites` or `replaces`.

    `slot` names a fact that has one value at a time, such as "home". Of a speaker's concepts in
    one slot, the most recently said retires the others.
    """

    text: str
    title: str | None = None
    kind: Kind = "user"
    topic: str | None = None
    pinned: bool = False
    slot: str | None = None
    rewrites: int | None = None
    replaces: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class QuoteLesson:
    """A quote to keep. It is dropped unless `said` occurs in the exchange's prompt."""

    said: str
    context: str | None = None
    pinned: bool = False
    replaces: int | None = None


Lesson: TypeAlias = ConceptLesson | QuoteLesson


@runtime_checkable
class Extractor(Protocol):
    """Turns a finished exchange into lessons. Runs in the background; raising means "retry"."""

    def extract(self, exchange: Exchange, known: Known) -> Sequence[Lesson]:
        """What is worth keeping from `exchange`: usually nothing."""
        ...
