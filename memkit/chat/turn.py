"""One turn of a chat.

    before the model    recall and render, which only read; then one commit with the person's
                        message, the bumps and what was shown
    after the model     one commit with the answer, and the exchange queued
    behind              embedding, learning, indexing

The commits go through the store's backlog, so a slow store delays a message and does not lose it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from memkit import checks
from memkit.blocks import context, replay
from memkit.blocks.replay import Draft, History, Limits
from memkit.chat import edits, recording
from memkit.chat.boundary import attempt, forgiving
from memkit.chat.messages import Message
from memkit.chat.question import Asking, Question
from memkit.chat.settings import Settings
from memkit.entries import Role
from memkit.errors import InvalidInput
from memkit.storage.ledger import Tx, shown
from memkit.storage.view import View
from memkit.text.digests import short_name

# The session block needs no embedder, so it can often be had, and soon, when recall cannot.
_SECOND_WAIT = 0.25


@dataclass(frozen=True, slots=True)
class Turns:
    """The turns of one session. `finds_edits` is for a session whose name is not a guess."""

    view: View
    session: str | None
    settings: Settings
    finds_edits: bool

    def begin(self, question: Question, last: Message, history: History, limits: Limits) -> Draft:
        """Recall for a request that ends with the user's message `last`, and record the turn."""
        query, draft = question.text if question.text.strip() else "", None
        if query:
            draft = self._within("recall", partial(self._draft, question, query, history, limits))
        is_checked = draft is not None
        if draft is None:
            build = partial(self._draft, Question(""), "", history, limits)
            draft = self._within("build the session block", build, _SECOND_WAIT if query else 1)
        draft = draft or replay.bare(history, self.view.store.now())
        self.hear(question, partial(self._note, question, last, history, limits, draft), is_checked)
        return draft

    def hear(
        self,
        question: Question,
        note: Callable[[Tx, int], None] | None = None,
        is_checked: bool = False,
    ) -> None:
        """Record the person's messages if they are not yet, in one commit with `note`."""
        asking = self._unheard(question)
        if self.session is None or self.view.read_only or not (asking or note):
            return
        question.is_queued = True
        act = partial(self._commit_question, question, asking, note, is_checked)
        self._write("record the user's message", act, len(asking.messages) if asking else 0)

    def answer(self, question: Question | None, messages: Sequence[Message]) -> None:
        """Record an answer or tools' results. The same again, for the same question, are one."""
        if question:
            self.hear(question)
        if messages := [one for one in messages if self.records(one.role) and not one.is_empty]:
            act = partial(self._commit_answers, question, messages)
            self._write("record the answer", act, len(messages))

    def records(self, role: Role) -> bool:
        """Whether what `role` says is recorded."""
        mode = self.settings.record
        is_wanted = mode == "all" or (mode == "user" and role != "assistant")
        return is_wanted and self.session is not None and not self.view.read_only

    def _draft(self, question: Question, query: str, history: History, limits: Limits) -> Draft:
        view, session, asking = self.view, self.session, self._unheard(question)
        checks.text(query, "query", may_be_empty=True)
        view.store.learner.resume(view)
        state, kept = None, list[shown.Sent]()
        if session is not None and not view.read_only:
            places = [*history.extends, *history.places[-1:], replay.opening_place(view, limits)]
            view.check_open()
            with view.store.ledger.connect() as connection:
                state, kept = edits.related(
                    view, connection, session, asking, places, history.places
                )
        states = view.catch_up(state) if query else {}
        if asking and self.finds_edits and edits.abandoned(kept, asking):
            # First, or the abandoned message would be recalled for the one that replaces it.
            self.hear(question)
            states = view.catch_up()
        return replay.draft(view, states, session, query, history, limits, kept)

    def _commit_question(
        self,
        question: Question,
        asking: Asking | None,
        note: Callable[[Tx, int], None] | None,
        is_checked: bool,
        at: datetime,
    ) -> None:
        view, session = self.view, self.session or ""
        asked, refusal = self._ready(asking.messages if asking else (), at)
        with view.writing([one.said.text for one in asked]) as tx:
            head = tx.head
            if asking and asked:
                if self.finds_edits and not is_checked:
                    self._follow_edits(tx, asking, at)
                # Where answers are not recorded, the ledger cannot show that a message got one.
                settled = not self.records("assistant") and bool(asking.answered or asking.earlier)
                for one in asked:
                    newest = tx.last_entry
                    turn = recording.hear(view, tx, one, asking, settled=settled)
                    self._assign(turn.id)
                question.key, question.turn_id = recording.key_of(turn), turn.id
                question.recalled |= turn.id <= newest
                if note is None:
                    shown.link(tx, session, asked[-1].message.number, turn.id)
            if note:
                note(tx, head)
        question.recalled |= note is not None
        if asked:
            view.store.learner.wake(view)
        if refusal:
            raise refusal

    def _follow_edits(self, tx: Tx, asking: Asking, at: datetime) -> None:
        session = self.session or ""
        _, kept = edits.related(self.view, tx.connection, session, asking)
        if gone := edits.abandoned(kept, asking):
            edits.take_back(self.view, tx, session, gone, asking)
            for one in self._ready(edits.rewritten(gone, asking), at)[0]:
                key = short_name(str(tx.last_entry), one.message.fingerprint)
                turn = recording.store(self.view, tx, one, key)
                self._assign(turn.id)
                shown.keep(tx, session, [edits.placeholder(turn, one.message, at)])

    def _note(
        self,
        question: Question,
        last: Message,
        history: History,
        limits: Limits,
        draft: Draft,
        tx: Tx,
        head: int,
    ) -> None:
        """Keep what a request showed, and move the weights of what it recalled."""
        view, session = self.view, self.session or ""
        if draft.own and history.places:
            own = edits.marked(draft.own, last, question.asking)
            own = replace(own, turn_id=question.turn_id or shown.NO_TURN)
            replay.keep(tx, head, session, draft, history, own)
        if not question.recalled and question.text.strip():
            context.count_turn(view, tx, draft.hits, draft.topic)
        if draft.own and not (draft.previous and draft.previous.topic == draft.topic):
            context.mark_seen(view, tx, session, limits.loadable, draft.topic)

    def _commit_answers(
        self, question: Question | None, messages: Sequence[Message], at: datetime
    ) -> None:
        answers, refusal = self._ready(messages, at)
        with self.view.writing([one.said.text for one in answers]) as tx:
            for one in answers:
                message, key = one.message, question and question.key
                if message.role == "tool" and message.id:
                    key = short_name(key or "", message.id)
                key = short_name(key, message.fingerprint) if key else None
                self._assign(recording.store(self.view, tx, one, key).id)
        self.view.store.learner.wake(self.view)
        if refusal:
            raise refusal

    def _ready(
        self, messages: Sequence[Message], at: datetime
    ) -> tuple[list[recording.Ready], InvalidInput | None]:
        """The messages that can be stored, and why one of the others cannot."""
        fit, refusal = [], None
        for message in messages:
            try:
                fit.append(recording.ready(self.view, self.session or "", message, at))
            except InvalidInput as error:
                refusal = error
        return fit, refusal

    def _unheard(self, question: Question) -> Asking | None:
        asking = question.asking
        is_due = asking and asking.messages and not question.is_queued and self.records("user")
        return asking if is_due else None

    def _assign(self, turn_id: int) -> None:
        if self.settings.extractor is not None:
            self.view.store.learner.assign(self.view.space, turn_id, self.settings.extractor)

    def _write(self, what: str, act: Callable[[datetime], None], messages: int) -> None:
        view = self.view
        with forgiving(what, strict=self.settings.strict):
            said_now = partial(act, view.store.now())
            waits = self.settings.strict or not view.store.ledger.is_held_up()
            seconds = view.policy.block_timeout_seconds if waits else None
            view.store.backlog.write(view.space, said_now, messages, seconds)

    def _within(self, what: str, act: Callable[[], Draft], share: float = 1) -> Draft | None:
        seconds = self.view.policy.block_timeout_seconds * share
        return attempt(what, act, seconds=seconds, strict=self.settings.strict)
