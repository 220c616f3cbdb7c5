"""Recording what was said."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Self

from memkit import checks, metadata, tracing
from memkit.entries import ROLES, Image, Passage, Role, Turn
from memkit.errors import InvalidInput
from memkit.storage.ledger import Tx, exchanges, works
from memkit.storage.ledger.entries import entries_by_fingerprint, new_turn
from memkit.storage.ledger.staging import Staging
from memkit.storage.view import View
from memkit.text.fingerprints import key_print
from memkit.text.passages import split
from memkit.writing import images, storing

DEFAULT_SESSION = "default"

_MOST_TRACED = 100
_FIELDS = ("text", "role", "session", "speaker", "at", "key", "images", "files", "metadata")


@dataclass(frozen=True, slots=True)
class Said:
    """A message that has passed the checks and waits for its id."""

    text: str
    role: Role
    session: str
    speaker: str | None
    at: datetime | None
    key: str | None
    images: tuple[Image, ...]
    files: tuple[str, ...]
    metadata: dict[str, Any]
    passages: Sequence[Passage] = ()

    @classmethod
    def checked(
        cls,
        text: object = None,
        role: object = "user",
        session: object = None,
        speaker: object = None,
        at: object = None,
        key: object = None,
        pictures: object = None,
        files: object = None,
        labels: object = None,
    ) -> Self:
        """The message that `record`'s arguments describe."""
        attached = () if pictures is None else images.checked(pictures)
        paths = [] if files is None else checks.items(files, "files")
        return cls(
            checks.text(text, may_be_empty=bool(attached)),
            checks.choice(role, "role", ROLES),
            checks.optional_name(session, "session") or DEFAULT_SESSION,
            checks.optional_name(speaker, "speaker"),
            None if at is None else checks.moment(at, "at"),
            checks.optional_name(key, "key"),
            attached,
            tuple(checks.text(_spelled(path), "A file's path") for path in paths),
            metadata.checked(labels),
        )

    def redacted(self, redact: Callable[[Any], Any]) -> Self:
        """The message with `redact` applied to all but its names."""
        return replace(
            self,
            text=redact(self.text),
            speaker=checks.optional_name(redact(self.speaker) or None, "speaker"),
            images=tuple(replace(one, caption=redact(one.caption)) for one in self.images),
            files=tuple(filter(None, redact(self.files))),
            metadata=metadata.checked(redact(self.metadata)),
        )

    def prepared(self, view: View, at: datetime) -> Self:
        """The message as said `at` a time, with its passages, so that no lock is held for those."""
        said = replace(self, at=at)
        return replace(said, passages=split(_turn(said, 0, view.home, at), view.policy.zone))


def checked_many(messages: object) -> list[Said]:
    """The messages given to `record_many`. An error says which one is wrong."""
    checked = []
    for position, message in enumerate(checks.items(messages, "turns")):
        try:
            if not isinstance(message, Mapping):
                raise InvalidInput(f"it must be a dict, not {type(message).__name__}.")
            if unknown := [name for name in message if name not in _FIELDS]:
                raise InvalidInput(f"unknown field {unknown[0]!r}. Use {', '.join(_FIELDS)}.")
            fields = {"role": "user", **message}
            checked.append(Said.checked(*map(fields.get, _FIELDS)))
        except InvalidInput as error:
            raise InvalidInput(f"turns[{position}]: {error} Nothing was recorded.") from None
    return checked


def record(
    view: View, tx: Tx, messages: Sequence[Said], *, learn: bool, work: int | None = None
) -> list[Turn]:
    """Store the messages whose keys are new, and give a turn for every one, in order."""
    with tracing.span("record", space=view.space, scope=view.home, count=len(messages)) as span:
        turns = _record(view, tx, messages, learn, work)
        if span and (first := turns[:_MOST_TRACED]):
            span.note(session=first[0].session, ids=[str(turn.id) for turn in first])
            span.note_text("texts", lambda: [turn.text for turn in first])
        return turns


def _record(
    view: View, tx: Tx, messages: Sequence[Said], learn: bool, work: int | None
) -> list[Turn]:
    turns, new = _add_new(tx, messages, view.home)
    if learn:
        patience = timedelta(seconds=tx.policy.unanswered_seconds)
        exchanges.enqueue(tx, new, tx.now + patience)
    if work is not None:
        works.answer(tx, work, turns[-1].id, tx.now, view.scope)
    works.count_user_turns(tx, sum(turn.role == "user" for turn in new), view.scope, tx.now)
    return turns


def _add_new(tx: Tx, messages: Sequence[Said], scope: str) -> tuple[list[Turn], list[Turn]]:
    """A turn for every message, and those of them that were not stored before."""
    if len(messages) == 1 and not isinstance(tx, Staging):
        # A chat's message is seldom a repeat, so its key is looked up only if it proves to be.
        alone = _turn(messages[0], tx.last_entry + 1, scope, tx.now)
        if storing.add_if_new(tx, alone, messages[0].passages):
            return [alone], [alone]
    prints = [key_print(said.session, said.key) for said in messages if said.key]
    stored = [entry for entry in entries_by_fingerprint(tx, prints) if isinstance(entry, Turn)]
    by_key = {(turn.session, turn.key): turn for turn in stored}
    turns, new = [], []
    for said in messages:
        turn = by_key.get((said.session, said.key)) if said.key else None
        if turn is None:
            turn = by_key[said.session, said.key] = _turn(said, storing.next_id(tx), scope, tx.now)
            new.append(turn)
        turns.append(turn)
    storing.add(tx, new)
    return turns, new


def _turn(said: Said, id: int, scope: str, now: datetime) -> Turn:
    values = {name: getattr(said, name) for name in _FIELDS if name != "at"}
    return new_turn(values | {"id": id, "scope": scope, "created_at": said.at or now})


def _spelled(path: object) -> object:
    return os.fspath(path) if isinstance(path, os.PathLike) else path
