"""What each clause of a sentence is: whether it lasts, of what kind, and how much it matters."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from memkit.arrays import Floats, Ints
from memkit.text.network import MOST_CHARACTERS, Words, network, pooled, vocabulary

LASTING = ("fact", "preference", "instruction", "project", "plan", "state", "withdrawal")
FLEETING = ("pleasantry", "request", "question", "feeling", "moment", "world", "supposed")
KINDS = (*LASTING, *FLEETING, "foreign")
TOPICS = tuple(
    "name personal home work family pets health diet food travel interests answers tech money "
    "shopping education".split()
)
MATTERS = ("little", "much", "safety")
CHANGES = ALONE = ("no", "yes")
PINS = ("health", "diet", "name")
KEPT = ("fading", "order", *PINS)
"""Whether it is one of the things that must never fade: a standing order, or a pin."""
OUTPUTS = (KINDS, TOPICS, MATTERS, CHANGES, ALONE, KEPT)

MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"

_SIZES = [len(names) for names in OUTPUTS]
_ENDS = [0, *accumulate(_SIZES)]
_CLOSER_SHARE = 0.6
_JOINTS = frozenset(", ; : - – — & and but so becaus sinc especi".split())
_PLACING = frozenset(("live", "work", "base"))
"""A clause may begin with one of these stems, and no joint: "I'm a welder living in Hull"."""
_AT_A_JOINT, _ANYWHERE = 0.2, 2.2
"""The logit from which a word begins a clause. A wrong cut inside one can lose a "not"."""
_TERSE, _AT_A_TERSE_JOINT = 10, -1.0
"""In so few words a joint mostly parts two facts: "I live in Ulm and teach music"."""


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    """A span of a sentence, and how likely each of `OUTPUTS` is for it."""

    start: int
    end: int
    logits: Floats
    kinds: Floats
    topics: Floats
    matters: Floats
    changes: Floats
    alone: Floats
    kept: Floats

    def chance(self, *kinds: str) -> float:
        """How likely it is to be of one of these kinds."""
        return float(sum(self.kinds[KINDS.index(kind)] for kind in kinds))

    def on(self, topic: str) -> float:
        """How likely it is to be on this topic."""
        return float(self.topics[TOPICS.index(topic)])

    def kept_as(self, *ways: str) -> float:
        """How likely it is to be one of these `KEPT`."""
        return float(sum(self.kept[KEPT.index(way)] for way in ways))

    @property
    def lasts(self) -> float:
        """How likely it is to be worth knowing next week."""
        return sum(self.kinds[: len(LASTING)].tolist(), 0.0)

    @property
    def kind(self) -> str:
        """The likeliest kind, supposing that it lasts."""
        return LASTING[self.kinds[: len(LASTING)].argmax()]

    @property
    def topic(self) -> str:
        """The likeliest topic."""
        return TOPICS[self.topics.argmax()]

    @property
    def importance(self) -> float:
        """From 0, for what does not last, to 2, for a matter of safety."""
        return float(self.matters @ (0.7, 1.4, 2.0)) * self.lasts**2

    @property
    def stands_alone(self) -> float:
        """How likely it is to tell something definite to one who reads nothing else."""
        return float(self.alone[ALONE.index("yes")])

    @property
    def is_foreign(self) -> bool:
        """Whether it is in another language than English."""
        return self.chance("foreign") > 0.35

    @property
    def is_wish(self) -> bool:
        """Whether it says how the person wants things, or no longer does."""
        return self.kind in ("preference", "instruction", "withdrawal")

    @property
    def tells_of_change(self) -> bool:
        """Whether it says that something is no longer as it was."""
        return bool(self.changes[CHANGES.index("yes")] > 0.3)

    @property
    def is_vital(self) -> bool:
        """Whether not knowing it could harm somebody."""
        return bool(self.matters[MATTERS.index("safety")] * self.lasts > 0.5)


class Reading:
    """A sentence, as read by the network for words."""

    def __init__(self, sentence: str) -> None:
        self.words = vocabulary().read(sentence)
        self._states = network("words").encode(self.words.common, rows(self.words))
        self.whole = self._judged(0, len(self.words.spans))
        """The sentence judged as one. It lasts if any part of it does."""

    def clauses(self) -> list[Clause]:
        """Its clauses, in order, without the commas and conjunctions between them."""
        stems, states, most = self.words.stems, self._states, np.maximum.accumulate
        around = np.concatenate([states, most(states), most(states[::-1])[::-1]], axis=1)
        begins = network("words").head("begins", around)[1:, 0]
        at_a_joint = _AT_A_TERSE_JOINT if len(stems) <= _TERSE else _AT_A_JOINT
        least = [
            at_a_joint if before in _JOINTS else _AT_A_JOINT if stem in _PLACING else _ANYWHERE
            for before, stem in pairwise(stems)
        ]
        likely = (np.flatnonzero(begins > least) + 1).tolist()
        if not (cuts := [place for place in likely if self._may_begin(place)]):
            return [self.whole]
        return [self._judged(*ends) for ends in pairwise([0, *cuts, len(stems)])]

    def _may_begin(self, place: int) -> bool:
        """Not inside "role-based", nor where it would strand the "can" of ", can you"."""
        spans, stems = self.words.spans, self.words.stems
        if stems[place - 1] == "-" != stems[place - 2]:
            return spans[place - 1][1] < spans[place][0] or stems[place] in ("i", "im", "ive")
        return stems[place - 1] in _JOINTS or place < 2 or stems[place - 2] != ","

    def _judged(self, first: int, stop: int) -> Clause:
        logits = _logits("words", self._states, first, stop)
        while stop > first + 1 and self.words.stems[stop - 1] in _JOINTS:
            stop -= 1
        return _clause(self.words.spans[first][0], self.words.spans[stop - 1][1], logits)


_read = lru_cache(maxsize=128)(Reading)
"""A message is read as a question, as a passage and by the learner, in quick succession."""


def read(sentence: str) -> Reading:
    """Read a sentence that is not blank."""
    return _read(sentence[:MOST_CHARACTERS])


def closer(clause: Clause, words: Words, vectors: Floats) -> Clause:
    """A clause judged again by itself, with the default embedder's vector for each of its words."""
    states = network("minilm").encode(words.common, rows(words, vectors))
    step = _logits("minilm", states, 0, len(states)) - clause.logits
    return _clause(clause.start, clause.end, clause.logits + _CLOSER_SHARE * step)


