"""Puts every embedder's cosines on one scale, so that one threshold serves them all.

Unrelated texts score about 0.04 with the default model and 0.73 with E5. A few landmarks are
measured on sample text, and the scale is the line that takes an embedder's to the default's.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from memkit.embedding.protocol import Embedder
from memkit.embedding.samples import SAMPLES

# Silence is decided by the best of many unrelated texts, so their upper tail is what counts.
_NEAREST_UNRELATED = 4
# In standard deviations of unrelated cosines. The real models tried all pass 2.
_LEAST_SEPARATION = 1.0
_ROUNDING = 1e-4


@dataclass(frozen=True, slots=True)
class Scale:
    """A straight line from an embedder's cosines to the default model's."""

    slope: float = 1.0
    offset: float = 0.0

    def closeness(self, cosines: ArrayLike) -> NDArray[np.float32]:
        """The cosines that the default model would give to pairs as related as these."""
        given = np.asarray(cosines, np.float32)
        return given * self.slope + self.offset if self.offset or self.slope != 1 else given


@dataclass(frozen=True, slots=True)
class Landmarks:
    """An embedder's mean cosines on the samples, and the spread of the unrelated ones."""

    unrelated: float
    spread: float
    nearest_unrelated: float
    related: float

    @property
    def range(self) -> float:
        """How far relatedness moves a cosine."""
        return self.related - self.unrelated

    @property
    def border(self) -> float:
        """Where chance ends and relevance begins: the scale has to be right here above all."""
        return (self.nearest_unrelated + self.related) / 2


DEFAULT_LANDMARKS = Landmarks(unrelated=0.04, spread=0.081, nearest_unrelated=0.171, related=0.323)

_scales: dict[str, Scale] = {}


def calibrate(embedder: Embedder) -> Scale:
    """The embedder's own `scale` if it has one, else one measured once per process.

    Measuring embeds 40 passages and 8 questions, so it can raise `EmbedderUnavailable`.
    """
    stated = getattr(embedder, "scale", None)
    if isinstance(stated, Scale):
        return stated
    if embedder.name not in _scales:
        _scales[embedder.name] = _fit(measure(embedder))
    return _scales[embedder.name]


def measure(embedder: Embedder) -> Landmarks:
    """Embed the samples and find the landmarks."""
    remarks = embedder.embed_passages([remark for _, group in SAMPLES for remark in group])
    questions = [embedder.embed_query(question) for question, _ in SAMPLES]
    cosines = np.stack([q.vector for q in questions]) @ np.stack([r.vector for r in remarks]).T
    owners = np.array([at for at, (_, group) in enumerate(SAMPLES) for _ in group])
    is_related = owners == np.arange(len(SAMPLES))[:, None]
    unrelated = np.sort(cosines[~is_related].reshape(len(SAMPLES), -1))
    return Landmarks(
        unrelated=float(unrelated.mean()),
        spread=float(unrelated.std()),
        nearest_unrelated=float(unrelated[:, -_NEAREST_UNRELATED:].mean()),
        related=float(cosines[is_related].mean()),
    )


def _fit(own: Landmarks) -> Scale:
    default = DEFAULT_LANDMARKS
    if own.range <= max(_LEAST_SEPARATION * own.spread, _ROUNDING):
        return _for_noise(own)
    slope = default.range / own.range
    return Scale(slope, default.border - slope * own.border)


def _for_noise(own: Landmarks) -> Scale:
    """For fakes that know no meaning: their chance cosines must not pass for relevance."""
    default = DEFAULT_LANDMARKS
    slope = default.spread / max(own.spread, default.spread)
    return Scale(slope, -slope * own.unrelated)
