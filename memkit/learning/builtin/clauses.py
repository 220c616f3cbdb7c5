"""Cutting a sentence into the things it says, and telling statements from the rest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from memkit.learning.builtin.facts import fact_in
from memkit.learning.builtin.instructions import is_only_a_marker
from memkit.learning.builtin.lexicon import ACTION, any_of
from memkit.learning.builtin.prose import Words

Mood: TypeAlias = Literal["stated", "asked", "requested", "condition", "supposed"]

_WH = any_of("what which how where why who when")
_AUXILIARY = any_of("can could would will should shall do does did is are am was were have has")
_INVERTED = rf"{_AUXILIARY} (?:i|you|u|we|it|there|this|that|my)\b"
_QUESTION = re.compile(
    rf"(?:{_INVERTED}|(?!when)(?:{_WH}|whats|hows)|when {_AUXILIARY}|any\b)", re.IGNORECASE
)
_JOINT = re.compile(
    r"(?:[,;]\s+|\s+[-–]+\s+|(?<=\w)- |\s*—\s*|\s+(?=(?:and|but|so(?! you know)|because|since|&) ))"
    r"(?:(?:and|but|so|because|since|though|although|as|given that|&) )*"
    r"|\s+(?=(?:living|based) in )"
    # People who type without punctuation run a question straight on.
    rf"|(?<!ask)\s+(?={_WH}(?: \w+)? {_INVERTED}|(?:can|could) (?:you|u) |any (?:tips|ideas)\b)",
    re.IGNORECASE,
)
_PLEASANTRY = any_of("""
    (?:hi|hello|hey)(?:_there)? good_(?:morning|afternoon|evening) ok okay oh well yes yeah yep nope
    thanks thank_you sorry so and but because also plus actually btw by_the_way fyi anyway honestly
    personally unfortunately just_so_you_know for_context for_the_record as_you_know turns_out
    these_days
