"""The pool: the candidate entries, and how closely each matches the question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from memkit.arrays import Floats, Ints, Mask, any_of, places_in, run_starts
from memkit.embedding.protocol import Embedding
from memkit.embedding.words import closest_words, word_vectors
from memkit.recall.ranking.catalog import NOWHERE, Catalog, Facts
from memkit.recall.ranking.matching import Matches

# What stands in for a model's opinion of a passage, or of words, that it has not read.
_UNRELATED, _SAME_WORD, _OTHER_WORD = 0.1, 0.55, 0.15


class Query(NamedTuple):
    """What the model made of the question. `calibrated` turns its cosines into closeness."""

    embedding: Embedding
    calibrated: Callable[[Floats], Floats]


@dataclass(frozen=True, slots=True, eq=False)
class Encodings:
    """What the model made of some passages. One that is not `present` has zeros and no words."""

    vectors: Floats
    words: Sequence[bytes | None]
    present: Mask


@dataclass(frozen=True, slots=True, eq=False)
class Pool:
    """A place for each entry, in the order of the log. `facts` are those of its best passage."""

    facts: Facts
    before: Ints
    after: Ints
    """The place of the neighbouring turn, or `NOWHERE`."""
    vectors: Floats
    calibrated: Callable[[Floats], Floats]
    cosine: Floats
    """NaN where there is no vector."""
    closeness: Floats
    keywords: Floats
    weights: Floats
    literal: Mask
    """These two are of the question's terms, as in `Matches`."""
    held: Mask
    likeness: Floats
    """These two have a row for each term: whether the entry holds it, and its closest word."""

    def __len__(self) -> int:
        return len(self.before)


def gather(catalog: Catalog, rows: Ints, matches: Matches, query: Query, read: Encodings) -> Pool:
    """Match `rows`, which ascend, and keep the best of each entry's."""
    keywords, held = matches.score[rows], matches.held_by(rows)
    cosine = read.vectors @ query.embedding.vector
    closeness = query.calibrated(cosine).astype(np.float64)
    if any_of(unread := ~read.present):
        cosine[unread], closeness[unread] = np.nan, _UNRELATED + matches.cover[rows[unread]] / 2
    likeness = _likeness(held, matches, query.embedding, read.words)
    # To the model one code, or one word of a script that it cannot read, is just like another.
    if any_of(matches.literal) and any_of(spelled := matches.literal & held.any(axis=1)):
        if (spelled & matches.unspaced).any():  # Its guesses at the rest would drown that one.
            spelled |= matches.unspaced
        likeness[spelled] = np.minimum(likeness[spelled], np.where(held[spelled], 1, _OTHER_WORD))

    firsts, vectors = catalog.first_rows(rows), read.vectors
    if any_of(firsts[1:] == firsts[:-1]):
        starts = run_starts(firsts)
        merit = 2 * closeness + keywords + (2 * matches.weights) @ likeness
        merit += (matches.weights * matches.literal) @ held
        chosen, firsts = np.lexsort((-merit, firsts))[starts], firsts[starts]
        rows, vectors, cosine = rows[chosen], vectors[chosen], cosine[chosen]
        closeness, keywords = (np.maximum.reduceat(one, starts) for one in (closeness, keywords))
        held, likeness = np.logical_or.reduceat(held, starts, axis=1), likeness[:, chosen]
    return Pool(
        facts=catalog.facts[rows],
        before=places_in(firsts, catalog.before[firsts]),
        after=places_in(firsts, catalog.after[firsts]),
        vectors=vectors,
        calibrated=query.calibrated,
        cosine=cosine,
        closeness=closeness,
        keywords=keywords,
        weights=matches.weights,
        literal=matches.literal,
        held=held,
        likeness=likeness,
    )


def joined(pools: Sequence[Pool]) -> Pool:
    """The pools of several spaces, one after another, to be ranked as one."""
    if len(pools) == 1:
        return pools[0]
    sizes = [len(one) for one in pools]
    which, start = np.arange(len(pools)).repeat(sizes), np.cumsum([0, *sizes[:-1]]).repeat(sizes)
    facts = Facts.joined([one.facts for one in pools])

    def whole(name: str, axis: int = 0) -> Any:
        return np.concatenate([getattr(one, name) for one in pools], axis)

    return replace(
        pools[0],
        facts=replace(facts, session=facts.session ^ which),  # two spaces may use one name
        before=np.where(whole("before") == NOWHERE, NOWHERE, whole("before") + start),
        after=np.where(whole("after") == NOWHERE, NOWHERE, whole("after") + start),
        vectors=whole("vectors"),
        cosine=whole("cosine"),
        closeness=whole("closeness"),
        keywords=whole("keywords"),
        held=whole("held", axis=1),
        likeness=whole("likeness", axis=1),
    )


def by_keywords(catalog: Catalog, rows: Ints, matches: Matches) -> Pool:
    """`gather` without a model."""
    count = len(rows)
    unread = Encodings(np.zeros((count, 1)), [None] * count, np.zeros(count, np.bool_))
    return gather(
        catalog, rows, matches, Query(Embedding(np.zeros(1, np.float32)), np.asarray), unread
    )


def _likeness(
    held: Mask, matches: Matches, asked: Embedding, words: Sequence[bytes | None]
) -> Floats:
    if asked.tokens is None or asked.spans is None or not (read := [*filter(None, words)]):
        return np.where(held, _SAME_WORD, _OTHER_WORD)
    closest = closest_words(word_vectors(matches.words, asked.tokens, asked.spans), read)
    if len(read) == len(words):
        return closest
    likeness = np.where(held, _SAME_WORD, _OTHER_WORD)
    likeness[:, [*map(bool, words)]] = closest
    return likeness
