"""What two entries share when one would be the other's twin."""

from functools import lru_cache

from memkit.entries import Concept, Document, Entry, Quote, Turn
from memkit.text.digests import digest
from memkit.text.duplicates import gist


def key_print(session: str, key: str) -> bytes:
    """The fingerprint of the turn that has `key` in `session`."""
    return digest("turn", session, key)


def name_print(scope: str, name: str) -> bytes:
    """The fingerprint of the document that has `name` in `scope`."""
    return digest("document", scope, name)


@lru_cache(maxsize=8)  # It is asked for to find twins, and again to store the concept.
def concept_print(text: str) -> bytes:
    """The fingerprint of the concepts that say `text`."""
    return digest("concept", gist(text))


def fingerprint(entry: Entry) -> bytes | None:
    """The fingerprint of any entry. A turn without a key has none."""
    match entry:
        case Turn():
            return None if entry.key is None else key_print(entry.session, entry.key)
        case Document():
            return name_print(entry.scope, entry.name)
        case Concept():
            return concept_print(entry.text)
        case Quote():
            return digest("quote", " ".join(entry.text.casefold().split()).rstrip(".!"))
