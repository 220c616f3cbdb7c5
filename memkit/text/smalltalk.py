"""Pleasantries. They match stored pleasantries very well, so no threshold can silence them."""

import re

from memkit.arrays import Floats
from memkit.text import judgement, sentences
from memkit.text.network import telling, vocabulary

_LONGEST = 160
_STRETCHED = re.compile(r"([a-z])\1{2,}")
_SURE = 0.55
"""A wrong silence costs more than a needless block."""
_LIKELY = 0.25
"""Enough where no word names a subject. The network half takes "How are you?" for a question."""
_COURTESY = re.compile(
    r"(?:\W|\b(?:hola|gracias|adiós|bonjour|merci|beaucoup|salut|hallo|danke|ciao|grazie|olá"
    r"|obrigad[oa]|привет|спасибо|你好|谢谢|再见|ありがとう|こんにちは|شكرا|مرحبا|(?:h[ae])+)\b)*+",
    re.IGNORECASE,
)
"""What the network cannot read: marks, laughter of any length, and other languages' courtesies."""


def is_pleasantry(message: str) -> bool:
    """Whether `message` is only courtesy. "Thanks! Where did I park?" is not."""
    if len(message) > _LONGEST:
        return False
    # The longest is the likeliest to say something, and then the network need read no other.
    said = sorted(sentences.split(_STRETCHED.sub(r"\1", message)), key=len, reverse=True)
    return all(_COURTESY.fullmatch(one) or _is_judged_one(one) for one in said)


def _is_judged_one(sentence: str) -> bool:
    """To the network, a name, a code or a rare word by itself is just like "lol"."""
    said = [word for word in telling(sentence) if not _COURTESY.fullmatch(word)]
    courteous = sum(word in vocabulary().courtesies for word in said)
    if 2 * courteous < len(said):
        return False
    reading = judgement.read(sentence)
    if reading.whole.chance("pleasantry") <= (_LIKELY if courteous == len(said) else _SURE):
        return False
    spans = zip(reading.words.spans, reading.words.meanings, strict=True)
    unknown = (sentence[start:end] for (start, end), meaning in spans if not meaning.any())
    return all(_COURTESY.fullmatch(word) for word in unknown)


def means_a_pleasantry(message: str, vector: Floats, embedder: str) -> bool:
    """The same in any language, if `vector` is the multilingual embedder's."""
    if judgement.MULTILINGUAL not in embedder or not 0 < len(message.strip()) <= _LONGEST:
        return False
    return judgement.by_meaning(message, vector).chance("pleasantry") > _SURE
