"""Keywords: text in any script to the terms that it is searched by."""

import re
import threading
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

STOPWORDS = frozenset(
    """a about after again all also am an and any are aren as at be because been before being both
    but by can could couldn d did didn do does doesn doing don during each for from had hadn has
    hasn have haven having he her here hers herself him himself his how i if in into is isn it its
    itself just ll m me my myself no nor not of on once only or other our ours re s she should so
    some such t than that the their theirs them themselves then there these they this those to too
    until us ve very was wasn we were weren what when where which while who whom whose why will with
    would wouldn you your yours yourself""".split()  # noqa: SIM905
)

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no spaces, or none between a word and its endings.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7af\U00020000-\U0003134f"
)
# `\w` leaves out the vowel signs of the Indic scripts, which would cut every word to pieces.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(rf"[{_UNSPACED}]+|{_LETTER}++(?:[-_./:@]{_LETTER}++)*+")
_ASCII_TOKEN = re.compile(r"[A-Za-z0-9]++(?:[-_./:@][A-Za-z0-9]++)*+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_JOINT = re.compile(r"[-_./:@]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Latin accents, Hebrew points, Arabic vowels and tatweel, and invisible marks: all optional to type.
_OPTIONAL = re.compile(
    "[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u200c-\u200f]"
)
_PLAIN = str.maketrans("øØłŁđĐıةى٠١٢٣٤٥٦٧٨٩", "oOlLdDiهي0123456789")
_ARABIC_ARTICLE = re.compile("^(?:[وفبك]?ال|لل)(?=..)")
_LONGEST_CACHED = 40

_thread = threading.local()


def terms(text: str) -> list[str]:
    """The terms of `text`, in order: stems, identifiers whole and in parts, pairs of ideographs."""
    tokens = _ASCII_TOKEN.findall(text) if text.isascii() else _TOKEN.findall(fold(text))
    found: list[str] = []
    for token in tokens:
        found += _cached_terms(token) if len(token) <= _LONGEST_CACHED else _token_terms(token)
    return found


def fold(text: str) -> str:
    """`text` without the accents and variant forms that people type or leave out at will."""
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def hashed(words: Iterable[str]) -> NDArray[np.uint32]:
    """The numbers that stand for `words` in the postings."""
    return np.array([zlib.crc32(word.encode()) for word in words], dtype="<u4")


def unpack(postings: bytes) -> NDArray[np.uint32]:
    """The hashed terms in a passage's stored postings."""
    return np.frombuffer(postings, dtype="<u4")


def _token_terms(token: str) -> tuple[str, ...]:
    if _IS_UNSPACED(token):
        return tuple(_grams(token))
    parts = [part.casefold() for piece in _JOINT.split(token) for part in _HUMP.split(piece)]
    stems = tuple(_stem(part) for part in parts if part not in STOPWORDS)
    return stems if len(parts) == 1 else (_stem("".join(parts)), *stems)


_cached_terms = lru_cache(maxsize=1 << 15)(_token_terms)


def _grams(run: str) -> Iterator[str]:
    for at, character in enumerate(run):
        if len(run) == 1 or character >= "\u3400":  # an ideograph is a word; a kana is not
            yield character
        if at + 1 < len(run):
            yield run[at : at + 2]


def _stem(word: str) -> str:
    if not word.isascii():
        return _ARABIC_ARTICLE.sub("", word)
    if not hasattr(_thread, "stemmer"):  # a stemmer keeps state, so threads cannot share one
        _thread.stemmer = Stemmer.Stemmer("english", 0)
    return str(_thread.stemmer.stemWord(word))
