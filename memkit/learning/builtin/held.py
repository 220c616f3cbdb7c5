"""Setting a new statement against what is held: what it repeats, and what it makes untrue."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from memkit.arrays import Floats
from memkit.entries import Concept, Quote
from memkit.learning.builtin import relations
from memkit.learning.builtin.relations import Relation
from memkit.learning.builtin.statements import LASTS, Statement, parts
from memkit.learning.lessons import Exchange, Known
from memkit.learning.lookup import Lookup
from memkit.text import judgement, terms
from memkit.text.network import Words, vocabulary

_TOLD, _UNTOLD, _ORDERED, _RENAMED = 0.45, 0.6, 0.5, 0.2
"""The networks train mostly on near misses, so their chances of a change run low."""
_BY_WORDS_ALONE = 0.9
"""Without vectors, kindred matters are easily taken for one: where somebody works, and when."""
_ASKED, _BRIEF, _PER_WORD = 0.3, 12, 0.02
_PERHAPS = 0.3
"""So far short of what it takes to retire, the two are linked."""
_LEAST, _SURE, _CERTAIN = 0.12, 0.8, 0.9
_NEAR, _MOST_COMPARED = 0.2, 3
_PLACED = re.compile(
    r"(?i:(?:(?:i|we)(?:['’](?:ve|m|re)| have| am| are)? |(?:the )?user (?:has )?)?"
    r"(?:(?:just|recently|finally|now|currently) )*"
    r"(?:(?P<home>(?:lives?|living|based) in|(?:moved|relocated) (?:house |back )?to)"
    r"|works? (?:at|for)))"
    r"(?! (?:Room|Building|Floor|Hall|Office|Level|Block)\b)(?P<name>(?: [A-Z][\w'-]+)+)"
    r"(?: (?:now|recently|yesterday|(?:last|this) \w+|\w+ (?:day|week|month)s? ago))?[.!]?"
)
_THIS_ONCE = re.compile(
    r"\b(?:this (?:time|once)|for (?:now|a (?:bit|minute|moment|second|while))"
    r"|(?:in|for|on) this (?!repo|project|code ?base|team|account|app)\w+"
    r"|for my (?:boss|client|colleague|friend|guest)s?)\b",
    re.IGNORECASE,
)
_FOR_GOOD = re.compile(
    r"\b(?:from now on|any ?more|altogether|for good|in (?:the )?future|permanently)\b",
    re.IGNORECASE,
)
_UNDECIDED = re.compile(
    r"(?:i|we)(?:['’]?m|['’]re| am| are)? (?:may|might|considering|thinking|tempted)\b",
    re.IGNORECASE,
)
_NEXT_ITEM = re.compile(r" and |, (?!\d|(?:for|at|in|with|since|because|every|once|twice)\b)")
_TAKEN = re.compile(
    r"\b(?:tak(?:e|es|ing)|us(?:e|es|ing)|on|dose|prescribed|\d* ?mg)\b", re.IGNORECASE
)
"""A health fact with such a word is about a medicine or an aid, and not a condition."""
_TREATED = re.compile(r"\b(?:tak(?:e|ing)|us(?:e|ing)|med|pill|tablet|treat)", re.IGNORECASE)
_NEVER, _DEFINITE, _BY_ITSELF = math.inf, 0.85, 0.95
_ROOT = 6
"""So many letters make "allergic" and "allergy" one word."""
_EVERYDAY = 400
"""So many of the commonest words name no drug."""


@dataclass(slots=True)
class Standing:
    """How a statement stands to the held entries. Each list has the likeliest first."""

    repeats: Concept | Quote | None = None
    replaces: list[Concept | Quote] = field(default_factory=list)
    may_replace: list[Concept | Quote] = field(default_factory=list)


class Held:
    """One speaker's concepts and quotes. They are looked up only if a statement needs it."""

    def __init__(self, known: Known, exchange: Exchange) -> None:
        self._known, self._speaker, self._earlier = known, exchange.speaker, exchange.earlier
        self._retired: set[int] = set()

    def standing_of(self, new: Statement) -> Standing:
        """Compare `new` with the entries nearest to it. None is retired twice."""
        standing, words = Standing(), vocabulary().read(new.text)
        related = [(self._relation(new, words, *one), one[0]) for one in self._candidates(new)]
        for relation, old in sorted(related, key=lambda one: -one[0].outdates):
            if relation.same > _SURE and _adds_nothing(new.text, old.text):
                return Standing(repeats=old)
            if relation.outdates < _LEAST:
                continue
            wording = self._wording(old)
            is_just_said = any(wording in turn.text for turn in self._earlier)
            surely = _surely(new, wording, is_order=old.type == "quote", is_just_said=is_just_said)
            # One remark seldom overturns two.
            least = max(surely, _SURE) if standing.replaces else surely
            if relation.outdates > least and self._can_retire(old, new, relation):
                standing.replaces.append(old)
            elif relation.outdates > surely - _PERHAPS and _is_worth_a_line(new, wording):
                standing.may_replace.append(old)
        self._retired |= {old.id for old in standing.replaces}
        return standing

    def _candidates(self, new: Statement) -> Sequence[tuple[Concept | Quote, Floats | None]]:
        known = self._known
        if isinstance(known, Lookup) and new.vector is not None:
            # "I upgraded to Gold" is far from "I'm on the Starter plan", and yet replaces it.
            least = -1 if new.judged.tells_of_change else _NEAR
            near = [one for one in known.around(new.vector) if one[1] @ new.vector > least]
            return [one for one in near if self._is_theirs(one[0])][:_MOST_COMPARED]
        # "Call me Bo" shares no word with "My name is Robert", but it shares a topic.
        on_topic = known.on(new.judged.topic) if isinstance(known, Lookup) else ()
        found = {entry.id: entry for entry in (*self._nearest, *on_topic)}
        return [(entry, None) for entry in found.values() if self._is_theirs(entry)]

    @cached_property
    def _nearest(self) -> list[Concept | Quote]:
        return list(self._known.nearest())

    def _is_theirs(self, entry: Concept | Quote) -> bool:
        if entry.id in self._retired:
            return False
        if not self._speaker or (isinstance(entry, Concept) and entry.kind != "user"):
            return True
        name = re.escape(self._speaker)
        if isinstance(entry, Quote):
            return bool(re.match(rf"said by {name}(?:,|$)", entry.context or ""))
        return bool(re.match(rf"{name}: |[^:]*(?<!\w){name}(?!\w)[^:]*$", entry.text))

    def _wording(self, entry: Concept | Quote) -> str:
        return entry.text.removeprefix(f"{self._speaker}: ")

    def _relation(
        self, new: Statement, words: Words, old: Concept | Quote, vector: Floats | None
    ) -> Relation:
        if new.judged.topic in ("home", "work") and _renames(self._wording(old), new.text):
            return Relation(same=0, more=0, change=1, withdrawal=0, other=0)
        if vector is None or new.vector is None:
            return relations.of(vocabulary().read(self._wording(old)), words)
        if not new.is_english:
            return relations.by_meaning(vector, new.vector)
        return relations.of(vocabulary().read(self._wording(old)), words, (vector, new.vector))

    def _can_retire(self, old: Concept | Quote, new: Statement, relation: Relation) -> bool:
        """Not what says other things too, nor a health fact unless this very one is over."""
        wording = self._wording(old)
        reading = judgement.read(wording)
        stated = [one for one in parts(wording, reading) if one.lasts > LASTS]
        if len(stated) > 1 or len(wording) > 2 * len(new.text) + 200:
            return False
        judged = reading.whole
        is_health = isinstance(old, Concept) and old.topic in ("health", "safety")
        is_vital = old.pinned and (is_health or judged.is_vital)
        may_list = ": " in wording or (" and " in wording and not _for_length(wording))
        if (is_vital or may_list) and _names_a_part(wording, new.text):
            return False
        if may_list and not judged.is_wish and _tells_a_second_fact(wording):
            return False
        if not is_vital or judged.kind == "withdrawal":
            return True
        return _is_over(wording, new, relation, passes=bool(old.expires_at))