def by_meaning(sentence: str, vector: Floats) -> Clause:
    """A sentence judged as one, by its vector from the `MULTILINGUAL` embedder."""
    states = network("multilingual").encode(*vector_rows(vector))
    return _clause(0, len(sentence), _logits("multilingual", states, 0, 1))


def rows(words: Words, vectors: Floats | None = None) -> Floats:
    """What a network is given of each word."""
    columns = [4 * words.meanings, words.shapes]
    if vectors is not None:
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        columns = [*columns, 10 * vectors / np.maximum(lengths, 1e-6)]
    return np.concatenate(columns, axis=1)


def vector_rows(vector: Floats) -> tuple[Ints, Floats]:
    """A sentence's vector, as a sentence of one unknown word."""
    return np.zeros(1, np.int64), 10 * vector[None]


def _logits(name: str, states: Floats, first: int, stop: int) -> Floats:
    given = np.concatenate([pooled(states[first:stop]), np.maximum.reduce(states)])
    return np.asarray(network(name).head("clause", given[None])[0])


def _clause(start: int, end: int, logits: Floats) -> Clause:
    """With a softmax over each of `OUTPUTS`."""
    raised = np.exp(logits, dtype=np.float64)
    chances = raised / np.add.reduceat(raised, _ENDS[:-1]).repeat(_SIZES)
    return Clause(start, end, logits, *[chances[first:stop] for first, stop in pairwise(_ENDS)])
