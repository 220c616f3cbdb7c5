"""Noticing that the person edited a message, and taking back what they abandoned."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from memkit.chat import recording
from memkit.chat.messages import Message
from memkit.chat.question import Asking
from memkit.entries import Turn
from memkit.storage.filter import Filter
from memkit.storage.ledger import SpaceState, Tx, shown
from memkit.storage.ledger.entries import page
from memkit.storage.ledger.shown import Sent
from memkit.storage.view import View
from memkit.text.digests import short_name
from memkit.writing.forgetting import retract


def marked(sent: Sent, message: Message, asking: Asking | None) -> Sent:
    """`sent` with what will tell a later message that it is an edit of this one."""
    # The request's own copy has no id, and another middleware may have added to its text.
    message = asking.messages[-1] if asking and asking.messages else message
    sent = replace(sent, said=message.number, message=message.id and short_name(message.id))
    return replace(sent, follows=asking.follows, after=asking.after) if asking else sent


def related(
    view: View,
    connection: Connection,
    session: str,
    asking: Asking | None,
    places: Sequence[str] = (),
    blocks: Sequence[str] = (),
) -> tuple[SpaceState | None, list[Sent]]:
    """`shown.related`, with the rows of the messages that `asking` may be an edit of."""
    asking, generation = asking or Asking(()), view.store.serving.encoder.generation
    said = {id: message.number for id, message in asking.by_id.items()}
    places = [*places, asking.last_exchange[0]]
    wanted = shown.Related(places, blocks, said, asking.follows, asking.after)
    return shown.related(connection, view.space, generation, session, wanted)


def abandoned(kept: Sequence[Sent], asking: Asking) -> list[Sent]:
    """Those of `kept` whose message now has other words, or has another message in its place."""
    now, history = asking.by_id, [*(asking.earlier or ()), *asking.messages]
    # A window that slides can read the same twice, so a history counts only if it is whole.
    before, history_then = asking.last_exchange
    is_whole = any(sent.place == before and sent.follows == history_then for sent in kept)

    def is_abandoned(sent: Sent) -> bool:
        if sent.message in now:
            return sent.said != now[sent.message].number
        same_turn = asking.after is not None and sent.after == asking.after
        same_history = is_whole and sent.follows == asking.follows
        return (same_turn or same_history) and all(one.number != sent.said for one in history)

    return [sent for sent in kept if sent.turn_id != shown.NO_TURN and is_abandoned(sent)]


def rewritten(gone: Sequence[Sent], asking: Asking) -> list[Message]:
    """The new words of the messages that were edited where they stand, further up the history."""
    ids = {sent.message for sent in gone}
    return [one for one in asking.earlier or () if one.id and short_name(one.id) in ids]


def take_back(view: View, tx: Tx, session: str, gone: Sequence[Sent], asking: Asking) -> None:
    """Retract the abandoned turns, and what came after them and is no longer in the history."""
    first = min(sent.turn_id for sent in gone)
    later = page(tx, Filter(scope=view.scope, session=session), after=first - 1)
    history = [*(asking.earlier or ()), *asking.messages]
    present = {recording.as_stored(view, message.text).strip() for message in history}
    present |= {message.text.strip() for message in history}
    # Only a message that is edited where it stands keeps its answer.
    left, is_left, keeps_answers = [], False, bool(rewritten(gone, asking))
    for turn in (one for one in later if isinstance(one, Turn)):
        is_absent = turn.text.strip() not in present
        is_left = is_absent if turn.role == "user" else is_left
        # Tools' results are not in the history that is given here, so they go with their question.
        if is_left if turn.role == "tool" else is_absent or (is_left and not keeps_answers):
            left.append(turn)
    retract(tx, left)
    shown.unlink(tx, session, [*(sent.turn_id for sent in gone), *(turn.id for turn in left)])


def placeholder(turn: Turn, message: Message, at: datetime) -> Sent:
    """A row for a message that ended no request, so that another edit of it is noticed too."""
    return marked(Sent(place=recording.key_of(turn), at=at, turn_id=turn.id), message, None)
