"""Putting an extractor's lessons into the ledger."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from numbers import Real

from memkit import checks
from memkit.entries import GLOBAL, Concept, Quote, Turn
from memkit.errors import InvalidInput, NotFound
from memkit.learning.lessons import ConceptLesson, Lesson, QuoteLesson
from memkit.storage.ledger import Tx
from memkit.storage.ledger.concepts import link, links, replaced_since, unlearned_among
from memkit.storage.ledger.entries import entries_by_id
from memkit.storage.view import View
from memkit.text import verbatim
from memkit.text.duplicates import gist, says_much_the_same
from memkit.writing import concepts, quotes, replacing

logger = logging.getLogger("memkit")


def redacted(view: View, lesson: Lesson) -> Lesson:
    """The lesson as it may be stored. A quote's words are cut from a turn that was redacted."""
    if isinstance(lesson, QuoteLesson):
        return replace(lesson, context=view.redact(lesson.context))
    text, title, topic, slot = view.redact((lesson.text, lesson.title, lesson.topic, lesson.slot))
    return replace(lesson, text=text, title=title, topic=topic, slot=slot)


def apply(view: View, tx: Tx, source: Turn, lessons: Sequence[Lesson]) -> list[Concept | Quote]:
    """Keep each sound lesson as learned from `source`. An unsound one changes nothing."""
    if unlearned_among(tx, [source.id]):
        return []
    taught = entries_by_id(tx, [id for id, _ in links(tx, to=[source.id])]).values()
    known = [one for one in taught if isinstance(one, Concept | Quote)]
    known += filter(view.reads, replaced_since(tx, source))
    kept = []
    for lesson in lessons:
        try:
            kept.append(_keep(view, tx, source, lesson, _counterpart(lesson, known)))
        except (InvalidInput, NotFound) as error:
            logger.info("A lesson from turn #%d was dropped: %s", source.id, error)
    return kept


def _counterpart(lesson: Lesson, known: Sequence[Concept | Quote]) -> Concept | Quote | None:
    """The entry that the lesson is already, perhaps in other words or cut another way."""
    if isinstance(lesson, ConceptLesson) and lesson.rewrites is not None:
        return None
    text = checks.text(lesson.said if isinstance(lesson, QuoteLesson) else lesson.text)
    rivals = (lesson.replaces, *checks.items(lesson.may_replace, "may_replace"))
    alike = (one for one in known if one.id not in rivals and says_much_the_same(one.text, text))
    return max(alike, key=lambda one: gist(one.text) == gist(text), default=None)


def _keep(
    view: View, tx: Tx, source: Turn, lesson: Lesson, held: Concept | Quote | None
) -> Concept | Quote:
    if held and held.replaced_at:
        link(tx, held.id, source.id)
        return held
    at = min(source.created_at, tx.now)
    old = replacing.named(view, tx, lesson.replaces)
    # When turns are read again, it is for the later one to say that it changes what is held.
    if held and old and replacing.last_said(tx, old) > replacing.last_said(tx, held):
        old = None
    ids = checks.items(lesson.may_replace, "may_replace")
    doubted = entries_by_id(tx, [checks.count(id, "may_replace", most=checks.MAX_ID) for id in ids])
    # What will pass only interrupts what lasts, which is true again afterwards.
    if old and lesson.expires and not old.expires_at:
        doubted[old.id], old = old, None
    kept: Concept | Quote
    if isinstance(held, Concept) and isinstance(lesson, ConceptLesson):
        same = replace(lesson, text=held.text, title=held.title, kind=held.kind)
        kept = _keep_concept(view, tx, source, same, old, at)
    elif held:
        kept = replacing.current_of_either(view, tx, held.id, "learned again")
        replacing.settle(tx, kept, [old] if old else [], as_said=True)
    elif isinstance(lesson, QuoteLesson):
        kept = _keep_quote(view, tx, source, lesson, old, at)
    else:
        kept = _keep_concept(view, tx, source, lesson, old, at)
    for other in doubted.values():
        if view.reads(other) and other.id != source.id:
            replacing.link(tx, kept, other)
    return kept


def _keep_quote(
    view: View, tx: Tx, source: Turn, lesson: QuoteLesson, old: Concept | Quote | None, at: datetime
) -> Quote:
    is_theirs = source.role == "user" and isinstance(lesson.said, str)
    said = verbatim.find(lesson.said, source.text) if is_theirs else None
    if said is None:
        raise InvalidInput("the person did not say it.")
    by = (speaker := speaker_of(source)) and f"said by {speaker}"
    return quotes.keep(
        view,
        tx,
        said,
        context=", ".join(str(part) for part in (by, lesson.context) if part),
        about=None if source.scope == GLOBAL else source.scope,
        pinned=lesson.pinned or checks.NOT_GIVEN,
        replaces=old and old.id,
        source=source.id,
        expires=lesson.expires,
        said_at=at,
    )


def _keep_concept(
    view: View,
    tx: Tx,
    source: Turn,
    lesson: ConceptLesson,
    old: Concept | Quote | None,
    at: datetime,
) -> Concept:
    if not (isinstance(lesson.weight, Real) and lesson.weight > 0):
        raise InvalidInput("its weight must be a number above 0.")
    text, speaker = lesson.text, speaker_of(source)
    kind = old.kind if isinstance(old, Concept) and lesson.kind == "user" else lesson.kind
    # Where several people speak in one space, "I live in Oslo" must say who.
    if speaker and kind == "user" and not _names(checks.text(text), speaker):
        text = f"{speaker}: {text}"
    return concepts.learn(
        view,
        tx,
        text,
        title=lesson.title,
        kind=kind,
        topic=lesson.topic,
        scope=GLOBAL if kind == "user" else None,
        id=lesson.rewrites,
        pinned=lesson.pinned or checks.NOT_GIVEN,
        replaces=old and old.id,
        source=source.id,
        expires=lesson.expires,
        slot=lesson.slot and f"{lesson.slot}/{speaker or ''}",
        said_at=at,
        importance=float(lesson.weight),
    )


def speaker_of(turn: Turn) -> str | None:
    """The person's name, if the turn is theirs and has one. Exports often call them "user"."""
    is_named = turn.role == "user" and (turn.speaker or "user").casefold() != "user"
    return turn.speaker if is_named else None


def _names(text: str, speaker: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(speaker)}(?!\w)", text) is not None
