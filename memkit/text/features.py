"""What kind of remark a passage is, read from its English wording when it is stored."""

import re
from collections.abc import Iterator
from enum import IntFlag

from memkit.text import judgement, sentences, trouble
from memkit.text.smalltalk import is_pleasantry


class Feature(IntFlag):
    """The values are stored, so they never change."""

    ASKS = 1
    ENDS_ASKING = 2
    ONLY_ASKS = 4
    PERSONAL = 8
    """It speaks of its speaker."""
    DATE = 16
    DURATION = 32
    NUMBER = 64
    NAME = 128
    RULE = 256
    """It says how things should always or never be."""
    LIKING = 512
    CHANGE = 1024
    """It says that something is no longer as it was."""
    OF_ANOTHER = 2048
    """It opens with someone else as its subject."""
    PLEASANTRY = 4096
    SOLVED = 1 << 20
    """It says that a problem is over."""
    PLEASED = 1 << 21


QUESTION_MARKS = ("?", "？", "؟")

_VERB = "(?:am|is|are|was|were|do|does|did|have|has|had|can|could|should|would|will)"
_REQUEST = re.compile(
    r"(?:(?:and|so|but|ok|okay|hey|hi|please|also|now|anyway|btw),? )*+"
    r"(?:(?:tell|remind|show|give|help) me|suggest|recommend|explain|summari[sz]e|list"
    rf"|(?:what|where|when|who|why|which|how)(?:'?s|(?: \w+)? {_VERB})"
    r"|who \w+(?:s|ed)"
    rf"|{_VERB} (?:i|you|we|my|there))\b",
    re.IGNORECASE,
)
_TELLING = re.compile(r"(?:i|my|we|our)\b", re.IGNORECASE)
_WORD = re.compile(r"[a-z]+")
_CUES = {
    feature: frozenset(words.split())
    for feature, words in {
        Feature.PERSONAL: "i my me we our",
        Feature.DURATION: "year years month months week weeks day days since recently ago",
        Feature.NUMBER: "two three four five six seven eight nine ten twice second third",
    }.items()
}
_PATTERNS = {
    Feature.NUMBER: re.compile(r"\d"),
    # After a comma, a name is mostly that of the person spoken to.
    Feature.NAME: re.compile(
        r"(?<=[a-z] )(?<!Hey )(?<!Hi )(?<!hanks )[\"“]?[A-Z][a-z]"
        r"|^(?!It |That |This |She |He )[A-Z][a-z]++ (?:has|and I) "
    ),
    Feature.OF_ANOTHER: re.compile(
        r"^(?:he|she|they|(?:my|our|his|her) (?:\w+ )?(?:sister|brother|mother|father|mum|mom|dad"
        r"|parent|son|daughter|cousin|aunt|uncle|niece|nephew|grand\w+|friend|colleague|coworker"
        r"|neighbou?r)s?)\b",
        re.IGNORECASE,
    ),
}
_FLEETS = 0.2
"""Most sentences are less likely than this to last, and need not be cut into clauses."""
_WISHES = 0.65
"""Every request for advice favours each wish, so a false one takes a true one's place."""
_RUNS_ON = 25
_OWN_STRETCH = re.compile(r"(?:^|(?<=, ))(?:\w+ )?i\b[^,]*", re.IGNORECASE)
_ENDS_ASKING = re.compile(r"[?？؟]\s*+(?:\[[^\[\]]*+\])?$")


def of(text: str, *, dated: bool, spoken: bool = True) -> int:
    """The features of a passage. It is `dated` if it names a date, and `spoken` if a person's."""
    words = set(_WORD.findall(text.lower()))
    found = [feature for feature, cues in _CUES.items() if not cues.isdisjoint(words)]
    found += [feature for feature, pattern in _PATTERNS.items() if pattern.search(text)]
    found += _judged(text) if spoken else ()
    tests = (
        (Feature.DATE, dated),
        (Feature.ASKS, any(mark in text for mark in QUESTION_MARKS)),
        (Feature.ENDS_ASKING, _ENDS_ASKING.search(text)),
        (Feature.ONLY_ASKS, only_asks(text)),
        (Feature.SOLVED, any(map(trouble.is_solved, sentences.split(text)))),
        (Feature.PLEASED, trouble.is_pleased(text)),
        (Feature.PLEASANTRY, is_pleasantry(text)),
    )
    return sum({*found, *(feature for feature, holds in tests if holds)})


def _judged(text: str) -> Iterator[Feature]:
    """What the learner's network makes of its sentences."""
    for sentence in sentences.split(text):
        reading = judgement.read(sentence)
        whole = reading.whole
        if whole.tells_of_change:
            yield Feature.CHANGE
        clauses = reading.clauses() if whole.lasts > _FLEETS else []
        if len(reading.words.spans) > _RUNS_ON:  # the rest of it would drown a wish
            clauses += [judgement.read(own).whole for own in _OWN_STRETCH.findall(sentence)]
        for clause in clauses:
            is_limit = clause.is_vital or clause.lasts * clause.on("diet") > 0.5
            if is_limit or clause.chance("instruction", "preference") > _WISHES:
                yield Feature.RULE if clause.kind == "instruction" else Feature.LIKING


def asks(sentence: str) -> bool:
    """Whether a sentence is a question or a request."""
    return sentence.rstrip().endswith(QUESTION_MARKS) or _REQUEST.match(sentence) is not None


def only_asks(text: str) -> bool:
    """Whether `text` asks and tells nothing. "I moved to Oslo, any tips?" does both."""
    return bool(text) and all(
        asks(one) and not _TELLING.match(one) for one in sentences.split(text)
    )
