"""What the session that a message belongs to adds to the search for it."""

from dataclasses import dataclass

import numpy as np

from memkit.arrays import Ints, Mask, true_in
from memkit.recall.ranking import question
from memkit.recall.ranking.catalog import Catalog, code
from memkit.recall.request import Request
from memkit.storage.ledger import Ledger, SpaceState
from memkit.storage.ledger.entries import entries_by_id
from memkit.text import smalltalk
from memkit.text.digests import text_number

_LOOK_BACK = 3


@dataclass(frozen=True, slots=True, eq=False)
class LeadUp:
    """The messages that a follow-up leans on, oldest first.

    `rows` are theirs, and the message's own if it has been recorded. All are part of the query,
    so none can be its answer.
    """

    texts: list[str]
    rows: Ints


def lead_up(
    ledger: Ledger,
    state: SpaceState,
    catalog: Catalog,
    allowed: Mask,
    request: Request,
) -> LeadUp:
    """For a bare follow-up, the person's last messages, back to one that stands by itself."""
    if request.session is None:
        return LeadUp([], np.zeros(0, np.int64))
    facts = catalog.facts
    rows = true_in((facts.session == code(request.session)) & allowed)
    rows = rows[~facts.assistant[rows]]
    is_part = facts.digest[rows] == text_number(request.query)
    texts = []
    if question.is_follow_up(request.query):
        others = rows[~is_part & (facts.ordinal[rows] == 0)]
        ids = facts.entry[others[::-1][:_LOOK_BACK]].tolist()
        with ledger.reading(state.id) as tx:
            turns = entries_by_id(tx, ids)
        for turn in (turns[id] for id in ids if id in turns):
            if not smalltalk.is_pleasantry(turn.text):
                texts.append(turn.text)
                is_part |= facts.entry[rows] == turn.id
                if not question.is_follow_up(turn.text):
                    break
    return LeadUp(texts[::-1], rows[is_part])
