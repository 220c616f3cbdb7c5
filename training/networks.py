"""The networks of `memkit.text.network`, in a form that can be trained."""

import logging
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, pad, relu
from torch.nn.utils.rnn import pad_sequence

from memkit.arrays import Floats, Ints
from memkit.learning.builtin.frames import FRAMES
from memkit.learning.builtin.relations import RELATIONS
from memkit.text.judgement import KINDS, LASTING, OUTPUTS
from training.vocabulary import COMMON
from training.written import Label

_WIDTH, _COMMON_WIDTH, _MATTER_WIDTH = 80, 24, 48
_BATCH, _DROPOUT, _UNKNOWN = 96, 0.15, 0.07

Input = tuple[Ints, Floats]


@dataclass(frozen=True)
class Judged:
    """A sentence's words, where its clauses begin (if known), and some labelled spans of it."""

    words: Input
    begins: list[int] | None
    spans: list[tuple[int, int, Label]]

    def __len__(self) -> int:
        return len(self.words[0])


@dataclass(frozen=True)
class Graded:
    """A statement's words, and its worth, from 0 to 1."""

    words: Input
    worth: float

    def __len__(self) -> int:
        return len(self.words[0])


@dataclass(frozen=True)
class Framed:
    """A sentence's words, and the frames that it may be."""

    words: Input
    frames: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.words[0])


@dataclass(frozen=True)
class Related:
    """The words of two statements, what is known of them as wholes, and their relations."""

    sides: Sequence[Input]
    wholes: Sequence[Floats]
    """Any one of these may be given: with an embedder's vectors, or without."""
    relations: tuple[str, ...]

    def __len__(self) -> int:
        return sum(len(common) for common, _ in self.sides)


class Head(nn.Module):
    """Two layers."""

    def __init__(self, given: int, hidden: int, found: int) -> None:
        super().__init__()
        self.hidden, self.out = nn.Linear(given, hidden), nn.Linear(hidden, found)

    def forward(self, rows: Tensor) -> Tensor:
        """The logits."""
        return self.out(dropout(relu(self.hidden(rows)), _DROPOUT, self.training))


class Encoder(nn.Module):
    """A state for each word of a batch of sentences."""

    def __init__(self, columns: int, common: int = COMMON) -> None:
        super().__init__()
        self.common = nn.Embedding(common + 1, _COMMON_WIDTH)
        nn.init.normal_(self.common.weight, std=0.3)
        self.input = nn.Linear(_COMMON_WIDTH + columns, _WIDTH)
        self.near, self.far = nn.Linear(3 * _WIDTH, _WIDTH), nn.Linear(3 * _WIDTH, _WIDTH)

    def encode(self, batch: Sequence[Input]) -> tuple[Tensor, Tensor]:
        """The states, and 1 where there is a word."""
        common, rows = (
            pad_sequence(list(map(torch.from_numpy, column)), batch_first=True)
            for column in zip(*batch, strict=True)
        )
        present = _within([(0, len(ids)) for ids, _ in batch], common.shape[1])
        if self.training:
            common = common * (torch.rand(common.shape) > _UNKNOWN)
        given = torch.cat([self.common(common), rows.float()], 2)
        states = relu(self.input(_thinned(given, self.training))) * present
        for layer in (self.near, self.far):
            padded = pad(_thinned(states, self.training), (0, 0, 1, 1))
            around = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], 2)
            states = (states + relu(layer(around))) * present
        return states, present


class Judge(Encoder):
    """Finds a sentence's clauses, and judges each."""

    def __init__(self, columns: int, common: int = COMMON, *, cuts: bool = True) -> None:
        super().__init__(columns, common)
        self.begins = Head(3 * _WIDTH, 32, 1) if cuts else None
        self.clause = Head(3 * _WIDTH, 96, sum(map(len, OUTPUTS)))

    def forward(self, batch: Sequence[Judged]) -> Tensor:
        """The loss."""
        states, present = self.encode([one.words for one in batch])
        spans = [(n, *span) for n, one in enumerate(batch) for span in one.spans]
        places, firsts, stops, labels = map(list, zip(*spans, strict=True))
        inside = _within(list(zip(firsts, stops, strict=True)), states.shape[1])
        pooled = torch.cat([*_pooled(states[places], inside), states.amax(1)[places]], 1)
        kinds, *others = self.clause(pooled).split(list(map(len, OUTPUTS)), 1)
        sides = [_sides(label.kinds) for label in labels]
        loss = _loss(kinds, KINDS, [label.kinds for label in labels]) + _loss(kinds, KINDS, sides)
        fields = ("topic", "matters", "changes", "alone", "kept")
        for logits, names, field in zip(others, OUTPUTS[1:], fields, strict=True):
            known = [getattr(label, field) for label in labels]
            loss += 0.5 * _loss(logits, names, [(one,) if one else names for one in known])
        if not self.begins:
            return loss

        before, after = states.cummax(1).values, states.flip(1).cummax(1).values.flip(1)
        found, begins = (
            self.begins(torch.cat([states, before, after], 2)),
            torch.zeros_like(present),
        )
        for n, one in enumerate(batch):
            begins[n, one.begins or []] = 1
        told = present * torch.tensor([one.begins is not None for one in batch])[:, None, None]
        cuts = binary_cross_entropy_with_logits(found, begins, told, reduction="sum")
        return loss + 0.5 * cuts / len(batch)


class Grader(Encoder):
    """Tells how much a statement is worth knowing."""

    def __init__(self, example: Graded) -> None:
        super().__init__(example.words[1].shape[1])
        self.worth = Head(2 * _WIDTH, 64, 1)

    def forward(self, batch: Sequence[Graded]) -> Tensor:
        """The loss."""
        logits = self.worth(torch.cat(_pooled(*self.encode([one.words for one in batch])), 1))
        wanted = torch.tensor([[one.worth] for one in batch])
        return binary_cross_entropy_with_logits(logits, wanted)


