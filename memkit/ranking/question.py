"""Reading a message as a question: which part of it asks, and for what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from memkit.ranking import dates, passages, terms, traits
from memkit.ranking.traits import Trait

_LONGEST_WHOLE = 300
"""In characters. A longer message is taken for a paste, whose question is at one of its ends.
One that looks back may be twice as long, since it takes words to say which talk is meant."""
_LONGEST_BACKGROUND = 20_000
_LONGEST_EARLIER = 200
_FEW_TERMS = 2


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_SEEKS = {
    Trait.DATE | Trait.DURATION: _cue(
        r"^when|when (?:did|was|is|does|do|will)|how long|how many (?:days|weeks|months|years)"
        r"|(?:what|which) (?:year|month|day|date|time)"
    ),
    Trait.NUMBER: _cue("how (?:many|much|old|often)"),
    Trait.NAME: _cue("where|who|which|names?|called"),
}
_TO_THE_ASSISTANT = _cue(
    r"(?:did|had) you|have you (?:\w+ed|said|told|given)"
    r"|you(?:'ve| have| had)? (?:\w+ly |also |once |just )?"
    r"(?:\w\w+[^e\W]ed|said|told|gave|given|wrote|sent|made|came up)"
    r"|your (?:\w+ )?(?:advice|answers?|suggestions?|recommendations?|explanation|reply|tips?)"
    r"|(?:the )?assistant(?:'s| \w+ed| say| said| recommend| suggest)"
)
_TO_THE_USER = _cue(
    r"(?:did|have|had) i (?:ever )?(?:say|said|tell|told|mention\w*|ask\w*|write)"
    r"|i (?:ever )?(?:said|told|mentioned|asked|brought)"
)
_OF_THE_USER = _cue(r"(?:did|have|had) i")
_SIDES = ((_TO_THE_ASSISTANT, 1.0), (_TO_THE_USER, -1.0), (_OF_THE_USER, -0.25))
"""What the user did is mostly in their own words, but may be in what they were told."""
_TO_BOTH = _cue(
    r"summar\w+|recap|overview of (?:our|my)|(?:did|have) we"
    r"|we(?:'ve| have| had)? (?:\w+ed|spoke|went over)"
    r"|our (?:last|previous|earlier) (?:chat|conversation|discussion)"
)
_FOR_ADVICE = _cue(
    r"should i|(?:can|could|would) you|how (?:do|can|would) i|suggest|recommend|help me|any tips"
    r"|what are some"
)
_OF_THE_PAST = _cue(
    r"did|was|were|had|used to|before|previous(?:ly)?|former(?:ly)?|first|original(?:ly)?|old|ever"
)
_LOOKING_BACK = _cue(
    r"what happened|(?:was|were) (?:i|we|said)|remind me (?!to\b)\w+|you (?:remember|recall)"
)
_OF_NOW = _cue("now|nowadays|current(?:ly)?|these days|still|latest|at the moment")
_GOING_ON = _cue(r"^\W*(?:and|but|or|also|what about|how about|what else|tell me more|go on)")
_POINTING = _cue("it|its|that|this|these|those|they|them|their|there|he|she|him|her|his|ones?")
_SELF = _cue("i|my|we|our")
_SOMEONE = _cue(
    "i|(?<!tell )(?<!give )(?<!show )me|my|mine|myself|we|us|our|he|him|his|she|her|they|their|user"
    "|person"
)
_ENGLISH_PROSE = _cue("the|of|about|is|are|does|what|how|why|who|which|when|where|tell|into")
_EMPTY_TERMS = frozenset(
    terms.terms(
        "one first second third last next else more tell go mean think say thing please remind "
        "explain much many long exactly really ok"
    )
)
_FRAMING = frozenset(
    terms.terms(
        """say said tell told mention brought remind remember recall ask talk discuss discussion
        conversation chat session throughout across earlier previous give provide list summary
        summarize summarise overview recap please"""
    )
)
"""In a question about an earlier conversation, these speak of the talk and not of its subject."""
_FOREIGN_STOPWORDS = frozenset(
    terms.terms(
        """el la los las un una y o de del en con por para que qué se es mi cómo le les une et du
        des est je qui pour der die das ein eine und ist ich wie von zu il di che è um uma da em"""
    )
)
"""The commonest words of five more languages. Several are English words or names too."""
_NO_SUBJECT = _EMPTY_TERMS | _FRAMING | set(terms.terms("anything happen plan schedule up got"))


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
    seeks: int
    """The traits that an answer would have."""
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

    @property
    def of_oneself(self) -> bool:
        """As in "Am I married?", but not "How do I tie a bowline?"."""
        return self.asks and not self.wants_advice and _SELF.search(self.text) is not None

    @property
    def wants_plans(self) -> bool:
        """As in "What do I have on tomorrow?"."""
        return self.only_dates and self.tense is not Tense.PAST and not self.looks_back


def read(message: str, now: datetime, earlier: Sequence[str] = ()) -> Question:
    """Understand `message`. `earlier` holds the turns before it, if it leans on them."""
    own = _focus(message)
    text = " ".join([*(_focus(turn)[-_LONGEST_EARLIER:] for turn in earlier), own])
    pasted = message[-_LONGEST_BACKGROUND:] if own != message.strip() else ""
    looks_back = _looks_back(own)
    periods = tuple(dates.periods(own, now.date()))
    subject = frozenset(terms.terms(dates.undated(own))) if periods else frozenset()
    is_english = bool(_ENGLISH_PROSE.search(own))
    incidental = set(terms.terms(own)) - subject if periods else set()
    incidental.update(_FRAMING if looks_back else (), () if is_english else _FOREIGN_STOPWORDS)
    return Question(
        text=text,
        own_start=len(text) - len(own),
        words=tuple(terms.words(text)),
        incidental=frozenset(incidental),
        background=tuple(dict.fromkeys(terms.terms(pasted))),
        periods=periods,
        only_dates=bool(periods) and not earlier and subject <= _NO_SUBJECT,
        seeks=sum(trait for trait, cue in _SEEKS.items() if cue.search(own)),
        of_assistant=_side(own),
        recap=bool(_TO_BOTH.search(own)),
        wants_advice=bool(_FOR_ADVICE.search(own)) and not looks_back,
        looks_back=looks_back,
        impersonal=is_english and not (looks_back or _SOMEONE.search(text)),
        tense=_tense(own),
        asks=any(map(traits.asks, traits.SENTENCE.findall(own))),
    )


def is_follow_up(message: str) -> bool:
    """Whether `message` says too little to be searched without the turns before it."""
    if len(message) > _LONGEST_WHOLE:
        return False
    said = len(set(terms.terms(message)) - _EMPTY_TERMS)
    if _GOING_ON.match(message):
        return said <= _FEW_TERMS
    return (said <= _FEW_TERMS and bool(_POINTING.search(message))) or not (
        said or _SELF.search(message)
    )


def _looks_back(text: str) -> bool:
    return bool(_side(text) or _TO_BOTH.search(text) or _LOOKING_BACK.search(text))


def _side(text: str) -> float:
    """The first cue decides, as in "What did you say when I asked?"."""
    found = [(match.start(), side) for cue, side in _SIDES if (match := cue.search(text))]
    return min(found)[1] if found else 0.0


def _tense(text: str) -> Tense:
    if _OF_NOW.search(text):
        return Tense.NOW
    if _OF_THE_PAST.search(text):
        return Tense.PAST
    return Tense.NOW if _SELF.search(text) else Tense.PRESENT


def _focus(message: str) -> str:
    """A short message whole. Of a long one, the questions at its ends, else the ends."""
    message = message.strip()
    is_short = len(message) <= 2 * _LONGEST_WHOLE
    if len(message) <= _LONGEST_WHOLE or (is_short and _looks_back(message)):
        return message
    head, tail = message[:_LONGEST_WHOLE], message[-_LONGEST_WHOLE:]
    closing, opening = traits.SENTENCE.findall(tail)[-4:], traits.SENTENCE.findall(head)[:1]
    asked = " ".join(list(filter(traits.asks, closing)) or filter(traits.asks, opening))
    if asked and not is_follow_up(asked):
        return asked
    if is_short:
        return message
    start, end = next(passages.spans(head))
    return f"{head[start:end]} {tail}"
