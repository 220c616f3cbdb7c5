"""When two texts say the same thing.

A missed match leaves a twin; a false one loses a fact. So only wording that is known not to
carry meaning is dropped, and words are never stemmed or reordered. Gists are stored in the
ledger: a change here only holds for what is learned after it.
"""

import re
import unicodedata

from memkit.text.scripts import UNSPACED
from memkit.text.terms import terms

_MOST = 0.75
_TYPOGRAPHY = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # full-width ASCII
    **{ord(char): ord("'") for char in "‘’‛ʼ´`"},
    **{ord(char): ord('"') for char in "“”„«»"},
    **{ord(char): ord("-") for char in "‐‑–−"},
    **{ord(char): ord(" ") for char in "—…。、「」『』¿¡،؛؟।\u200b"},
    **dict.fromkeys(map(ord, "\u200e\u200f\ufeff\ufe0f\u00ad")),
}
_UNSPACED = f"[{UNSPACED}]"
_GAP = re.compile(rf"(?<={_UNSPACED})[,!?;:]|(?<=[^\W\d])[,;](?=[^\W\d])")
_NEEDLESS_SPACE = re.compile(rf"(?<={_UNSPACED}) | (?={_UNSPACED})")
_COMPOUND = re.compile(r"[^\W\d_]{2,}+(?:-[^\W\d_]{2,}+)++")
# Feet and inches.
_MEASURE = re.compile(r"\d[\d.']*+(?:\"|(?<='))")
_CONTRACTION = re.compile(
    r"(do|does|did|is|are|was|were|has|have|had|would|should|could)n'?t|(\w+)'(m|re|ve|ll)"
)
_ENDINGS = {"m": "am", "re": "are", "ve": "have", "ll": "will"}
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_SPELLINGS = {
    **{word: str(n) for n, word in enumerate(_NUMBERS.split())},
    **dict.fromkeys(("can't", "cant", "cannot"), "can not"),
    "won't": "will not",
    "im": "i am",
    "ive": "i have",
    "i'd": "i would",
    "name's": "name is",
    "&": "and",
    "an": "a",
    "favourite": "favorite",
    "colour": "color",
}
_AUXILIARY = "is|are|was|were|has|have|had|does|do|did|can|could|will|would|shall|should|may|must"
_ADVERBS = r"(?:(?:always|never|usually|often|sometimes|rarely|only|just|no longer|\w{4,}ly) )*+"
_FILLER = "(?:really|also|currently|actually|now|still)"
_OPENING = re.compile(
    r"(?:(?:please|by the way|btw|fyi|actually|also|remember that|note that|remember(?= i )) )*"
)
_FIRST_PERSON = re.compile(rf"i (?:{_FILLER} )*+({_ADVERBS})([a-z]+)(?= |$)")
# "The user" is a subject before a verb, but not in "the user accounts are locked".
_THIRD_PERSON = re.compile(
    rf"(?:the )?user (?:{_FILLER} )*+"
    rf"(?={_ADVERBS}(?:(?:{_AUXILIARY}) |[a-z]+(?:[^su ]s|ed)(?: (?!(?:{_AUXILIARY}) )|$)))"
)
_UNINFLECTED = re.compile(
    rf"{_AUXILIARY}|\w*[^e]ed|might|went|got|grew|left|met|made|took|ate|lost|won|bought|sold|ran"
)
_IRREGULAR = {"am": "is", "have": "has", "do": "does", "go": "goes"}
# Nouns that are the person's own even without "my".
_PERSONAL = (
    "name|favorite|birthday|age|job|employer|home|wife|husband|partner|son|daughter|sister|brother"
    "|mother|father|dog|cat"
)
_LETTERED = "vitamin|type|plan|option|grade|class|group|hepatitis|block|team|series|section|size"
_NO_NOUN = "(?:few|little|is|was|has|and|or|in|on|to|for|over|before|after)"
_REWORDINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<!\S)(?:the )?user's ", "my "),
        (r"(?<!\S)the user$", "me"),
        (rf"^my (?=(?:{_PERSONAL}) )", ""),
        (rf"^(is |has )?{_FILLER} ", r"\1"),
        (r" please$", ""),
        # The article means something in "vitamin A", "an A in maths" and "a few".
        (rf"(?<!\S)(?:((?:{_LETTERED}) a )|(?:a|the) (?!{_NO_NOUN} ))", r"\1"),
        (r"^has got ", "has "),
        (r"^is (?:called|named) ", "name is "),
        (r"^(?:is living|resides) in ", "lives in "),
        (r"^(?:works for|is working (?:at|for)|is employed (?:at|by)) ", "works at "),
        (r"^(?:is allergic|allergic|has allergy) to ", "allergy to "),
        (
            r"^has (?!(?:no|not|had|never|severe|mild|bad) )((?:\w+ )?\w+) allergy$",
            r"allergy to \1",
        ),
        (r"^(allergy to (?:\w+ )?\w+?)(?:(?<=berr)(?:ies|y)|(?<!s)s)$", r"\1"),
    )
]


