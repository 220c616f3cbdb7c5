"""The sentences of a message that are the person's own: not code, pasted text or make-believe."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

from memkit.text import sentences

# Nobody types more than this about themselves. No longer stretch of text is read, which also
# bounds the cost.
_TYPED_CHARACTERS = 2000

_FENCED = re.compile(r"(```|~~~|\"\"\"|''').*?(?:\1|\Z)|/\*.*?(?:\*/|\Z)", re.DOTALL)
_FENCE = "\ufffc"
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*+\n")
_QUOTED = re.compile(
    r"""(?<!\d)"[^"]*+(?:"|\Z)|“[^”]*+(?:”|\Z)|«[^»]*+(?:»|\Z)|`[^`\n]*+`(?!\w)|\[[^][\n]*+]"""
    r"|<(\w+)>.*?(?:</\1>)|(?<!\w)['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w))*+['’]",
    re.DOTALL,
)
_NOT_PROSE = re.compile(r"(?: {4}|\t)|\s*(?:[>#$%|<{}]|//|--|\w[\w.]* ?[=(]\S)|.*(?:[{}]|\);)\s*$")
_BULLET = re.compile(r"\s*(?:(?:[-*•]|\d{1,2}[.)])\s+)?")
_IS_SPOKEN = re.compile(r'(?!"\w*"\W*$)\W*\w')
_COLON = re.compile(r"[:：](?=\s|$)")

