"""Earlier askings of a question. They match it best of all, and answer nothing."""

import numpy as np

from memkit.arrays import Ints, true_in
from memkit.recall.ranking import priors
from memkit.recall.ranking.catalog import NOWHERE, TURN, Catalog
from memkit.recall.ranking.matching import Matches
from memkit.recall.ranking.question import Question
from memkit.text import terms
from memkit.text.features import Feature

_LEAST_COVER = 0.8
_MOST_LENGTH = 1.3
_ASKING = int(Feature.ONLY_ASKS | Feature.ENDS_ASKING)
_PREAMBLE = terms.hashed(
    terms.terms("hey hi hello ok sorry please thanks quick question remind tell remember btw")
)
"""What people put before a question without adding to it."""


def find(question: Question, digest: int, catalog: Catalog, matches: Matches) -> Ints:
    """The rows of the turns that ask what `question` does. `digest` is that of its message."""
    if not question.asks:
        return np.zeros(0, np.int64)
    facts = catalog.facts
    rows = true_in((facts.digest == digest) | (matches.cover >= _LEAST_COVER))
    if len(rows):  # Whatever else holds the question's words mostly tells something.
        rows = rows[((facts.features[rows] & _ASKING) != 0) | (facts.digest[rows] == digest)]
    if not len(rows):
        return rows
    found, asked = facts[rows], len(matches.words)
    said = found.length - (found.speaker != 0)
    _, holding, _ = catalog.postings.find(_PREAMBLE)
    preamble = np.bincount(holding, minlength=len(facts))[rows]
    alike = priors.has(found, Feature.ONLY_ASKS) & (said <= _MOST_LENGTH * asked)
    alike |= priors.has(found, Feature.ENDS_ASKING) & (said - preamble <= asked)
    is_echo = (alike & (found.siblings == 1)) | (found.digest == digest)
    # What the assistant asked is no echo: the person's reply to it is the answer.
    is_echo &= (found.type == TURN) & ~found.assistant & catalog.alive[rows]
    return np.asarray(rows[is_echo])


def noise(question: Question, echoes: Ints, catalog: Catalog) -> Ints:
    """The rows to leave out of the search altogether, since many would crowd the answer out.

    They are the echoes, and the assistant's replies between its first and its last, which came
    from memory themselves. An echo stays, to lend its match to the next turn, if another person
    replied to it, or if it first drew from the assistant what the question now asks for.
    """
    facts, replies = catalog.facts, catalog.after[echoes]
    answered = replies != NOWHERE
    by_assistant = np.flatnonzero(answered & facts.assistant[replies])
    lends = answered & ~facts.assistant[replies] & (facts.speaker[replies] != facts.speaker[echoes])
    if question.of_assistant > 0:
        lends[by_assistant[:1]] = True
    repeats = [np.arange(row, row + facts.siblings[row]) for row in replies[by_assistant[1:-1]]]
    return np.concatenate([echoes[~lends], *repeats])
