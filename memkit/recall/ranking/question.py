"""Reading a message as a question: which part of it asks, and for what."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum, auto

from memkit.recall.ranking import cues
from memkit.text import dates, features, passages, sentences, terms, trouble

_LONGEST_WHOLE = 300
"""In characters. A longer message is taken for a paste, whose question is at one of its ends.
One that looks back may be twice as long, since it takes words to say which talk is meant."""
_LONGEST_BACKGROUND = 20_000
_LONGEST_EARLIER = 200
_FEW_TERMS = 2


class Tense(Enum):
    """Which time a question is about."""

    PAST = auto()
    PRESENT = auto()
    """As in "What does Omar play?", which any of several remarks may answer."""
    NOW = auto()
    """It says so, or the person asks how things stand with themselves."""


@dataclass(frozen=True, slots=True)
class Question:
    """What recall understands of a message."""

    text: str
    """The part that is embedded and searched for."""
    own_start: int
    """Where in `text` the message itself starts, after the turns that it leans on."""
    words: tuple[terms.Word, ...]
    incidental: frozenset[str]
    """The terms that only frame it or name a date. They say little of its subject."""
    background: tuple[str, ...]
    """The terms of a paste around the question."""
    periods: tuple[dates.Period, ...]
    only_dates: bool
    """Whether it has no other subject, as in "What did I do last week?"."""
    ahead: bool
    """Whether the dates that it names are yet to be lived through."""
    seeks: int
    """The features that an answer would have."""
    of_assistant: float
    """From -1, when it asks for the user's words, to 1, when it asks for the assistant's."""
    recap: bool
    """Whether it asks what both sides said."""
    wants_advice: bool
    looks_back: bool
    """Whether it says that it is about an earlier conversation."""
    impersonal: bool
    """Whether it is plainly about nobody, as in "Why do whales migrate?"."""
    tense: Tense
    asks: bool
    has_trouble: bool
    wants_many: bool

    @property
    def seeks_a_fix(self) -> bool:
        """Any remark may be about a problem, whatever its words. So may a question about an
        earlier talk. Any other says if it is."""
        return self.has_trouble or not self.asks or self.recap or self.of_assistant > 0

    @property
    def of_oneself(self) -> bool:
        """As in "Am I married?", but not "How do I tie a bowline?"."""
        return self.asks and not self.wants_advice and bool(cues.SELF.search(self.text.lower()))

    @property
    def wants_plans(self) -> bool:
        """As in "What do I have on tomorrow?"."""
        return self.only_dates and self.ahead and not self.looks_back

    def is_of_the_past(self, today: date) -> bool:
        """Whether what is over may answer it, as in "Where was I?" or "Have I been to Rome?"."""
        if self.tense is Tense.PAST or self.looks_back or cues.SO_FAR.search(self.text.lower()):
            return True
        return any(period.last < today for period in self.periods)


def read(message: str, now: datetime, earlier: Sequence[str] = ()) -> Question:
    """Understand `message`. `earlier` holds the turns before it, if it leans on them."""
    own = _focus(message)
    text = " ".join([*(_focus(turn)[-_LONGEST_EARLIER:] for turn in earlier), own])
    pasted = message[-_LONGEST_BACKGROUND:] if own != message.strip() else ""
    lower = own.lower()
    side, recap = _side(lower), bool(cues.TO_BOTH.search(lower))
    looks_back = bool(side or recap or cues.LOOKING_BACK.search(lower))
    periods = tuple(dates.periods(own, now.date(), open_ended=True))
    subject = frozenset(terms.terms(dates.undated(own, open_ended=True)) if periods else ())
    is_english = bool(cues.ENGLISH_PROSE.search(lower))
    incidental = set(terms.terms(own)) - subject if periods else set()
    incidental.update(
        cues.FRAMING if looks_back else (), () if is_english else cues.FOREIGN_STOPWORDS
    )
    words, said = tuple(terms.words(text)), sentences.split(own)
    spelled = set() if text.isascii() else {term for word in words for term in word.terms}
    if (grammar := set(filter(terms.is_grammar, spelled))) != spelled:
        incidental |= grammar
    return Question(
        text=text,
        own_start=len(text) - len(own),
        words=words,
        incidental=frozenset(incidental),
        background=tuple(dict.fromkeys(terms.terms(pasted))) if pasted else (),
        periods=periods,
        only_dates=bool(periods) and not earlier and subject <= cues.NO_SUBJECT,
        ahead=bool(periods)
        and all(one.last >= now.date() for one in periods)
        and not cues.GONE_BY.search(lower),
        seeks=sum(feature for feature, cue in cues.SEEKS.items() if cue.search(lower)),
        of_assistant=side,
        recap=recap,
        wants_advice=bool(cues.FOR_ADVICE.search(lower)) and not looks_back,
        looks_back=looks_back,
        impersonal=is_english and not (looks_back or cues.SOMEONE.search(text.lower())),
        tense=_tense(lower),
        asks=any(map(features.asks, said)),
        has_trouble=trouble.reports(own),
        wants_many=_wants_many(said),
    )


def wants_many(message: str) -> bool:
    """Whether `message` asks for a list, a count, a summary, or all that belongs to some days."""
    return _wants_many(sentences.split(_focus(message)))


def _wants_many(said: Sequence[str]) -> bool:
    for sentence in map(str.lower, said):
        if features.asks(sentence) or cues.ORDERING.match(sentence):
            rest = dates.undated(sentence, open_ended=True)
            is_only_dates = "|" in rest and cues.NO_SUBJECT.issuperset(terms.terms(rest))
            if is_only_dates or cues.FOR_MANY.search(sentence):
                return True
    return False


def is_follow_up(message: str) -> bool:
    """Whether `message` says too little to be searched without the turns before it."""
    if len(message) > _LONGEST_WHOLE:
        return False
    said = len(set(terms.terms(message)) - cues.EMPTY_TERMS)
    if said > _FEW_TERMS:
        return False
    leans = cues.GOING_ON.match(lower := message.lower()) or cues.POINTING.search(lower)
    return bool(leans) or not (said or cues.SELF.search(lower))


def _looks_back(text: str) -> bool:
    return bool(_side(text) or cues.TO_BOTH.search(text) or cues.LOOKING_BACK.search(text))


def _side(text: str) -> float:
    """The first cue decides, as in "What did you say when I asked?"."""
    found = [(match.start(), side) for cue, side in cues.SIDES if (match := cue.search(text))]
    return min(found)[1] if found else 0.0


def _tense(text: str) -> Tense:
    if cues.OF_NOW.search(text):
        return Tense.NOW
    if cues.OF_THE_PAST.search(text):
        return Tense.PAST
    return Tense.NOW if cues.SELF.search(text) else Tense.PRESENT


def _focus(message: str) -> str:
    """A short message whole. Of a long one, the questions at its ends, else the ends."""
    message = message.strip()
    is_short = len(message) <= 2 * _LONGEST_WHOLE
    if len(message) <= _LONGEST_WHOLE or (is_short and _looks_back(message.lower())):
        return message
    head, tail = message[:_LONGEST_WHOLE], message[-_LONGEST_WHOLE:]
    closing, opening = sentences.split(tail)[-4:], sentences.split(head)[:1]
    asked = " ".join(list(filter(features.asks, closing)) or filter(features.asks, opening))
    if asked and not is_follow_up(asked):
        return asked
    if is_short:
        return message
    start, end = next(passages.spans(head))
    return f"{head[start:end]} {tail}"
