"""The built-in extractor: from a message's statements to lessons."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import PurePath

from memkit import weights
from memkit.entries import Concept
from memkit.learning.builtin import worth
from memkit.learning.builtin.held import Held, Standing
from memkit.learning.builtin.prose import is_playing
from memkit.learning.builtin.statements import LASTS, Statement, statements
from memkit.learning.lessons import ConceptLesson, Exchange, Known, Lesson, QuoteLesson
from memkit.learning.lookup import Lookup
from memkit.text.endings import stated_end
from memkit.text.judgement import PINS, Clause

_FAINT, _SLIGHT, _SURE, _LIKELY, _CERTAIN = 0.08, 0.33, 0.55, 0.7, 0.8
_PINNED, _ORDERED = 0.27, 0.38
"""Enough for a pin, and for a quote. A missed allergy costs more than a needless line."""
_PLAIN = 0.25
"""Below this worth, a line does not say whose name it is, or what the trouble is."""
_CHOOSINESS = 5
"""The power of a doubt. It is high, so that a plain fact of last spring outweighs vague news."""
_TELLING, _PER_WORD, _TERSE = 0.25, 0.02, 7
"""Below this worth a line is doubtful. Less will do for a brief one, which is mostly a fact."""
_LIGHTEST = 0.05
_OF_ONESELF = re.compile(r"(?:i|im|ive|my)\b", re.IGNORECASE)
_CHAT = ("pleasantry", "feeling", "moment", "world")
_LIFETIMES = {"state": timedelta(days=30), "plan": timedelta(days=90)}
_VITAL_LIFETIME = timedelta(days=280)
"""As long as a pregnancy or a course of treatment."""


class BuiltinExtractor:
    """Keeps a person's standing instructions as quotes, and what else lasts as concepts.

    It reads only the person's message, and keeps only their own words.
    """

    def extract(self, exchange: Exchange, known: Known) -> Sequence[Lesson]:
        """The quotes and concepts in the person's message: usually none."""
        held, lookup = Held(known, exchange), known if isinstance(known, Lookup) else None
        lessons: list[Lesson] = []
        said = statements(exchange.prompt, lookup)
        if said and is_playing(turn.text for turn in exchange.earlier if turn.role == "user"):
            return []
        if _is_to_a_person(exchange):  # "Never give up" is then no order to the assistant
            said = [one for one in said if one.judged.kind != "instruction"]
        for statement in {one.text: one for one in said}.values():
            worthy = worth.of(statement, lookup)
            is_kept = _is_worth_keeping(statement, worthy, exchange.at)
            if not (is_kept or _may_overturn(statement)):
                continue
            standing = held.standing_of(statement)
            if is_kept or standing.replaces:
                lesson = _lesson(statement, worthy, exchange)
                lessons += _set_against(lesson, standing, doubtful=_is_doubtful(statement, worthy))
        return lessons


def _is_to_a_person(exchange: Exchange) -> bool:
    """Whether several people are talking, and no assistant."""
    if exchange.response or any(turn.role != "user" for turn in exchange.earlier):
        return False
    return (
        len({exchange.speaker, *(turn.speaker for turn in exchange.earlier)} - {None, "user"}) > 1
    )


def _is_worth_keeping(statement: Statement, worthy: float, at: datetime | None) -> bool:
    """Whether it is a pin or a wish, or lasts and says something by itself."""
    judged = statement.judged
    if _pinned_as(judged, worthy) or _is_an_order(judged):
        return True
    if judged.lasts < LASTS and judged.chance(*_CHAT) > judged.chance("preference", "request"):
        return False
    if statement.is_brief and min(map(judged.chance, ("preference", "request"))) > _FAINT:
        return True  # a preference that is told inside a request shows only faintly
    # At length, what seems an order is as a rule the task at hand.
    wished = judged.chance("preference") + statement.is_brief * judged.chance("instruction")
    if wished > (_SLIGHT if statement.is_brief else _SURE):
        return True
    has_an_end = at and judged.kind == "state" and stated_end(statement.text, at, passing=True)
    if judged.is_vital or has_an_end or worthy > _LIKELY:
        return judged.stands_alone > _SLIGHT
    return judged.stands_alone * judged.lasts > LASTS


