"""The built-in extractor: from a message's sentences to lessons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import PurePath

from memkit.learning.builtin.clauses import Clause, clauses_of
from memkit.learning.builtin.facts import Fact, fact_in
from memkit.learning.builtin.held import Held
from memkit.learning.builtin.instructions import is_for_once, is_standing, is_standing_after
from memkit.learning.builtin.prose import Words, own_sentences
from memkit.learning.lessons import ConceptLesson, Exchange, Known, Lesson, QuoteLesson

_LONGEST_QUOTE = 400
_POLITE_QUESTIONS = ("can you", "could you", "would you please", "will you please")


@dataclass(frozen=True, slots=True)
class _Stated:
    """A clause as typed and in plain wording, and the lasting fact that it states, if any."""

    typed: str
    plain: str
    fact: Fact | None


class BuiltinExtractor:
    """Keeps a person's standing instructions as quotes, and their lasting facts as concepts.

    It reads only the person's message, keeps only their own words, and knows only English.
    """

    def extract(self, exchange: Exchange, known: Known) -> Sequence[Lesson]:
        """The quotes and concepts in the person's message: usually none."""
        quotes: list[QuoteLesson] = []
        stated: list[_Stated] = []
        for sentence in own_sentences(exchange.prompt):
            clauses = clauses_of(sentence)
            stated += _statements(sentence, clauses)
            if said := _instruction(sentence, clauses):
                quotes.append(QuoteLesson(said=said, context=_context(exchange)))
        concepts = _set_against(Held(known, exchange.speaker), _one_per_slot(stated))
        return [*concepts, *dict.fromkeys(quotes)]


def _statements(sentence: Words, clauses: Sequence[Clause]) -> Iterator[_Stated]:
    """One per clause, so that a move does not retire the allergy said in one breath."""
    for clause in clauses:
        if clause.mood == "condition":
            return
        if clause.mood == "stated" and not _instructs(clause):
            typed = sentence[clause.start : clause.end].typed.rstrip("?:,")
            yield _Stated(typed, clause.plain, fact_in(clause.plain))


def _one_per_slot(stated: Sequence[_Stated]) -> list[_Stated]:
    """The last word on each slot, except that a second name is what they like to be called."""
    kept: dict[object, _Stated] = {}
    for one in stated:
        slot = one.fact and one.fact.slot
        if one.fact and slot == "name" and kept.get("name", one) != one:
            kept["nickname"] = replace(one, fact=replace(one.fact, slot="nickname"))
        else:
            kept[slot or one] = one
    return list(kept.values())


def _set_against(held: Held, stated: Sequence[_Stated]) -> Iterator[ConceptLesson]:
    """Each fact, and each denial of a held one, with the concept that it makes untrue."""
    for one in stated:
        old = held.take_outdated_by(one.plain, one.fact)
        lesson = ConceptLesson(text=one.typed, replaces=old.id if old else None)
        if fact := one.fact:
            yield replace(lesson, topic=fact.topic, pinned=fact.pinned, slot=fact.slot)
        elif old:
            yield replace(lesson, topic=old.topic)


def _instruction(sentence: Words, clauses: Sequence[Clause]) -> str | None:
    """The sentence if it holds a standing instruction, less any question or fact beside it."""
    for before, clause in zip([None, *clauses], clauses, strict=False):
        if clause.mood == "supposed" or (before and is_for_once(before.plain)):
            return None
        condition = before if before and before.mood == "condition" else None
        if _instructs(clause) or (condition and is_standing_after(condition.plain, clause.plain)):
            apart = [other for other in clauses if other != clause and _stands_apart(other)]
            start = (condition or clause).start if apart else 0
            stop = min((other.start for other in apart if other.start > clause.start), default=inf)
            said = sentence[start : max(c.end for c in clauses if c.start < stop)].typed
            said = said.rstrip("?") if clause.mood == "stated" else said
            return said if len(said) <= _LONGEST_QUOTE and not said.endswith(":") else None
    return None


def _instructs(clause: Clause) -> bool:
    """Whether a clause is an instruction. "Could you always…?" is one, though it asks."""
    question = clause.mood == "asked" and not clause.plain.lower().startswith(_POLITE_QUESTIONS)
    if question or not is_standing(clause.plain):
        return False
    # "Call me Bo from now on" is a name first, but "I like short answers" is no mere interest.
    fact = fact_in(clause.plain)
    return fact is None or fact.topic == "interests"


def _stands_apart(clause: Clause) -> bool:
    asks = clause.mood in ("asked", "requested")
    return not _instructs(clause) and (asks or bool(fact_in(clause.plain)))


def _context(exchange: Exchange) -> str | None:
    if exchange.files:
        return f"while working on {PurePath(exchange.files[0]).name}"
    return f"while talking about {exchange.topic}" if exchange.topic else None