def _is_over(vital: str, new: Statement, relation: Relation, *, passes: bool) -> bool:
    """Whether `new` denies this very health fact, or names it beside what takes its place."""
    judged = new.judged
    if passes and judged.tells_of_change and relation.outdates > _SURE:
        return True  # a birth does not name the pregnancy
    denies = judged.kind == "withdrawal" or relation.withdrawal > _CERTAIN
    follows = relation.outdates > _UNTOLD and judged.kept_as("health") > LASTS
    return (denies or follows) and _named_again(vital, new.text)


def _surely(new: Statement, old: str, *, is_order: bool, is_just_said: bool) -> float:
    """How likely a change must be before `old` is retired."""
    judged, held = new.judged, judgement.read(old).whole
    is_for_once = _THIS_ONCE.search(new.text) and not _FOR_GOOD.search(new.text)
    if _UNDECIDED.match(new.text) or (held.is_wish and is_for_once):
        return _NEVER  # the networks see the "stop" in "I may stop", and often little else
    if held.topic == "home" and judged.chance("project") > _SURE:
        return _NEVER  # "We've moved to Postgres"
    if min(one.on("name") * one.chance("fact") for one in (judged, held)) > _SURE:
        return _RENAMED  # a person goes by one name
    is_asked = judged.chance("instruction", "request", "question", "withdrawal") > _ASKED
    longer = max(_for_length(new.text), _for_length(old))
    if held.is_wish and (is_asked or "?" in new.text):
        if judged.tells_of_change:
            return _TOLD
        if is_just_said:
            return _CERTAIN  # what follows a wish mostly carries it out
        return _ORDERED + longer if is_order else _TOLD + _for_length(new.text)
    untold = _UNTOLD if new.vector is not None else _BY_WORDS_ALONE
    return (_TOLD if judged.tells_of_change else untold) + longer


