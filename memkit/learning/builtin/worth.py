"""Whether a statement is worth a line among the few that introduce a person."""

import math

from memkit.arrays import Floats
from memkit.learning.builtin.statements import Statement, vectors_of
from memkit.learning.lookup import Lookup
from memkit.text import judgement
from memkit.text.network import Words, network, vocabulary

_VECTORS_SHARE = 0.7


def of(statement: Statement, lookup: Lookup | None) -> float:
    """From 0, for chatter or an outing, to 1, for a job or a child. It is read as it is stored."""
    if not statement.is_english:
        return statement.judged.stands_alone
    words = vocabulary().read(statement.text)
    worth = _graded("worth", words, None)
    if not (found := vectors_of(statement.text, words, lookup)):
        return worth
    _, each = found
    return worth + _VECTORS_SHARE * (_graded("minilm worth", words, each) - worth)


def _graded(name: str, words: Words, vectors: Floats | None) -> float:
    logit = network(name).whole("worth", words.common, judgement.rows(words, vectors)).item()
    return 1 / (1 + math.exp(-logit))
