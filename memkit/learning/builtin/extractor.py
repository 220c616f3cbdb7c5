"""The built-in extractor: from a message's sentences to lessons."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from pathlib import PurePath

from memkit.entries import Concept
from memkit.learning.builtin.clauses import Clause, clauses_of, plain
from memkit.learning.builtin.facts import Fact, denied, fact_in
from memkit.learning.builtin.instructions import is_for_once, is_standing, is_standing_after
from memkit.learning.builtin.prose import Words, own_sentences
from memkit.learning.lessons import ConceptLesson, Exchange, Known, Lesson, QuoteLesson
from memkit.sameness import gist

_LONGEST_QUOTE = 400
_POLITE_QUESTIONS = ("can you", "could you", "would you please", "will you please")


class BuiltinExtractor:
    """Keeps a person's standing instructions as quotes, and their lasting facts as concepts.

    It reads only the person's message, keeps only their own words, and knows only English.
    """

    def extract(self, exchange: Exchange, known: Known) -> Sequence[Lesson]:
        """The quotes and concepts in the person's message: usually none."""
        quotes: list[QuoteLesson] = []
        concepts: list[ConceptLesson] = []
        for sentence in own_sentences(exchange.prompt):
            clauses = clauses_of(sentence)
            concepts += _concepts(sentence, clauses, exchange, known)
            if said := _instruction(sentence, clauses):
                quotes.append(QuoteLesson(said=said, context=_context(exchange)))
        return list(dict.fromkeys([*_one_per_slot(concepts), *quotes]))


def _concepts(
    sentence: Words, clauses: Sequence[Clause], exchange: Exchange, known: Known
) -> Iterator[ConceptLesson]:
    """One concept per clause, so that a move does not retire the allergy said in one breath."""
    for clause in clauses:
        if clause.mood == "condition":
            return
        if clause.mood != "stated" or _instructs(clause):
            continue
        text = sentence[clause.start : clause.end].typed.rstrip("?:,")
        lesson = ConceptLesson(text=text)
        if fact := fact_in(clause.plain):
            yield replace(lesson, topic=fact.topic, pinned=fact.pinned, slot=fact.slot)
        elif (untrue := denied(clause.plain)) and (old := _holder(untrue, exchange, known)):
            yield replace(lesson, topic=old.topic, replaces=old.id)


def _holder(statement: str, exchange: Exchange, known: Known) -> Concept | None:
    """This speaker's concept that makes `statement`, if that is a lasting fact."""
    fact = fact_in(statement)
    if fact is None:
        return None
    byline = f"{exchange.speaker}: " if exchange.speaker else ""
    for entry in known.nearest():
        if isinstance(entry, Concept) and _states(entry.text.removeprefix(byline), statement, fact):
            return entry
    return None


def _states(text: str, statement: str, fact: Fact) -> bool:
    held = fact_in(plain(text[:_LONGEST_QUOTE]))
    if held and held.topic == fact.topic and held.value and fact.value:
        return gist(held.value) == gist(fact.value)
    return gist(text) == gist(statement)


def _one_per_slot(concepts: Sequence[ConceptLesson]) -> list[ConceptLesson]:
    """The last word on each slot, except that a second name is what they like to be called."""
    kept: dict[object, ConceptLesson] = {}
    for concept in concepts:
        if concept.slot == "name" and kept.get("name", concept) != concept:
            kept["nickname"] = replace(concept, slot="nickname")
        else:
            kept[concept.slot or concept] = concept
    return list(kept.values())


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