def gist(text: str) -> str:
    """`text` without its case, punctuation and grammatical person. Equal gists are one fact."""
    plain = unicodedata.normalize("NFC", text.casefold()).translate(_TYPOGRAPHY)
    words = _NEEDLESS_SPACE.sub("", " ".join(_words(plain)))
    said = _without_subject(_OPENING.sub("", words, count=1))
    for pattern, replacement in _REWORDINGS:
        said = pattern.sub(replacement, said)
    return said or " ".join(text.split())


def _words(text: str) -> list[str]:
    chunks = _GAP.sub(" ", text).split()
    while chunks and not chunks[-1].strip(".!?"):
        chunks.pop()
    following = [*chunks[1:], ""]
    return [
        _spelled_out(_bare(chunk))
        for chunk, after in zip(chunks, following, strict=False)
        if chunk != "-" or not after[:1].isalpha()
    ]


def _bare(chunk: str) -> str:
    """Without the punctuation around it. What is inside stays: 1.5, -3, C++, .env, a@b.org."""
    if chunk == "no,":  # "No, cats are fine" is not "No cats are fine".
        return chunk
    if _MEASURE.fullmatch(chunk.rstrip(".,")) or not any(map(str.isalnum, chunk)):
        return chunk.rstrip(".,") or chunk
    return chunk.lstrip("\"'(").rstrip("\"').,;:!?")


def _spelled_out(word: str) -> str:
    if word in _SPELLINGS:
        return _SPELLINGS[word]
    if match := _CONTRACTION.fullmatch(word):
        return f"{match[1]} not" if match[1] else f"{match[2]} {_ENDINGS[match[3]]}"
    return word.replace("-", " ") if _COMPOUND.fullmatch(word) else word


def _without_subject(words: str) -> str:
    """Both "i like tea" and "the user likes tea" as "likes tea"."""
    if match := _FIRST_PERSON.match(words):
        rest = re.sub(r"(?<! for)(?<! not)(?<! until) now$", "", words[match.end() :])
        return match[1] + _third_person(match[2]) + rest
    if match := _THIRD_PERSON.match(words):
        return words[match.end() :].replace(" their ", " my ")
    return words


def _third_person(verb: str) -> str:
    if verb in _IRREGULAR or _UNINFLECTED.fullmatch(verb):
        return _IRREGULAR.get(verb, verb)
    if verb.endswith("y") and not verb.endswith(("ay", "ey", "oy", "uy")):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x")) else "s")


def holds_most_of(text: str, part: str) -> bool:
    """Whether `text` has most of the terms of `part`."""
    wanted = set(terms(part))
    return bool(wanted) and len(wanted.intersection(terms(text))) >= _MOST * len(wanted)


def says_much_the_same(one: str, other: str) -> bool:
    """Whether the shorter's terms are in the longer, and are at least half of it."""
    fewer, more = sorted((set(terms(one)), set(terms(other))), key=len)
    return one == other or (bool(fewer) and fewer <= more and 2 * len(fewer) >= len(more))
