"""The words that the networks know, each with a short vector distilled from the default model."""

import json
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from memkit.embedding import Embedder
from memkit.embedding.minilm import TOKENIZER
from memkit.text import terms
from memkit.text.network import Vocabulary, form, split, telling
from training import written

COMMON = 1500
_WIDTH = 64
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w-]+")


def make(texts: Iterable[str], embedder: Embedder) -> Vocabulary:
    """The words of `texts` and the whole words of the model's own vocabulary."""
    counts = Counter(form(word[0]) for text in set(texts) for word in split(text))
    ordered = sorted(counts, key=lambda word: (-counts[word], word))
    pieces = json.loads(TOKENIZER.fetch().read_text(encoding="utf-8"))["model"]["vocab"]
    words: dict[str, str] = {}
    for word in (*ordered, *pieces):
        if word.isascii() and word.isalpha():
            words.setdefault(terms.stem(word), word)
    vectors = np.array([one.vector for one in embedder.embed_passages(list(words.values()))])
    vectors -= vectors.mean(axis=0)
    # The axes are those of everyday words: most of the model's vocabulary is names.
    everyday = vectors[[counts[word] > 1 for word in words.values()]]
    meanings = vectors @ np.linalg.svd(everyday, full_matrices=False).Vh[:_WIDTH].T
    meanings /= np.linalg.norm(meanings, axis=1, keepdims=True)
    return Vocabulary(
        {word: n for n, word in enumerate(ordered[:COMMON], 1)},
        {stem: n for n, stem in enumerate(words, 1)},
        np.vstack([np.zeros((1, _WIDTH), np.float32), meanings]),
        courtesies(),
    )


def courtesies() -> frozenset[str]:
    """The words of our own pleasantries, less the names of those who are addressed."""
    said = (one.text for one in written.sentences() if one.label.kinds == ("pleasantry",))
    return frozenset(word for text in said for word in telling(_NAME.sub("", text)))
