"""Whether a sentence says that the words around it are not the person's own."""

from memkit.text import judgement
from memkit.text.network import network, softmax

FRAMES = ("own", "opens", "closes", "pretends")
"""A sentence may open a paste ("In French, please"), close one, or begin some make-believe."""
_LIKELY, _FOR_A_STATEMENT = 0.5, 0.4
"""What seems to state something lasting must be that much likelier to be a frame."""
_SURE = 0.85
"""One that closes takes back the whole message."""


def of(sentence: str) -> str:
    """One of `FRAMES`, for a sentence that is not blank."""
    reading = judgement.read(sentence)
    if reading.whole.is_foreign:
        return "opens" if sentence.endswith((":", "：")) else "own"
    words = reading.words
    chances = softmax(network("frames").whole("frame", words.common, judgement.rows(words)))
    frame = FRAMES[1 + chances[1:].argmax()]
    least = max(_LIKELY + _FOR_A_STATEMENT * reading.whole.lasts, _SURE * (frame == "closes"))
    return frame if 1 - chances[0] > least else "own"
