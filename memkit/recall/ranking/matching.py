"""Keyword search: BM25 over a catalog, with every score between 0 and about 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memkit.arrays import Floats, Ints, Mask, best
from memkit.recall.ranking.catalog import Catalog
from memkit.recall.ranking.question import Question
from memkit.text import terms

_SATURATION = 0.9
_LENGTH_DISCOUNT = 0.5
_UNSEEN_PASSAGES = 20
"""Imagined passages without the term, so that in a tiny space it is not taken for a common one."""
_UNKNOWN_TERM = 0.55
"""A term that nothing holds is no rare clue, only another way to put something."""
_EARLIER_TERM = 0.4
_INCIDENTAL_TERM = 0.15
_BACKGROUND_TERMS = 8
_BACKGROUND_SHARE = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    """Where a question's terms occur. `term` and `row` list the occurrences side by side."""

    words: tuple[terms.Word, ...]
    """For each distinct term, the word that it came from."""
    weights: Floats
    """For each term, its share of the question: more for the rarer."""
    literal: Mask
    """For each term, whether it is rare and can be matched only by its spelling."""
    term: Ints
    row: Ints
    score: Floats
    """For every row of the catalog."""
    cover: Floats
    """For every row of the catalog, the sum of the weights of the terms that it holds."""

    @property
    def unspaced(self) -> Mask:
        """For each term, whether it is a piece of a script that is written without spaces."""
        return np.array([terms.is_unspaced(word.terms[0]) for word in self.words], np.bool_)

    def held_by(self, rows: Ints) -> Mask:
        """For each term and each of `rows`, whether it occurs there."""
        column = np.full(len(self.score), -1, np.int32)
        column[rows] = np.arange(len(rows))
        held = np.zeros((len(self.words), len(rows) + 1), np.bool_)
        held[self.term, column[self.row]] = True
        return held[:, :-1]


def match(question: Question, catalogs: Sequence[Catalog]) -> list[Matches]:
    """Look the question's terms up in each catalog. A term is as rare as it is in them all."""
    source = {term: word for word in question.words for term in word.terms}
    found = [_occurrences(list(source), catalog) for catalog in catalogs]
    counts = [np.bincount(term, minlength=len(source)).tolist() for term, _, _ in found]
    size = sum([catalog.size for catalog in catalogs])
    shares, rare = [], []
    for (one, word), frequency in zip(
        source.items(), map(sum, zip(*counts, strict=True)), strict=True
    ):
        share = _rarity(frequency, size) * (1 if frequency else _UNKNOWN_TERM)
        share *= _EARLIER_TERM if word.start < question.own_start else 1
        shares.append(share * _INCIDENTAL_TERM if one in question.incidental else share)
        rare.append(frequency <= max(3, size // 20) and _is_spelled(one, word, question))
    weights, literal = np.array(shares) / (sum(shares) or 1.0), np.array(rare, np.bool_)

    def within(catalog: Catalog, term: Ints, row: Ints, count: Ints) -> Matches:
        each = weights[term]
        score = _bm25(each, row, count, catalog)
        if question.background:
            score += _background(question.background, catalog)
        cover = np.bincount(row, each, len(score)).astype(np.float64, copy=False)
        return Matches(tuple(source.values()), weights, literal, term, row, score, cover)

    return [within(catalog, *one) for catalog, one in zip(catalogs, found, strict=True)]


def _is_spelled(term: str, word: terms.Word, question: Question) -> bool:
    """Whether `term` is all of a literal word, not a part of one or a number as small as 12."""
    if not term.isascii():
        return term not in question.incidental
    return (
        term == word.terms[0]
        and len(term) > 2
        and terms.is_literal(question.text[word.start : word.end])
    )


def _occurrences(wanted: list[str], catalog: Catalog) -> tuple[Ints, Ints, Ints]:
    term, row, count = catalog.postings.find(terms.hashed(wanted))
    if catalog.size == len(catalog.alive):
        return term, row, count
    alive = catalog.alive[row]
    return term[alive], row[alive], count[alive]


def _rarity(frequency: int, size: int) -> float:
    return math.log((size + _UNSEEN_PASSAGES) / (frequency + 1))


def _bm25(weights: Floats, row: Ints, count: Ints, catalog: Catalog) -> Floats:
    per_term = _SATURATION * _LENGTH_DISCOUNT / catalog.mean_length
    damping = catalog.facts.length[row] * per_term + _SATURATION * (1 - _LENGTH_DISCOUNT)
    gain = weights * count * (_SATURATION + 1) / (count + damping)
    return np.bincount(row, gain, len(catalog.alive)).astype(np.float32)


def _background(pasted: tuple[str, ...], catalog: Catalog) -> Floats:
    """The rarest terms that a paste shares with the space count for a little."""
    term, row, count = _occurrences(list(pasted), catalog)
    counts = np.bincount(term, minlength=len(pasted)).tolist()
    rarity = np.array([frequency and _rarity(frequency, catalog.size) for frequency in counts])
    weights, chosen = np.zeros(len(pasted)), best(rarity, _BACKGROUND_TERMS)
    weights[chosen] = rarity[chosen] * (_BACKGROUND_SHARE / (rarity[chosen].sum() or 1.0))
    return _bm25(weights[term], row, count, catalog)
