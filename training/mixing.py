"""Sentences as people type them: several things in one breath, after a filler, without a stop."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from training import pairing, written
from training.written import ASIDE, Label, Pair, Sentence

_FILLER = Label(("pleasantry", "moment", "feeling"), changes="no", alone="no", kept="fading")
_BETWEEN_STATEMENTS = (" and ", " and ", " and ", ", ", ", and ", "; ", " but ")
_BEFORE_ASKING = (", ", ", ", ", ", ", so ", " so ", " ", " - ", ", and ")
_AFTER_ASKING = (", ", ", ", " because ", " since ", ", as ", " - ", ", but ")
_RUNNING_ON = (", ", ", and ", ", but ", ", so ")
_PARTICIPLES = {"I live ": "living ", "I work ": "working ", "I'm based ": "based "}
_SUBJECT = re.compile(r"^I(?:'m)? ")
_LAST_JOINT = re.compile(r"(?:[ ,;:–—-]|\b(?:and|but|so|because|since|as)\b)+$")
_STRANDING = re.compile(r"(?:,| and| but) (?!(?i:i|im|my|we|our|and|but|so)\b)(?=\w)")
"""A joint after which no new subject follows."""
_POINTING = re.compile(r"\b(?:this|these|following|below)\b")
"""A request with such a word may frame a paste, which its label does not tell."""
_JOINED = re.compile(r"[,;:]| (?:and|but|so|because) ")


def mixed(own: list[Sentence], count: int, rng: random.Random) -> Iterator[Sentence]:
    """Sentences made of two or three of `own`."""
    short = [one.clauses[0] for one in own if len(one.clauses) == 1 and len(one.text) < 90]

    def of(*kinds: str) -> list[tuple[str, Label]]:
        return [clause for clause in short if clause[1].kinds[0] in kinds]

    lasting = [clause for clause in short if clause[1].lasts]
    facts = [one for one in of("fact", "project", "state") if not _JOINED.search(one[0])]
    firsts = [one for one in facts if one[0].startswith(("I", "My")) and len(one[0]) < 32]
    firsts += [one for one in firsts if one[1].topic == "name"] * 3
    asking, chat = of("request", "question"), of("feeling", "moment")
    wanting = [(text.removeprefix("I "), label) for text, label in asking if text.startswith("I")]
    fillers = [(text, _FILLER) for text in written.lines("fillers.txt")]
    recipes = (
        ((facts, facts), _BETWEEN_STATEMENTS),
        ((firsts, firsts), _BETWEEN_STATEMENTS),
        ((firsts, firsts, firsts), _BETWEEN_STATEMENTS),
        ((firsts, of("instruction")), (", so ", ", ", " and ")),
        ((lasting, asking), _BEFORE_ASKING),
        ((firsts, asking), _BEFORE_ASKING),
        ((firsts + lasting[::8], wanting), (" and ",)),
        ((asking, lasting), _AFTER_ASKING),
        ((chat, lasting), (", ", ", but ", " and ")),
        ((chat, asking), _BEFORE_ASKING),
        ((chat, lasting, asking), _RUNNING_ON),
        ((lasting, chat, asking), _RUNNING_ON),
        ((chat, chat, asking), _RUNNING_ON),
        ((chat, chat), _BETWEEN_STATEMENTS),
        ((chat, chat), _BETWEEN_STATEMENTS),
        ((fillers, lasting), (" ",)),
        ((fillers, firsts), (" ",)),
        ((fillers, asking + chat), (" ",)),
        ((of("pleasantry"), asking + chat + firsts), (", ", "! ", " ")),
        ((of("pleasantry"), of("pleasantry")), (", ", "! ", " ")),
    )
    for pools, joints in rng.choices(recipes, k=count):
        *opening, last = [rng.choice(pool) for pool in pools]
        if pools[0] is pools[-1] is firsts and rng.random() < 0.4:
            *opening[1:], last = [
                (_SUBJECT.sub("", one[0]), one[1]) for one in (*opening[1:], last)
            ]
        clauses = [(text.rstrip(".?!") + rng.choice(joints), label) for text, label in opening]
        first, *rest = *clauses, last
        yield Sentence((first, *((_continued(text), label) for text, label in rest)))


def placed(own: list[Sentence], count: int, rng: random.Random) -> Iterator[Sentence]:
    """Two facts with no joint: "I'm a welder living in Hull"."""
    whole = [one.clauses[0] for one in own if len(one.clauses) == 1 and one.label.lasts]
    trades = [one for one in whole if re.fullmatch(r"I'm an? \w+\.", one[0])]
    places = [
        (text.replace(verb, participle), label)
        for text, label in whole
        for verb, participle in _PARTICIPLES.items()
        if text.startswith((f"{verb}in ", f"{verb}at "))
    ]
    for text, label in rng.choices(trades, k=count):
        yield Sentence(((text.replace(".", " "), label), rng.choice(places)))


def fragments(own: list[Sentence], count: int, rng: random.Random) -> Iterator[Sentence]:
    """A few bare words, as in a search box. They are neither courtesy nor a statement."""
    words = [re.findall(r"(?<= )\w{5,}|\d+", one.text) for one in own if one.label.topic]
    for found in rng.choices(list(filter(None, words)), k=count):
        yield Sentence.of(" ".join(found[-rng.choice((1, 1, 2)) :]), ASIDE)


def stressed(own: list[Sentence], rng: random.Random) -> Iterator[Sentence]:
    """More of what must not be missed: matters of safety, brief lines, and near misses."""
    matters = [one for one in written.matters() if one.label.matters == "safety"]
    vital = [one for matter in matters * 4 for one in written.sentences_on(matter, rng)]
    vital += [one for one in own if one.label.matters == "safety"]
    yield from vital
    yield from (Sentence.of(saved(one.text, rng), one.label) for one in vital[::2])
    yield from mixed([*own, *vital * 4], 2000, rng)
    yield from (one for one in own if len(one.text) < 30)
    yield from list(written.sentences("sentences/near-misses")) * 5


def statements(sentences: list[Sentence], rng: random.Random) -> Iterator[Sentence]:
    """What may be cut from them, rightly or wrongly, to be read alone."""
    found: dict[str, Label] = {}
    for sentence in (hurried(one, random.Random(one.text)) for one in sentences):
        clauses = [(_LAST_JOINT.sub("", text), label) for text, label in sentence.clauses]
        for text, label in clauses:
            found.setdefault(text, label)
            is_long = len(text) > 45 and label.matters != "safety"
            if is_long and rng.random() < 0.5 and (cuts := list(_STRANDING.finditer(text))):
                stranded = text[rng.choice(cuts).end() :]
                found.setdefault(stranded, replace(label, alone="no", kept=None))
        if len(clauses) > 1 and rng.random() < 0.4:
            label = sentence.label
            aside = sum(len(text) for text, one in clauses if not one.lasts)
            # A wish is stored with the request that it explains.
            if aside > 30 and label.kinds != ("preference",):
                label = replace(label, alone="no")
            found.setdefault(sentence.text, label)
    found |= {text: found[bare] for text, bare in headed(found).items()}
    return (Sentence.of(text.strip(), label) for text, label in found.items() if text.strip())


def headed(texts: Iterable[str]) -> dict[str, str]:
    """A few of `texts`, each by itself after a heading that says nothing: "FYI: no nuts"."""
    headings, found = written.lines("headings.txt"), {}
    for text in texts:
        rng = random.Random(text)
        if rng.random() < 0.04 and len(text) < 80 and ":" not in text:
            found[f"{rng.choice(headings)}: {_SUBJECT.sub('', text)}"] = text
    return found


def framed(own: list[Sentence], rng: random.Random) -> Iterator[tuple[str, str]]:
    """Each frame, alone and in one breath with a statement, among sentences that frame nothing."""
    told = [one.text for one in own if one.label.lasts and one.text.startswith(("I", "My"))]
    for frame, text in list(written.frames()) * 5:
        said = rng.choice(told)
        yield frame, text if rng.random() < 0.7 else text.rstrip(".?!") + rng.choice(("", "."))
        if rng.random() < 0.5:
            first, last = rng.choices(((text, said), (said, text)), (2 * (frame != "closes"), 1))[0]
            yield frame, first.rstrip(".?!:,") + rng.choice(_BEFORE_ASKING) + _continued(last)
    plain = [one for one in own if one.label.kinds != ("supposed",)]
    plain = [one for one in plain if one.label.lasts or not _POINTING.search(one.text)]
    texts = {one.text for one in (*plain, *mixed(plain, 3000, rng))} | written.graded().keys()
    texts |= {pair.old for pair in (*written.pairs(), *pairing.sequels(rng))}
    yield from (("own", text) for text in sorted(texts))


def hurried(sentence: Sentence, rng: random.Random) -> Sentence:
    """Now and then without its full stop, or without its capitals and apostrophes too."""
    haste = rng.random()
    *opening, (text, label) = sentence.clauses
    clauses = [*opening, (text.rstrip(".") or text if haste < 0.25 else text, label)]
    if haste < 0.1:
        clauses = [(text.lower().replace("'", ""), label) for text, label in clauses]
    return Sentence(tuple(clauses))


def _continued(text: str) -> str:
    return text if re.match(r"I\b", text) else text[0].lower() + text[1:]


def reported(pair: Pair, rng: random.Random) -> Pair:
    """Now and then with the older statement as an agent would save it."""
    return replace(pair, old=saved(pair.old, rng, share=0.25))


def saved(text: str, rng: random.Random, share: float = 1) -> str:
    """A statement as an agent would save it, if it has a plain enough form: "Lives in Lyon."."""
    said = re.match(r"(?:I'm|I am|I (have)|I (\w+(?<!ed)(?<!ly))|(My)) (?!been|not)", text)
    if not said or rng.random() > share or said[2] in ("always", "never", "do", "can", "was"):
        return text
    verb = "has" if said[1] else f"{said[2]}s" if said[2] else "is"
    openings = (verb.capitalize(), f"The user {verb}", f"User {verb}")
    opening = rng.choice(("User's", "The user's") if said[3] else openings)
    return f"{opening} {text[said.end() :]}"


def wordier(pair: Pair, fillers: list[str], asking: list[str], rng: random.Random) -> Pair:
    """Now and then with a filler before a statement or a question after, which alter nothing."""

    def padded(text: str) -> str:
        chance = rng.random()
        if chance < 0.08:
            return f"{rng.choice(fillers)} {_continued(text)}"
        if chance < 0.12:
            return f"{text.rstrip('.')}, {_continued(rng.choice(asking))}"
        return f"{text} {rng.choice(asking)}" if chance < 0.15 else text

    return replace(pair, old=padded(pair.old), new=padded(pair.new))
