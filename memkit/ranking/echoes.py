"""Earlier askings of a question. They match it best of all, and answer nothing."""

import numpy as np

from memkit.ranking.arrays import Ints, Mask
from memkit.ranking.catalog import NOWHERE, TURN, Catalog
from memkit.ranking.matching import Matches
from memkit.ranking.question import Question
from memkit.ranking.traits import Trait

_LEAST_COVER = 0.8
_MOST_LENGTH = 1.3


def find(question: Question, digest: int, catalog: Catalog, matches: Matches) -> Ints:
    """The rows of the turns that ask what `question` does. `digest` is that of its message."""
    if not question.asks:
        return np.zeros(0, np.int64)
    facts = catalog.facts
    rows = np.flatnonzero((facts.digest == digest) | (matches.cover >= _LEAST_COVER))
    said = facts.length[rows] - (facts.speaker[rows] != 0)
    alike = (said <= _MOST_LENGTH * len(matches.words)) & (facts.siblings[rows] == 1)
    alike &= facts.traits[rows] & int(Trait.ONLY_ASKS) != 0
    same = facts.digest[rows] == digest
    return rows[(alike | same) & (facts.type[rows] == TURN) & catalog.alive[rows]]


def repeats(echoes: Ints, catalog: Catalog) -> Mask:
    """Which rows belong to the askings between the first and the last answered, or to their replies.

    Those replies came from memory too, and a hundred of them would bury what they were made from.
    """
    replies = catalog.after[echoes]
    replies = replies[replies != NOWHERE]
    replies = replies[catalog.facts.assistant[replies]]
    kept = catalog.before[np.concatenate([replies[:1], replies[-1:]])]
    repeated = np.zeros(len(catalog.alive), np.bool_)
    repeated[echoes] = True
    repeated[kept] = False
    for reply in replies[1:-1].tolist():
        repeated[reply : reply + catalog.facts.siblings[reply]] = True
    return repeated
