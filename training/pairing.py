"""Pairs that are drawn from the model-written text."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from memkit.text.terms import terms
from training.written import Matter, Pair, Sentence, paragraphs, rows

UNRELATED = ("more", "other")
OUTCOMES = {"ends": ("change", "withdrawal"), "stays": (*UNRELATED, "same")}
_BY_VALUES = {
    ("is", "is", False),
    ("is", "now", True),
    ("now", "now", False),
    ("is", "ends", False),
}
"""Two roles, and whether they have one value: how these are related shows only in the values."""
_BRIEF = 50
_SINGLE = re.compile(
    r"(?i)\b(?:liv(?:e|ing)|moved|based|relocated|work|job|joined|quit|i'?m an?)\b"
)
"""Two statements that both have such a word may well contradict each other."""


def pairs_on(matter: Matter, others: list[Matter], rng: random.Random) -> Iterator[Pair]:
    """One pair of each sort that a matter's wordings make."""
    first, second = rng.sample(matter.values, 2)
    another = ("change",) if matter.is_single else ("more",)
    for old, new, value, relations in (
        ("is", "is", first, ("same",)),
        *[("is", "is", second, another)] * 2,
        *[("is", "now", second, ("change",))] * 3,
        ("is", "now", first, ("same", "more")),
        ("now", "now", second, ("change",)),
        ("is", "against", first, ("change", "withdrawal")),
        ("is", "against", second, UNRELATED),
        ("against", "is", first, ("change",)),
        ("against", "against", second, UNRELATED),
        ("against", "against", first, ("same",)),
        *[("is", "ends", first, ("withdrawal",))] * 2,
        ("is", "ends", second, UNRELATED),
        ("ends", "is", first, ("change",)),
        ("is", "swaps", second, ("change",)),
        ("is", "refuses", first, ("change", "withdrawal")),
        ("asks", "now", second, ("change",)),
        ("asks", "ends", first, ("withdrawal",)),
        ("is", "asks", first, (*UNRELATED, "same")),
        ("is", "drops", first, ("withdrawal",)),
        *[("is", "also", second, UNRELATED)] * 2,
        ("is", "also", first, (*UNRELATED, "same")),
        ("also", "now", second, UNRELATED),
    ):
        if old in matter.wordings and new in matter.wordings:
            pair = Pair(relations, matter.say(old, first, rng), matter.say(new, value, rng))
            names_both = first.lower() in pair.old.lower() and value.lower() in pair.new.lower()
            if names_both or (old, new, value == first) not in _BY_VALUES:
                yield pair
    near = [other for other in others if other.label.topic == matter.label.topic]
    place = others.index(matter)
    beside = others[max(place - 3, 0) : place + 4]  # the files keep kindred matters together
    for other in (*rng.choices(beside, k=5), *rng.choices(near, k=4), rng.choice(others)):
        if other is not matter:
            # What leaves one matter true may well change the next.
            role = rng.choice([role for role in other.wordings if role != "also"])
            new = other.say(role, rng.choice(other.values), rng)
            said = "asks" if "asks" in matter.wordings and rng.random() < 0.2 else "is"
            yield Pair(UNRELATED, matter.say(said, first, rng), new)


def strangers(lasting: list[Sentence], count: int, rng: random.Random) -> Iterator[Pair]:
    """Statements on one topic, drawn at random: nearly all that a memory holds is unrelated."""
    by_topic = defaultdict(list)
    for sentence in lasting:
        by_topic[sentence.label.topic].append(sentence.text)
    # Two names or diets drawn at random do contradict each other.
    drawn = [one for one in lasting if one.label.topic not in (None, "name", "diet")]
    for old in rng.choices(drawn, k=count):
        new = rng.choice(by_topic[old.label.topic])
        if new != old.text and not (_SINGLE.search(old.text) and _SINGLE.search(new)):
            yield Pair(UNRELATED, old.text, new)


def chatter(own: list[Sentence], count: int, rng: random.Random) -> Iterator[Pair]:
    """Pairs that share a word and change nothing: a remark in passing, or two tastes."""
    by_word = defaultdict(list)
    for one in own:
        if one.label.kinds[0] in ("feeling", "moment", "question", "preference", "plan"):
            for word in sorted(set(re.findall(r"[a-z]{5,}", one.text))):
                by_word[word].append(one)
    for texts in rng.choices([found for found in by_word.values() if len(found) > 3], k=count):
        old, new = rng.sample(texts, 2)
        yield Pair(UNRELATED, old.text, new.text)


def stories(rng: random.Random) -> Iterator[Pair]:
    """Each line of a story, after a few earlier ones that it leaves true: the likest first."""
    for story in paragraphs("stories"):
        for place, new in enumerate(story):
            yield from (
                Pair(OUTCOMES["stays"], old, new) for old in _likest(new, story[:place], rng)[:3]
            )


def sequels(rng: random.Random) -> Iterator[Pair]:
    """Each statement before what leaves it true, what ends it, and what is said of others."""
    for outcome, old, new in rows("sequels/*"):
        yield from [Pair(OUTCOMES[outcome], old, new)] * 2
    people = [[line.split("\t") for line in paragraph] for paragraph in paragraphs("sequels")]
    for person in people:
        for old, *stays, ends in person:
            stranger = rng.choice(rng.choice(people))
            if stranger[0] != old:  # or any ending would seem to end anything
                yield Pair(UNRELATED, old, stranger[-1])
            yield from [Pair(OUTCOMES["stays"], old, new) for new in stays] * 2
            yield from [Pair(OUTCOMES["ends"], old, ends)] * (2 if stays else 4)
            if len(ends) < _BRIEF and rng.random() < 0.5:  # it may become true again
                yield Pair(OUTCOMES["ends"], ends, old)
            others = zip(*(row for row in person if row[0] != old), strict=True)
            for texts, count in zip(others, (1, 1, 2) if stays else (2, 4), strict=True):
                yield from (Pair(UNRELATED, old, new) for new in _likest(old, texts, rng)[:count])


def remarks(count: int, rng: random.Random) -> Iterator[Pair]:
    """Statements from chats that share a rare word. Hardly ever does one end the other."""
    texts, by_word = [text for _, text in rows("graded/[!p]*")], defaultdict(list)
    for text in texts:
        for word in dict.fromkeys(terms(text)):
            by_word[word].append(text)
    for new in rng.sample(texts, count):
        shared = [by_word[word] for word in terms(new) if len(by_word[word]) > 8]
        old = _likest(new, rng.sample(min(shared, key=len, default=texts), 8), rng)[0]
        if old != new and not (_SINGLE.search(old) and _SINGLE.search(new)):
            yield Pair(OUTCOMES["stays"], old, new)


def errands(own: list[Sentence], asides: list[str], rng: random.Random) -> Iterator[Pair]:
    """Each wish, before something asked in passing: with a word in common, and with none."""
    by_word = defaultdict(list)
    for text in asides:
        for word in dict.fromkeys(terms(text)):
            by_word[word].append(text)
    for wish in (one.text for one in own if one.label.kinds == ("preference",)):
        shared = [by_word[word] for word in terms(wish) if word in by_word]
        for texts in (*rng.sample(shared, min(len(shared), 1)), asides):
            yield Pair(UNRELATED, wish, rng.choice(texts))


def _likest(text: str, others: Sequence[str], rng: random.Random) -> list[str]:
    """`others`, those first that share most words with `text`."""
    words = set(terms(text))
    return sorted(rng.sample(others, len(others)), key=lambda one: -len(words & {*terms(one)}))
