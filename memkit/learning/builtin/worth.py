"""Whether a statement is worth a line among the few that introduce a person."""

import numpy as np

from memkit.arrays import Floats
from memkit.embedding import MiniLM
from memkit.embedding.words import word_vectors
from memkit.learning.builtin.statements import Statement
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
    embedding = lookup.embed(statement.text) if lookup and lookup.embedder == MiniLM.name else None
    if not embedding or embedding.tokens is None or embedding.spans is None:
        return worth
    vectors = word_vectors(words.spans, embedding.tokens, embedding.spans)
    return worth + _VECTORS_SHARE * (_graded("minilm worth", words, vectors) - worth)


def _graded(name: str, words: Words, vectors: Floats | None) -> float:
    states = network(name).encode(words.common, judgement.rows(words, vectors))
    pooled = np.concatenate([states.max(axis=0), states.mean(axis=0)])
    return float(1 / (1 + np.exp(-network(name).head("worth", pooled[None]).item())))