def _for_length(text: str) -> float:
    """What has one value is said briefly. Stories on one subject look alike, and all stay true."""
    return _PER_WORD * max(0, len(text.split()) - _BRIEF)


def _is_worth_a_line(new: Statement, old: str) -> bool:
    """Whether `new` should be shown wherever `old` is. A vague remark casts no doubt on a fact."""
    if new.judged.tells_of_change or judgement.read(old).whole.is_wish:
        return True
    return new.judged.stands_alone > _DEFINITE


def _renames(old: str, new: str) -> bool:
    """Whether two homes or employers differ only in a name, to which the networks are blind."""
    first, second = (_PLACED.fullmatch(text) for text in (old, new))
    if not (first and second):
        return False
    is_one_matter = bool(first["home"]) == bool(second["home"])
    return is_one_matter and set(terms.terms(first["name"])).isdisjoint(terms.terms(second["name"]))


def _names_a_part(old: str, new: str) -> bool:
    """Whether `new` names some of the things that `old` lists, and not the others."""
    items = [item for item in _NEXT_ITEM.split(old) if terms.terms(item)]
    return len({_names(item, new) for item in items}) > 1


def _tells_a_second_fact(old: str) -> bool:
    """As "I'm married and have two kids" does, and "I work in sales and marketing" does not."""
    _, joint, rest = old.rpartition(" and ")
    second = judgement.read(f"I {rest}").whole
    return bool(joint) and second.lasts * second.stands_alone > _BY_ITSELF


def _named_again(old: str, new: str) -> bool:
    """Whether `new` names the medicine in `old`, or else the whole of its condition.

    Giving up peanuts ends no allergy to them, nor does stopping the pills end an illness.
    """
    if not _TAKEN.search(old):
        held, said = ({term[:_ROOT] for term in terms.terms(text)} for text in (old, new))
        return held <= said and not _TREATED.search(new)
    return _names(old, new)


def _names(old: str, new: str) -> bool:
    """Whether `new` has one of the uncommon words of `old`, or else its last."""
    everyday = vocabulary().common
    found = list(terms.words(old))
    rare = [w for w in found if everyday.get(old[w.start : w.end].lower(), _EVERYDAY) >= _EVERYDAY]
    return any(set(word.terms) & set(terms.terms(new)) for word in rare or found[-1:])


def _adds_nothing(new: str, old: str) -> bool:
    """Whether no word would be lost by keeping only `old`, other than everyday ones."""
    everyday, held = vocabulary().common, set(terms.terms(old))
    return all(
        held & set(word.terms) or everyday.get(new[word.start : word.end], _EVERYDAY) < _EVERYDAY
        for word in terms.words(new)
    )
