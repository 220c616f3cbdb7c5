"""Making the vectors of new passages and of questions, while no recall waits long for them."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from memkit.background import forking
from memkit.background.jobs import Jobs, Retry
from memkit.background.locks import Locks
from memkit.background.outage import Outage
from memkit.background.timeout import Overdue, within
from memkit.embedding import Scale, calibrate, words
from memkit.embedding.checked import status_of
from memkit.embedding.protocol import Embedder, Embedding
from memkit.errors import EmbedderUnavailable, StorageError
from memkit.policy import Policy
from memkit.storage.ledger import Ledger, SpaceState, passages, spaces
from memkit.storage.ledger.entries import entries_by_id
from memkit.text.passages import embedded_text

logger = logging.getLogger("memkit")

T = TypeVar("T")

_BATCH = 128
_KEPT = 32
_PROBE = "Does the model work?"
_LINGER_SECONDS = 0.05


class Encoder:
    """Embeds the passage log with one embedder, into one generation of vectors.

    `on_embedded` is told a space's state once it has caught up. What that starts would otherwise
    take cores from the model, which a caller may be waiting for.

    A recall waits only briefly for a hosted embedder. One that hangs, fails slowly or asks for a
    pause is then left to rest: recalls go by keywords at once, until a probe finds it back.
    """

    def __init__(
        self,
        ledger: Ledger,
        embedder: Embedder,
        generation: int,
        policy: Policy,
        on_embedded: Callable[[SpaceState], None],
    ) -> None:
        self._ledger, self._policy, self._on_embedded = ledger, policy, on_embedded
        self.embedder, self.generation = embedder, generation
        self._locks = Locks()
        self._is_hosted = not getattr(embedder, "local", False)
        self._outage = Outage("Recall goes by keywords until the embedder works", 0)
        self._resting = False
        self._scale: Scale | None = None
        self._batch_error: str | None = None
        # A message is embedded as a question and as a passage. The first is kept for the second.
        self._kept: dict[tuple[int, bool], Embedding] = {}
        self._alike: bool | None = None
        self._keeping = threading.Lock()
        patience = policy.embedder_wait_seconds if self._is_hosted else policy.lock_timeout_seconds
        self.jobs = Jobs("embedding", self._step, linger=_LINGER_SECONDS, patience=patience)
        self._probing: Jobs[None] = Jobs("probing", self._retry, linger=1, patience=0)

    def stop(self) -> None:
        """End the background work."""
        self._probing.stop()
        self.jobs.stop()

    def question(self, text: str, *, again: bool = False) -> tuple[Embedding, Scale] | None:
        """A question's embedding and the scale of its cosines, or None to go by keywords.

        `again` is for a message that a recall may just have embedded.
        """
        if self._resting:
            return None
        try:
            embedding = self._ask(
                self._policy.embedder_wait_seconds, partial(self._query, text, again)
            )
            # A process's first recall measures the scale, in several calls.
            scale = self._scale or self._ask(
                self._policy.network_timeout_seconds, partial(calibrate, self.embedder)
            )
        except EmbedderUnavailable:
            return None
        self._scale = scale
        return (embedding, scale) if np.count_nonzero(embedding.vector) else None

    def trouble(self) -> str | None:
        """Why the embedder does not work now, if it does not."""
        try:
            self._probe()
        except EmbedderUnavailable as error:
            return str(error)
        return self._batch_error

    def before_recall(self, state: SpaceState) -> None:
        """Embed what a recall is about to miss, or leave it to the background if it is a lot."""
        is_small = state.head - state.embedded <= self._policy.embedding_backlog
        try:
            if is_small and not (self._resting or self._ledger.is_held_up()):
                with suppress(EmbedderUnavailable):
                    seconds = self._policy.embedder_wait_seconds
                    return self._ask(seconds, partial(self.embed, state.id))
        except StorageError as error:
            logger.warning("The newest entries are found by keyword only: %s", error)
        return self.jobs.add(state.id)

    def try_embed(self, space_id: int, advance: Callable[[int, int], None] | None = None) -> bool:
        """`embed`, or False if the embedder cannot be had."""
        try:
            if self._resting:
                self._probe()
            self.embed(space_id, advance)
        except EmbedderUnavailable:
            return False
        return True

    def embed(self, space_id: int, advance: Callable[[int, int], None] | None = None) -> None:
        """Make the vectors that a space lacks now. `advance` is told each mark reached."""
        goal, reached = None, -1
        while (goal is None or reached < goal) and not self.jobs.stopped:
            with forking.postponed(), self._locks[space_id]:
                with self._ledger.connect() as connection:
                    state = spaces.state(connection, space_id, self.generation)
                if state is None:
                    return
                goal, reached = goal or state.head, state.embedded
                if reached < goal:
                    reached = self._embed_batch(space_id, reached, goal)
            if reached >= goal:
                self._on_embedded(replace(state, embedded=reached))
            if advance:
                advance(space_id, reached)

    def _step(self, space_id: int) -> None:
        if not self.try_embed(space_id):
            raise Retry

    def _ask(self, seconds: float, act: Callable[[], T]) -> T:
        """The result of a call to the embedder. Every failure is noted here."""
        began = time.monotonic()
        try:
            try:
                return within(seconds, self.embedder.name, act) if self._is_hosted else act()
            except Overdue as late:
                reason = f"The embedder {self.embedder.name} did not answer: {late}"
                raise EmbedderUnavailable(reason) from late
        except EmbedderUnavailable as error:
            self._outage.begin(str(error))
            # A failure that comes at once costs a recall nothing, so the next may try again.
            was_slow = time.monotonic() - began > self._policy.embedder_wait_seconds / 4
            is_busy = isinstance(error.__cause__, Overdue) or status_of(error.__cause__) == 429
            if self._is_hosted and (was_slow or is_busy):
                self._resting = True
                self._probing.add(None)
            raise

    def _probe(self) -> None:
        self._ask(self._policy.embedder_wait_seconds, partial(self.embedder.embed_query, _PROBE))
        if self._resting:
            self._locks = Locks()  # A call that still hangs may hold its space's.
            self._resting = False

    def _retry(self, _: None) -> None:
        try:
            if self._resting:
                self._probe()
        except EmbedderUnavailable:
            raise Retry from None

    def _query(self, text: str, again: bool) -> Embedding:
        kept = self._find(text, from_question=True) if again else None
        kept = kept or self._take(text, from_question=False)
        return kept or self._keep(text, self.embedder.embed_query(text), from_question=True)

    def _passages(self, texts: list[str]) -> list[Embedding]:
        kept = [self._take(text, from_question=True) for text in texts]
        lacking = [text for text, one in zip(texts, kept, strict=True) if one is None]
        made = self.embedder.embed_passages(lacking)
        if len(texts) <= 2:  # A turn of a chat, and no import.
            for text, embedding in zip(lacking, made, strict=True):
                self._keep(text, embedding, from_question=False)
        return [one or made.pop(0) for one in kept]

    def _keep(self, text: str, embedding: Embedding, *, from_question: bool) -> Embedding:
        with self._keeping:
            self._kept[hash(text), from_question] = embedding
            if len(self._kept) > _KEPT:
                del self._kept[next(iter(self._kept))]
        return embedding

    def _find(self, text: str, *, from_question: bool) -> Embedding | None:
        return self._kept.get((hash(text), from_question))

    def _take(self, text: str, *, from_question: bool) -> Embedding | None:
        """The embedding of the other kind, if it will do."""
        kept = self._find(text, from_question=from_question)
        return kept if kept and kept.vector.any() and self._embeds_both_alike() else None

    def _embeds_both_alike(self) -> bool:
        """Whether a question's vector will do for a passage. With E5's prefixes it will not."""
        if self._alike is None:
            (passage,) = self.embedder.embed_passages([_PROBE])
            self._alike = float(passage.vector @ self.embedder.embed_query(_PROBE).vector) > 0.9999
        return self._alike

    def _embed_batch(self, space_id: int, after: int, goal: int) -> int:
        with self._ledger.reading(space_id, snapshot=True) as tx:
            spans = passages.spans(tx, after=after, until=goal, limit=_BATCH)
            entries = entries_by_id(tx, sorted({span.entry_id for span in spans}))
        texts = [embedded_text(entries[span.entry_id], span.start, span.end) for span in spans]
        made = []
        if texts:
            try:
                seconds = self._policy.lock_timeout_seconds
                embeddings = self._ask(seconds, partial(self._passages, texts))
            except EmbedderUnavailable as error:
                self._batch_error = str(error)
                raise
            made = list(map(_encoded, spans, texts, embeddings))
            self._batch_error = None
            self._outage.forgive()
        until = spans[-1].id if len(spans) == _BATCH else goal
        with self._ledger.writing(space_id) as tx:
            passages.add_vectors(tx, self.generation, made, after=after, until=until)
        return until


def _encoded(span: passages.Span, text: str, embedding: Embedding) -> passages.Encoded:
    packed = None
    if embedding.tokens is not None and embedding.spans is not None:
        packed = words.pack(text, embedding.tokens, embedding.spans)
    return passages.Encoded(span.id, embedding.vector, packed)