_WRITING = (
    r"(?:text|e-?mail|message|letter|note|paragraph|passage|sentence|essay|draft|post|article"
    r"|review|bio|profile|story|poem|song|lyrics|script|dialogue|transcript|chat|prompt|monologue"
    r"|tweet|comment|speech|quote|excerpt|document|cv|resume|character|scene)\b"
)
_ASKING = r"(?:^|[,;] |\b(?:please|you|me|to|and|now) )"
_MAKE_BELIEVE = re.compile(
    rf"{_ASKING}(?:pretend|imagine|suppose|assum(?:e|ing)|act (?:as|like)|play (?:an?|the))\b"
    r"|\b(?:role[- ]?play|hypothetical|in character|let['’]?s (?:say|play|pretend|imagine|assume)"
    r"|what if|for the sake of argument|repeat after me|true or false)"
    r"|^(?:say (?:that )?i|you(?: are|['’]re) (?:now|an?|my))\b|^\*\w+ [\w ]+\*",
    re.IGNORECASE,
)
_PLAY = re.compile(
    r"\b(?P<over>(?:stop|end|enough|done|out of|no more|never|don['’]?t)(?: \w+){0,2} "
    r"(?:role[- ]?play|pretend|character)|in real life|seriously)"
    r"|(?:^|[.!?] |let['’]?s )(?:pretend|role[- ]?play)\b"
    r"|\b(?:stay in character|do a role[- ]?play)",
    re.IGNORECASE,
)
_TEXT_FOLLOWS = re.compile(
    rf"{_ASKING}(?:translate|proof-?read|summari[sz]e|paraphrase|rephrase|reword|rewrite)\b"
    rf"|{_ASKING}(?:write|draft|edit|fix|check|correct|improve|review|read|continue|polish|reply to"
    rf"|analy[sz]e|classify|shorten)\b(?: \S+){{0,4}} (?:{_WRITING}|grammar|following|below)"
    rf"|\b(?:here(?: is|['’]?s)|this is|below is|got|received|found|sent me)"
    rf"(?: (?!your)\S+){{0,3}} {_WRITING}"
    r"|\b(?:wrote|writes|pasted|forwarded|how (?:do|would) (?:you|i) say)\b"
    r"|^dear \w+|^(?:hi|hello|hey) (?!there)[\w ]{1,20},$",
    re.IGNORECASE,
)
_TAKEN_BACK = re.compile(
    r"\b(?:(?:just|only) (?:kidding|joking)|jk|i['’]?m (?:kidding|joking)|i lied"
    r"|(?:translate|proof-?read|summari[sz]e|rephrase|rewrite|correct) (?:that|the above)"
    rf"|{_WRITING} above|above {_WRITING})\b|^(?:best|kind|warm) regards|^(?:yours )?sincerely",
    re.IGNORECASE,
)
_REMINDING = re.compile(
    r"(?:(?:as |like )?i(?:['’]ve)? (?:already |just )?(?:told you|said|mentioned)"
    r"(?: before| already)?,? (?:that )?(?=(?:i|im|my)\b))?",
    re.IGNORECASE,
)
_STANDING = re.compile(
    r"\b(?:always|never|whenever|from now on"
    r"|when you(?! (?:get|have|can|are)\b|['’]|.*\b(?:this|it|my|below|following)\b))\b",
    re.IGNORECASE,
)
_GOES_ON = re.compile(
    r"(?:please )?(?:always|never) .*:|(?:i|we) have \w+ (?:kids|children|pets|dogs|cats):",
    re.IGNORECASE,
)
"""What follows such a colon completes the sentence."""
_OWN_WORDS_FOLLOW = re.compile(
    r"(?!.*(?:['’]s|\bfrom(?! now)|\bhis|\bher|\btheir) ).*"
    r"\b(?:about (?:me|myself)|change|fyi|btw|by the way|note|remember|reminder|rules?"
    r"|things?|update|news|correction|p\.?s|important|preferences?|context|background|heads[- ]up"
    r"|also|in mind|know|future|from now on|going forward|record|fact|intro)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Prose:
    """Part of a message. In `masked`, which is as long as `typed`, a quotation is one word."""

    typed: str
    masked: str

    def __getitem__(self, span: slice) -> "Prose":
        """That part, without the space around it."""
        part = self.masked[span]
        start = (span.start or 0) + len(part) - len(part.lstrip())
        inner = slice(start, start + len(part.strip()))
        return Prose(self.typed[inner], self.masked[inner])


def own_sentences(message: str) -> list[Prose]:
    """The sentences in which the person speaks for themselves, in order."""
    found = list(_sentences(_typed_part(message)))
    if any(_find(_TAKEN_BACK, sentence) for sentence in found):
        return []
    own: list[Prose] = []
    for sentence, following in zip_longest(found, found[1:]):
        make_believe = _find(_MAKE_BELIEVE, sentence)
        frame = make_believe or _find(_TEXT_FOLLOWS, sentence)
        # In "I'm vegan, so rewrite this recipe", what comes before the request is their own.
        own.append(
            sentence[: sentence.masked.rfind(",", 0, frame.end()) + 1] if frame else sentence
        )
        # Pasted text that is fenced or quoted has an end. Otherwise it is all the rest.
        enclosed = following and following.masked.startswith((_FENCE, '"'))
        if make_believe or ((frame or _introduces(sentence.masked)) and not enclosed):
            break
    own = [one[cue.end() :] for one in own if (cue := _REMINDING.match(one.masked))]
    return [one for one in own if _IS_SPOKEN.match(one.masked) and "\n" not in one.typed]


def is_playing(earlier: Iterable[str]) -> bool:
    """Whether the person's earlier messages have begun a role-play, and not ended it."""
    cues = [cue for message in earlier for cue in _PLAY.finditer(_typed_part(message))]
    return bool(cues) and not cues[-1]["over"]


def _find(cue: re.Pattern[str], sentence: Prose) -> re.Match[str] | None:
    """A cue, unless it is what a rule is about: "always translate quotations"."""
    found, rule = cue.search(sentence.masked), _STANDING.search(sentence.masked)
    return None if found and rule and rule.start() < found.end() else found


def _introduces(sentence: str) -> bool:
    """Whether a sentence ends in a colon after which somebody else may be speaking."""
    return sentence.endswith(":") and not _OWN_WORDS_FOLLOW.match(sentence)


def _typed_part(message: str) -> str:
    """The message without its code blocks. Of a long one, only the paragraphs at its two ends."""
    text = _FENCED.sub(f"\n{_FENCE}\n", message.replace("\r\n", "\n")).strip()
    if len(text) <= _TYPED_CHARACTERS:
        return text
    paragraphs = _PARAGRAPH_BREAK.split(text)
    first, last = paragraphs[0], paragraphs[-1]
    if len(first) > _TYPED_CHARACTERS:
        return ""
    return first if len(last) > _TYPED_CHARACTERS else f"{first}\n{last}"


def _sentences(text: str) -> Iterator[Prose]:
    """Each sentence on a line of prose."""
    whole = Prose(text, _QUOTED.sub(lambda quoted: _as_one_word(quoted[0]), text))
    for line in re.finditer(r".*\S.*", whole.masked):
        if _NOT_PROSE.match(line[0]):
            continue
        bullet = _BULLET.match(whole.masked, line.start())
        start = bullet.end() if bullet else line.start()
        stop = line.start() + len(line[0].rstrip())
        ends = {end for _, end in sentences.spans(whole.masked, start, stop)}
        ends |= {colon.end() for colon in _COLON.finditer(whole.masked, start, stop)}
        for end in sorted(ends | {stop}):
            sentence = whole[start:end]
            if end == stop or not _GOES_ON.fullmatch(sentence.masked):
                yield sentence
                start = end


def _as_one_word(quotation: str) -> str:
    inside = re.sub(r"\W", "_", quotation[1:-1])
    if len(quotation) > 2 and quotation[-2] in ".!?" and " " in quotation:
        # The full stop inside the closing mark ends the sentence around it too.
        return f'"{inside[:-1]}".'
    return f'"{inside}"'[: len(quotation)]
