"""The sentences of a message that are the person's own: not code, pasted text or make-believe."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest

from memkit.learning.builtin import frames
from memkit.text import judgement, sentences

# Nobody types more than this about themselves. No longer stretch of text is read, which also
# bounds the cost.
_TYPED_CHARACTERS = 2000
_A_FACT, _OF_HEALTH = 0.8, 0.35

_FENCED = re.compile(r"(```|~~~|\"\"\"|''').*?(?:\1|\Z)|/\*.*?(?:\*/|\Z)", re.DOTALL)
_FENCE = "\ufffc"
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*+\n")
_QUOTED = re.compile(
    r"""(?<!\d)"[^"]*+(?:"|\Z)|“[^”]*+(?:”|\Z)|«[^»]*+(?:»|\Z)|`[^`\n]*+`(?!\w)|\[[^][\n]*+]"""
    r"|<(\w+)>.*?(?:</\1>)|(?<!\w)['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w))*+['’]",
    re.DOTALL,
)
_NOT_PROSE = re.compile(r"(?: {4}|\t)|\s*(?:[>#$%|<{}]|//|--|\w[\w.]* ?[=(]\S)|.*(?:[{}]|\);)\s*$")
_MARK = r"(?:[-*•]|\d{1,2}[.)])"
_BULLET = re.compile(rf"\s*(?:{_MARK}\s+)?")
_ITEM = r"[^\s:?!]++(?: [^\s:?!]++){0,7} *+$"
_LIST = re.compile(
    rf"^(?P<heading>.+:)(?:(?P<marked>(?: *+\n\s*+{_MARK} ++{_ITEM})++)|(?: *+\n(?=\w){_ITEM})++)",
    re.MULTILINE,
)
_IS_SPOKEN = re.compile(r'(?!"\w*"\W*$)\W*\w')
_COLON = re.compile(r"[:：](?=\s|$)")

_PLAY = re.compile(
    r"\b(?P<over>(?:stop|end|enough|done|out of|no more|never|don['’]?t)(?: \w+){0,2} "
    r"(?:role[- ]?play|pretend|character)|in real life|seriously)"
    r"|(?:^|[.!?] |let['’]?s )(?:pretend|role[- ]?play)\b"
    r"|\b(?:stay in character|do a role[- ]?play)",
    re.IGNORECASE,
)
_REMINDING = re.compile(
    r"(?:(?:as |like )?i(?:['’]ve)? (?:already |just )?(?:told you|said|mentioned)"
    r"(?: before| already)?,? (?:that )?(?=(?:i|im|my)\b))?",
    re.IGNORECASE,
)
_RULE = re.compile(r"(?:please )?(?:always|never) .*:", re.IGNORECASE)
OWN_SUBJECT = re.compile(r"(?:i|im|ive|we|my|our)\b", re.IGNORECASE)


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
    text = _LIST.sub(_on_one_line, _typed_part(message))
    found = [one for one in _sentences(text) if one.masked]
    framing = ["own" if one.masked == _FENCE else frames.of(one.masked) for one in found]
    if "closes" in framing:
        return []
    own: list[Prose] = []
    for sentence, frame, following in zip_longest(found, framing, found[1:]):
        own.append(sentence if frame == "own" else _before_its_frame(sentence))
        # Pasted text that is fenced or quoted has an end. Otherwise it is all the rest.
        enclosed = following and following.masked.startswith((_FENCE, '"'))
        if frame == "pretends" or (frame == "opens" and not enclosed):
            break
    own = [one[cue.end() :] for one in own if (cue := _REMINDING.match(one.masked))]
    return [one for one in own if _IS_SPOKEN.match(one.masked) and "\n" not in one.typed]


def is_playing(earlier: Iterable[str]) -> bool:
    """Whether the person's earlier messages have begun a role-play, and not ended it."""
    cues = [cue for message in earlier for cue in _PLAY.finditer(_typed_part(message))]
    return bool(cues) and not cues[-1]["over"]


def _before_its_frame(sentence: Prose) -> Prose:
    """In "I'm vegan, so rewrite this recipe", what comes before the request is their own."""
    leads = (sentence[: comma.end()] for comma in re.finditer(",", sentence.masked))
    return [sentence[:0], *takewhile(lambda lead: frames.of(lead.masked) == "own", leads)][-1]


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


def _on_one_line(listed: re.Match[str]) -> str:
    """Items that mean nothing apart from their heading, such as the allergens under "Allergies"."""
    heading, *lines = filter(str.strip, listed[0].split("\n"))
    items = [_BULLET.sub("", line, count=1).rstrip(" .,;") for line in lines]
    if not all(items) or any(map(_speaks_for_itself, items)):
        return listed[0]
    about, judged = judgement.read(heading).whole, [judgement.read(one).whole for one in items]
    are_names = listed["marked"] and max(one.lasts * one.stands_alone for one in judged) < _A_FACT
    if are_names or about.on("health") + about.on("diet") > _OF_HEALTH:
        return f"{listed['heading']} {', '.join(items)}"
    return listed[0]


def _speaks_for_itself(text: str) -> bool:
    return bool(OWN_SUBJECT.match(text)) or judgement.read(text).whole.chance("instruction") > 0.5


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
        for end, following in pairwise([*sorted(ends | {stop}), stop]):
            sentence = whole[start:end]
            if end == stop or not _is_completed_by(sentence.masked, whole[end:following].masked):
                yield sentence
                start = end


def _is_completed_by(lead: str, rest: str) -> bool:
    """Whether a sentence goes on after its colon, as in "Allergies: latex"."""
    if not (lead.endswith(":") and rest):
        return False
    return bool(_RULE.fullmatch(lead)) or (
        frames.of(lead) == "own" and not _speaks_for_itself(rest)
    )


def _as_one_word(quotation: str) -> str:
    inside = re.sub(r"\W", "_", quotation[1:-1])
    if len(quotation) > 2 and quotation[-2] in ".!?" and " " in quotation:
        # The full stop inside the closing mark ends the sentence around it too.
        return f'"{inside[:-1]}".'
    return f'"{inside}"'[: len(quotation)]