class FrameJudge(Encoder):
    """Tells whether a sentence frames words that are not the person's own."""

    def __init__(self, example: Framed) -> None:
        super().__init__(example.words[1].shape[1])
        self.frame = Head(2 * _WIDTH, 64, len(FRAMES))

    def forward(self, batch: Sequence[Framed]) -> Tensor:
        """The loss."""
        logits = self.frame(torch.cat(_pooled(*self.encode([one.words for one in batch])), 1))
        return _loss(logits, FRAMES, [one.frames for one in batch])


class PairJudge(Encoder):
    """Relates two statements by their words."""

    def __init__(self, example: Related) -> None:
        super().__init__(example.sides[0][1].shape[1])
        self.relation = Head(6 * _WIDTH + len(example.wholes[0]), 96, len(RELATIONS))

    def forward(self, batch: Sequence[Related]) -> Tensor:
        """The loss."""
        sides = [self.encode([one.sides[side] for one in batch]) for side in (0, 1)]
        parts = [part for side in sides for part in _pooled(*side)]
        parts += [torch.minimum(parts[0], parts[2]), (parts[1] - parts[3]).abs()]
        pooled = [_thinned(part, self.training) for part in parts]
        logits = self.relation(torch.cat([*pooled, _wholes(batch)], 1))
        return _relation_loss(logits, batch)


class VectorPairJudge(nn.Module):
    """Relates two statements by their vectors alone."""

    def __init__(self, example: Related) -> None:
        super().__init__()
        width = len(example.wholes[0]) // 2
        self.matter = Head(width, 128, _MATTER_WIDTH)
        self.relation = Head(2 * width + 1 + 2 * _MATTER_WIDTH, 96, len(RELATIONS))

    def forward(self, batch: Sequence[Related]) -> Tensor:
        """The loss."""
        wholes = _wholes(batch)
        vectors, cosine = wholes[:, :-1], wholes[:, -1:]
        new, step = vectors.chunk(2, 1)
        first, second = (self.matter(_thinned(one, self.training)) for one in (new - step, new))
        given = [dropout(vectors, 2 * _DROPOUT, self.training), cosine]
        logits = self.relation(torch.cat([*given, first * second, (first - second).abs()], 1))
        return _relation_loss(logits, batch)


def fit(
    make: Callable[[], nn.Module], examples: Sequence, epochs: int, start: Mapping | None = None
) -> dict[str, Tensor]:
    """The weights of a network trained on `examples`. Layers that `start` has begin as those."""
    torch.manual_seed(0)
    random.seed(0)
    network = make()
    for name, own in network.state_dict().items():
        if start and name in start:
            own[..., : start[name].shape[-1]] = start[name]
    steps = epochs * -(-len(examples) // _BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, steps, pct_start=0.15)
    for epoch in range(epochs):
        # Sentences of about one length share a batch, so that little of it is padding.
        ordered = sorted(examples, key=lambda one: (len(one) + 1) * random.uniform(1, 1.5))
        batches = [ordered[n : n + _BATCH] for n in range(0, len(ordered), _BATCH)]
        total = 0.0
        for batch in random.sample(batches, len(batches)):
            loss = network(batch)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimiser.step()
            schedule.step()
            total += loss.item()
        logging.info("epoch %d: loss %.3f", epoch + 1, total / len(batches))
    return network.state_dict()


@cache
def _sides(kinds: tuple[str, ...]) -> tuple[str, ...]:
    """All the kinds that last, or all the others, or both, as `kinds` are."""
    lasts = {kind in LASTING for kind in kinds}
    return tuple(kind for kind in KINDS if (kind in LASTING) in lasts)


def _thinned(rows: Tensor, training: bool) -> Tensor:
    """Dropout, of the same columns for all of a sentence's words."""
    return rows * dropout(
        torch.ones_like(rows[:, :1] if rows.ndim == 3 else rows), _DROPOUT, training
    )


def _within(spans: Sequence[tuple[int, int]], length: int) -> Tensor:
    bounds, places = torch.tensor(spans), torch.arange(length)
    return ((places >= bounds[:, :1]) & (places < bounds[:, 1:])).float()[..., None]


def _pooled(states: Tensor, inside: Tensor) -> tuple[Tensor, Tensor]:
    return (states * inside).amax(1), (states * inside).sum(1) / inside.sum(1)


def _wholes(batch: Sequence[Related]) -> Tensor:
    return torch.from_numpy(np.array([random.choice(one.wholes) for one in batch], np.float32))


def _relation_loss(logits: Tensor, batch: Sequence[Related]) -> Tensor:
    ending, staying = ("change", "withdrawal"), ("same", "more", "other")
    sides = [ending if one.relations[0] in ending else staying for one in batch]
    exact = _loss(logits, RELATIONS, [one.relations for one in batch])
    return exact + _loss(logits, RELATIONS, sides)


@cache
def _allows(names: tuple[str, ...], allowed: tuple[str, ...]) -> np.ndarray:
    return np.array([name in allowed for name in names])


def _loss(logits: Tensor, names: tuple[str, ...], allowed: Sequence[tuple[str, ...]]) -> Tensor:
    """Cross-entropy, where a label may allow several answers. A little is spread over all."""
    mask = torch.from_numpy(np.array([_allows(names, one) for one in allowed]))
    chances = logits.log_softmax(1)
    smoothing = 0.02 * chances.mean(1) * ~mask.all(1)
    return -(chances.masked_fill(~mask, -1e4).logsumexp(1) + smoothing).mean()