def _may_overturn(statement: Statement) -> bool:
    """Whether a remark that is not kept for itself could make something untrue. Chat cannot."""
    judged = statement.judged
    return statement.is_brief and judged.lasts + judged.chance("request", "question") > LASTS


def _pinned_as(judged: Clause, worthy: float) -> str | None:
    """Its topic, if it states one of the things that never fade."""
    is_pinned = judged.kept_as(*PINS) * judged.lasts > _PINNED and worthy > _PLAIN
    return max(PINS, key=judged.kept_as) if is_pinned else None


def _is_an_order(judged: Clause) -> bool:
    """A quote has no weight to say that it is doubtful, so it must be clear by itself."""
    return judged.kept_as("order") * judged.stands_alone > max(_ORDERED, judged.kept_as(*PINS))


def _lesson(statement: Statement, worthy: float, exchange: Exchange) -> Lesson:
    judged, pinned_as = statement.judged, _pinned_as(statement.judged, worthy)
    is_vital = pinned_as == "health" or judged.is_vital
    expires = _end(statement, is_vital, exchange.at)
    if _is_an_order(judged) and not _is_to_a_person(exchange):
        context = _context(exchange)
        return QuoteLesson(said=statement.text, context=context, expires=expires, pinned=is_vital)
    # Health is handled with special care, so it is no topic to guess at.
    topic = None if judged.topic == "health" and judged.on("health") < LASTS else judged.topic
    # A project's fact names no speaker, so among several people "I" would be anybody.
    is_ones_own = _is_to_a_person(exchange) and _OF_ONESELF.match(statement.text)
    return ConceptLesson(
        text=statement.text,
        kind="project" if judged.kind == "project" and not is_ones_own else "user",
        topic=pinned_as or topic,
        pinned=bool(pinned_as),
        expires=expires,
        weight=_weight(judged, worthy),
    )


def _weight(judged: Clause, worthy: float) -> float:
    """What matters starts heavier. What is vague, trivial or passing starts lighter."""
    if _pinned_as(judged, worthy):
        return round(1 + worthy, 2)
    weight = 1.8 * worthy**_CHOOSINESS * judged.stands_alone**3
    weight *= 1 - 0.5 * judged.chance("plan", "state", "withdrawal")
    return round(max(weight, _LIGHTEST), 2)


def _is_doubtful(statement: Statement, worthy: float) -> bool:
    """Whether it is too likely to be chatter to introduce anybody."""
    if statement.vector is None or not statement.is_english:
        return False  # only the default embedder's vectors tell that well enough
    judged, words = statement.judged, len(statement.text.split())
    is_plain = words <= _TERSE and judged.lasts * judged.stands_alone > _CERTAIN
    is_a_rule = statement.is_brief and judged.kept_as("order") > _SLIGHT
    if is_plain or is_a_rule or _pinned_as(judged, worthy):
        return False
    return worthy * judged.stands_alone < min(_TELLING, _PER_WORD * words)


def _set_against(lesson: Lesson, standing: Standing, *, doubtful: bool) -> Iterator[Lesson]:
    """The lesson, once for each entry that it retires. A repeat says the held words again."""
    if isinstance(lesson, ConceptLesson) and doubtful and not standing.replaces:
        lesson = replace(lesson, weight=weights.DOUBTFUL)
    if isinstance(lesson, ConceptLesson) and isinstance(old := standing.repeats, Concept):
        lesson = replace(lesson, kind=old.kind, text=old.text)
    lesson = replace(lesson, may_replace=tuple(old.id for old in standing.may_replace))
    yield from [replace(lesson, replaces=old.id) for old in standing.replaces] or [lesson]


def _end(statement: Statement, is_vital: bool, at: datetime | None) -> datetime | timedelta | None:
    judged = statement.judged
    lifetime = _LIFETIMES.get(judged.kind)
    stated = stated_end(statement.text, at, passing=bool(lifetime)) if at else None
    return stated or (_VITAL_LIFETIME if lifetime and is_vital else lifetime)


def _context(exchange: Exchange) -> str | None:
    if exchange.files:
        return f"while working on {PurePath(exchange.files[0]).name}"
    return f"while talking about {exchange.topic}" if exchange.topic else None
