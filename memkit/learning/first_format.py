"""Which turns of a first-format store may tell of something that was forgotten.

That format kept no note of it. But ids are never reused, so a gap shows that something went. What
a tool or a model saved came from the person's last turn before the gap. And what the rules of that
time would have kept, and is not there, was forgotten. In doubt, a turn teaches nothing again.
"""

import re
from collections.abc import Iterator, Sequence

from memkit.entries import Turn
from memkit.storage.ledger import Tx, concepts
from memkit.storage.ledger.entries import entries_by_id
from memkit.storage.ledger.spaces import batches
from memkit.storage.view import View
from memkit.text.duplicates import holds_most_of

_CLAUSE_END = re.compile(
    r"[.!?;:,\n]+(?:\s|$)| (?:and|but|so) (?=(?:i|we|my|our)\b)", re.IGNORECASE
)
_JOB = r"""\w+(?:[eo]r|ist|ian|ant|ent|ive)|nurse|chef|clerk|coach|c[eft]o|dev|gp|vet|pilot|intern
    |analyst|architect|mechanic|paramedic|midwife|surgeon|attorney|barista|mom|mum|dad|widow"""
_HEALTH = r"""allerg|intoleran|diabet|asthma|epilep|autis|dyslex|c[oe]+liac|pregnan|diagnosed|deaf
    |blind|disease|disorder|syndrome|chronic|\w+itis|\w+osis|\w+emia|adhd|ptsd|ocd|ibs|hiv|cancer
    |depress|migraine|eczema|insomnia|blood|cholesterol|insulin|medication|wheelchair|inhaler
    |epi-?pen|hearing|pacemaker|bipolar|condition|\w{2,}(?:farin|formin|statin|olol|pril|ine|pam)\b"""
_KEPT_THEN = re.compile(
    rf"""\b(?:i|we)(?:'?m|'?ve|'?re|'d)?\b(?:\ [\w']+){{0,2}}?\ (?:
        lived?|living|reside|based|moved|relocated|from|grew|born|work(?:ed|ing)?|employed|joined
        |teach|retired|married|engaged|divorced|love|like|enjoy|hate|dislike|stand|prefer|rather|eat
        |drink|avoid|own|run|adopted|go\ by|left|quit|an?\ (?:\S+\ ){{0,4}}(?:{_JOB}|fan|job)
        |speak\ (?:fluent\ )?(?:\w+(?:ish|ese|ian|ch|an|ic)|mandarin|hindi|greek|hebrew)
    )\b
    |\b(?:i|we|my|our)(?:'?m|'?ve)?\b(?!.*(?:stopped|quit|longer)\ tak).{{0,40}}
        \b(?:{_HEALTH}|veg(?:an|etarian|gie)|pesc[ae]tarian|keto
        |halal|kosher|\w+-free|diet|years\ old|can(?:'t|not)\ have
        |(?:sons?|daughters?|kids?|child\w*|family|dogs?|cats?|pup\w*|kitt\w+|pets?)\b)
    |\bi(?:'?m|\ am)\ (?:(?-i:[A-Z])|\d|\w+$)
    |\b(?:my|our)\ (?:\w+\ ){{0,2}}(?:name|fav\w*|prefer\w+|birthday|address|home\w*|pronouns
        |time\ ?zone|job|employer|language|wife|husband|partner|\w+friend|mo(?:m|ther)|mum|dad
        |father|sister|brother|parents|grand\w+|aunt|uncle|cousin|niece|nephew)\b
    |\b(?:calls?\ me|always|never|from\ now\ on|going\ forward|by\ default|whenever|when\ i\ ask
        |every\ time|in\ (?:the\ )?future|answers|responses|replies|emojis?|metric|bullet)\b
    |^(?:please\ )?(?:don't|do\ not|stop|avoid|only|no\ more|as\ an?|if\ you)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def mark_what_was_forgotten(view: View) -> None:
    """Settle, once, which of the space's first-format turns are barred from teaching."""
    with view.reading() as tx:
        unknown = concepts.unmarked_turns(tx)
        gaps = list(_gaps(concepts.roles(tx), tx.last_entry)) if unknown else []
    for batch in batches(unknown):
        with view.writing() as tx:
            turns = entries_by_id(tx, batch).values() if gaps else ()
            doubted = [
                turn.id
                for turn in turns
                if isinstance(turn, Turn) and (turn.id in gaps or _lacks_a_lesson(tx, turn))
            ]
            concepts.unlearn(tx, doubted)
            concepts.mark_turns(tx, batch)


def _gaps(roles: Sequence[tuple[int, str | None]], last_id: int) -> Iterator[int | None]:
    """For each gap in the ids, the person's last turn before it, unless that is what went."""
    previous, asked, is_answered = 0, None, True
    for id, role in [*roles, (last_id + 1, None)]:
        if id > previous + 1:
            asked = None if role == "assistant" and is_answered else asked
            yield asked
        previous, asked = id, id if role == "user" else asked
        is_answered = is_answered if role is None else role != "user"


def _lacks_a_lesson(tx: Tx, turn: Turn) -> bool:
    taught = entries_by_id(tx, [id for id, _ in concepts.links(tx, to=[turn.id])])
    kept = " ".join(one.text for one in taught.values())
    clauses = (one.strip() for one in _CLAUSE_END.split(turn.text.replace("\u2019", "'")))
    return any(_KEPT_THEN.search(one) and not holds_most_of(kept, one) for one in clauses)
