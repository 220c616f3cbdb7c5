"""The small networks that judge sentences, and their shipped weights. `training/` makes them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from memkit.arrays import Floats, Ints
from memkit.text import terms

WEIGHTS = Path(__file__).with_name("weights.npz")
WORD_LISTS = ("common", "stems", "courtesies")
LONGEST = 96
"""The words of a sentence that are read."""
MOST_CHARACTERS = 16 * LONGEST

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u9fff]+(?:['’]\w+)?|\S")
_APOSTROPHES = str.maketrans("", "", "'’")
_SHAPES = np.array([(n & 1, n >> 1 & 1, n >> 2) for n in range(8)], np.float32)
_ROWS = 4
"""A product of more rows at once would wake BLAS's threads, which then spin."""


@dataclass(frozen=True, slots=True, eq=False)
class Words:
    """A sentence as the networks read it: a row for each word or mark."""

    spans: list[tuple[int, int]]
    stems: tuple[str, ...]
    common: Ints
    """The word's place among the commonest, whose exact form matters, or 0."""
    meanings: Floats
    """A short unit vector, or zeros for an unknown word."""
    shapes: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Vocabulary:
    """The words that the networks know. Place 0 stands for any other."""

    common: Mapping[str, int]
    stems: Mapping[str, int]
    meanings: Floats
    courtesies: frozenset[str]
    """The `telling` words of the pleasantries that were trained on."""

    def read(self, sentence: str) -> Words:
        """The words of `sentence`, which must not be blank."""
        found = split(sentence)
        forms, stems, shapes = zip(*[_spelling(word[0]) for word in found], strict=True)
        return Words(
            [word.span() for word in found],
            stems,
            np.array([self.common.get(one, 0) for one in forms]),
            self.meanings.take([self.stems.get(stem, 0) for stem in stems], axis=0),
            _SHAPES.take(shapes, axis=0),
        )


@dataclass(frozen=True, slots=True, eq=False)
class Network:
    """Two convolutions over a sentence's words, and small heads on what they find."""

    arrays: Mapping[str, Floats]

    def encode(self, common: Ints, rows: Floats) -> Floats:
        """A state for each word, which knows of the two words on either side."""
        given = np.concatenate([self.arrays["common.weight"].take(common, axis=0), rows], axis=1)
        padded = np.zeros((len(given) + 2, len(self.arrays["input.bias"])), np.float32)
        states = np.maximum(self._layer("input", given), 0, out=padded[1:-1])
        for name in ("near", "far"):
            around = np.concatenate([padded[:-2], states, padded[2:]], axis=1)
            states += np.maximum(self._layer(name, around), 0)
        return states

    def head(self, name: str, rows: Floats) -> Floats:
        """The logits of a two-layer head, for each row."""
        return self._layer(f"{name}.out", np.maximum(self._layer(f"{name}.hidden", rows), 0))

    def whole(self, head: str, common: Ints, rows: Floats) -> Floats:
        """The logits of a head that judges a sentence as one."""
        return np.asarray(self.head(head, pooled(self.encode(common, rows))[None])[0])

    def _layer(self, name: str, rows: Floats) -> Floats:
        weight, count = self.arrays[f"{name}.weight"], len(rows)
        if count > _ROWS:
            stacked = np.zeros((-(-count // _ROWS), _ROWS, len(weight)), np.float32)
            stacked.reshape(-1, len(weight))[:count] = rows
            product = (stacked @ weight).reshape(-1, weight.shape[1])[:count]
        else:
            product = rows.astype(np.float32, copy=False) @ weight
        product += self.arrays[f"{name}.bias"]
        return product


def pooled(states: Floats) -> Floats:
    """The most and the mean of each column."""
    return np.concatenate([np.maximum.reduce(states), np.add.reduce(states) / len(states)])


def split(sentence: str) -> list[re.Match[str]]:
    """The words and marks of a sentence. Each ideograph is a word."""
    return list(_WORD.finditer(sentence, 0, MOST_CHARACTERS))[:LONGEST]


def telling(sentence: str) -> list[str]:
    """The forms of its words, less the stopwords. By its stem, "AWS" would pass for "aw"."""
    return [form(sentence[word.start : word.end]) for word in terms.words(sentence)]


def form(word: str) -> str:
    """A word without what people leave out at will: capitals and apostrophes."""
    return word.casefold().translate(_APOSTROPHES) or "'"


@lru_cache(maxsize=1 << 14)
def _spelling(word: str) -> tuple[str, str, int]:
    """A word's form, its stem, and its place among `_SHAPES`."""
    plain = form(word)
    shape = word[0].isupper() + 2 * word[0].isdigit() + 4 * (not word.isascii())
    return plain, terms.stem(plain), shape


def softmax(logits: Floats) -> Floats:
    """The probabilities along the last axis."""
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


@cache
def vocabulary() -> Vocabulary:
    """The shipped vocabulary."""
    with np.load(WEIGHTS) as stored:
        *lists, courtesies = (stored[name].tobytes().decode().split("\n") for name in WORD_LISTS)
    common, stems = ({word: n for n, word in enumerate(words, 1)} for words in lists)
    meanings = network("vocabulary").arrays["meanings"]
    return Vocabulary(common, stems, meanings, frozenset(courtesies))


@cache
def network(name: str) -> Network:
    """A shipped network. Each array is stored in whole numbers, beside the step between them."""
    with np.load(WEIGHTS) as stored:
        own = [key for key in stored if key.startswith(f"{name}/")]
        arrays = {key.split("/")[1]: stored[key] * stored[f"step/{key}"] for key in own}
    layers = [key.replace(".bias", ".weight") for key in arrays if key.endswith(".bias")]
    return Network(arrays | {key: arrays[key].T.copy() for key in layers})
