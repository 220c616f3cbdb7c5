"""What a framework's retriever asks for, and a hit as it hands it on."""

from dataclasses import dataclass
from typing import Self

from memkit import checks
from memkit.entries import ENTRY_TYPES, Concept, Document, EntryType, Quote, Turn, searchable_text
from memkit.results import Hit

# Past this, the matching passage stands for an entry, which may run to a megabyte.
_WHOLE_CHARACTERS = 4000


@dataclass(frozen=True, slots=True)
class Search:
    """How many hits a retriever wants, and of which types."""

    k: int
    types: frozenset[EntryType] | None

    @classmethod
    def checked(cls, k: object, types: object) -> Self:
        """A mistake here is the application's, so it raises however lenient the settings."""
        return cls(checks.count(k, "k", least=1), checks.choices(types, "type", ENTRY_TYPES))


def text_of(hit: Hit) -> str:
    """The entry's text, or the passage that matched if the entry is long. A quote is whole."""
    text = searchable_text(hit.entry)
    whole = len(text) <= _WHOLE_CHARACTERS or isinstance(hit.entry, Quote)
    return text if whole else hit.passage or text


def metadata_of(hit: Hit) -> dict[str, str | int | float]:
    """What else is known of the entry, as flat JSON values."""
    entry = hit.entry
    known: dict[str, str | int | float | None] = {
        "id": entry.id,
        "type": entry.type,
        "title": entry.title,
        "scope": entry.scope,
        "created_at": entry.created_at.isoformat(),
        "score": hit.score,
    }
    match entry:
        case Turn():
            known |= {"role": entry.role, "speaker": entry.speaker, "session": entry.session}
        case Concept():
            known |= {"kind": entry.kind, "topic": entry.topic, "weight": entry.weight}
        case Quote():
            known |= {"context": entry.context, "about": entry.about}
        case Document():
            known |= {"name": entry.name}
    return {name: value for name, value in known.items() if value is not None}