""")
# These open a statement only when one follows: "remember that I…", not "remember to…".
_PREFACE = any_of("""
    (?:please_)?(?:remember|note|keep_in_mind|bear_in_mind|don't_forget) you_should_know since as
    (?:as_|like_)?i_(?:already_)?(?:told_you|said) my_doctor_(?:says|said|told_me) now
    i_(?:should|forgot_to)_(?:mention|say|add|tell_you)
""")
_OPENING = re.compile(
    rf"(?:{_PLEASANTRY}|no(?=,)|{_PREFACE}(?: that|(?=,| (?:i|im|we|my)\b)))(?:[ ,!-]+|$)",
    re.IGNORECASE,
)
_SUBJECT = re.compile(
    r"(?:i|im|ive|we|you|he|she|it|its|they|there|that's|this is|let'?s|please|pls|always|never"
    r"|don'?t|do not|if|thanks|thank you|call me|from now on|just wondering|wondering"
    r"|need|want|would|looking|trying|hoping|planning"
    r"|(?:my|our)(?: [\w']+){1,3} (?:is|are|was|has|\w+s|\w+ed)|my name's)\b",
    re.IGNORECASE,
)
_REQUEST = re.compile(
    rf"(?:please )?(?!call me)(?:{ACTION}|help) (?:me|an?|some|this)\b"
    r"|i(?:'?m| am)? (?:not sure|wonder|need help|(?:want|would like) to know)|i'd like to know"
    r"|i(?:'?m| am) (?:looking for|trying to)",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"(?:if|when|whenever|unless|once|every time|any ?time)\b", re.IGNORECASE)
_UNREAL = re.compile(
    r"\b(?:said|says|(?<=\w )say|told|tells|claims?|thinks|thought|asked|wish|dreamt|dreamed"
    r"|motto|saying|maybe|perhaps|someday|one day|for example|not true)\b",
    re.IGNORECASE,
)
# Not "I want to quit", whose "and live in Bali" is as much a wish.
_LENDS_ITS_SUBJECT = re.compile(
    r"(?:i|we|my name) "
    r"(?!.*\b(?:(?<!allergic )(?<!moved )(?<!married )to|\w+ould|will|might|not)\b)",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"(?:please |you \w+ )?(?:always|never|do|don't|when|if|from now)", re.IGNORECASE
)
_TAG = re.compile(r"(?:right|correct|no|yes|huh|\w+n'?t \w+)\W*$", re.IGNORECASE)
_SHORT_FORMS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\s+", " "),
        (r"\bi'?m\b", "I am"),
        (r"\b(?:(i)'?|(we)')ve\b", r"\1\2 have"),
        (r"\bwe're\b", "we are"),
        (r"\bi'd\b|^id\b", "I would"),
        (r"\b(do|does)n'?t\b", r"\1 not"),
        (r"\bcan'?t\b|\bcan not\b", "cannot"),
        (r"\bname'?s(?= (?!are))", "name is"),
        (r"\bhave got\b", "have"),
        (r"\bnever,? ever,?", "never"),
        (r"^as an? (?=vegan$|vegetarian$|diabetic$|co?eliac$)", "I am "),
        (r"\b(?:pls|plz|kindly)\b", "please"),
        (r" (?:actually|also|currently|now(?! on)(?<!right now)(?<!for now)|just|still)\b", ""),
        (r"(?<!not) (?:really|recently|finally|absolutely|definitely|officially|both)\b", ""),
        (r",? (?:btw|by the way|fyi|lol|though|too|as well)\W*$|[^\w\"+#)]+$", ""),
    )
]


@dataclass(frozen=True, slots=True)
class Clause:
    """A span of a sentence. `plain` is its wording in the one form that the rules expect."""

    start: int
    end: int
    plain: str
    mood: Mood


@dataclass(frozen=True, slots=True)
class _Piece:
    start: int
    end: int
    joint: str
    subject: str = ""

    def plain(self, sentence: str) -> str:
        return plain(self.subject + sentence[self.start : self.end])


def plain(text: str) -> str:
    """`text` with contractions written out, and without filler or closing punctuation."""
    text = text.replace("’", "'")
    for pattern, replacement in _SHORT_FORMS:
        text = pattern.sub(replacement, text)
    return text


def clauses_of(sentence: Words) -> list[Clause]:
    """The clauses of `sentence`, in order."""
    text = sentence.masked.replace("’", "'")
    clauses: list[Clause] = []
    for piece in _joined(text):
        mood = _mood(text[piece.start : piece.end], piece.joint, [c.mood for c in clauses])
        clauses.append(Clause(piece.start, piece.end, piece.plain(text), mood))
    return clauses


def _mood(words: str, joint: str, earlier: Sequence[Mood]) -> Mood:
    last = earlier[-1] if earlier else None
    if _QUESTION.match(words) or (last == "asked" and joint.strip() == "and"):
        return "asked"
    if _CONDITION.match(words):
        return "condition"
    # In "never say sorry", nobody's speech is being reported.
    reported = _UNREAL.search(words) and not _ORDER.match(words)
    if reported or (last == "supposed" and "but" not in joint):
        return "supposed"
    if _REQUEST.match(words):
        return "requested"
    # In "Any ideas, I'm vegan?" the question mark belongs to the clause before.
    return "asked" if "?" in words and not {"asked", "requested"} & {*earlier} else "stated"


def _joined(text: str) -> list[_Piece]:
    """The pieces of a sentence, with each that is no clause joined to the one before."""
    pieces: list[_Piece] = []
    for piece in _pieces(text):
        words = text[piece.start : piece.end]
        before = pieces[-1].plain(text) if pieces else ""
        subject = _unsaid_subject(before, piece.joint, words)
        if not pieces or subject or _opens(words, piece.joint, before):
            pieces.append(replace(piece, subject=subject))
        else:
            pieces[-1] = replace(pieces[-1], end=piece.end)
    return pieces


def _pieces(text: str) -> Iterator[_Piece]:
    """The stretches between commas and conjunctions, less any greeting that opens one."""
    start, joint = 0, ""
    for match in [*_JOINT.finditer(text), None]:
        end = match.start() if match else len(text)
        while opening := _OPENING.match(text, start, end + 1):
            start = opening.end()
        if start < end:
            yield _Piece(start, end, joint)
        if match:
            start, joint = match.end(), match[0]


def _opens(words: str, joint: str, before: str) -> bool:
    """Whether `words` start a clause, rather than go on with the one before."""
    if words.lower().startswith(("always ", "never ")) and joint.rstrip().endswith(("and", "but")):
        return False  # "They are kind and always make time" gives no order.
    if is_only_a_marker(before):
        return False
    if "?" in words and "," in joint:
        return not _TAG.match(words)
    if words.lower().startswith("who"):
        return False
    return bool(_CONDITION.match(before)) or any(
        opening.match(words) for opening in (_SUBJECT, _QUESTION, _REQUEST)
    )


def _unsaid_subject(before: str, joint: str, words: str) -> str:
    """What makes a fact of the second half of "I live in Porto and work at Acme", if anything."""
    if not _LENDS_ITS_SUBJECT.match(before):
        return ""
    # In "I'm meeting Bob, a nurse" and "I'm married to Bob, a nurse", the nurse is Bob.
    described = fact_in(before)
    brief = before.count(" ") <= 2 and "and" in joint
    about_self = described.topic != "family" if described else brief
    copula = about_self and before.lower().startswith(("i am ", "my name is "))
    for subject in ("I ", "I am ") if copula else ("I ",):
        fact = fact_in(plain(subject + words))
        if fact and fact.topic not in ("name", "interests"):
            return subject
    return ""
