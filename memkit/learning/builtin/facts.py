"""Lasting facts that a person states about themselves, and how each is filed."""

import re
from dataclasses import dataclass, replace
from functools import cache

from memkit.learning.builtin import wordings
from memkit.learning.builtin.lexicon import PASSING

_LONGEST = 240
_ABOUT_THEMSELVES = re.compile(r"(?:i|we|my|our) |.*\bcalls? me ", re.IGNORECASE)
_UNSURE = re.compile(
    rf"\b(?:{PASSING}|if|unless|used to|when i was|as a (?:kid|child))\b", re.IGNORECASE
)
# "I'm vegan today" passes, but "I moved to Oslo today" lasts.
_DATED_EVENT = re.compile(
    r"(.*\b(?:moved|relocated|started|joined|got|diagnosed)\b.*) (?:today|this \w+)$", re.IGNORECASE
)
_DENIAL = re.compile(
    r"(i(?: am)?) (?:no longer|(?:do )?not)( .+?)(?: any ?(?:more|longer))?$", re.IGNORECASE
)
_LEAVING = re.compile(r"i (?:have )?(?:left|quit) my job at (.+)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Fact:
    """How a fact is filed. `value` is the part of it that a later "no longer" would name."""

    topic: str
    slot: str | None = None
    pinned: bool = False
    value: str | None = None


# The first wording that matches decides.
_FILING = (
    (wordings.HEALTH, Fact("health", pinned=True)),
    (wordings.WAY_OF_EATING, Fact("diet", slot="diet", pinned=True)),
    (wordings.EATING, Fact("diet", pinned=True)),
    (wordings.HOME, Fact("home", slot="home")),
    (wordings.ROOTS, Fact("home")),
    (wordings.TIME_ZONE, Fact("home", slot="time zone")),
    (wordings.EMPLOYER, Fact("work", slot="employer")),
    (wordings.WORK, Fact("work")),
    (wordings.HOUSEHOLD_HEALTH, Fact("family", pinned=True)),
    (wordings.FAMILY, Fact("family")),
    (wordings.NAME, Fact("name", slot="name", pinned=True)),
    (wordings.AGE, Fact("personal", slot="age")),
    (wordings.PERSONAL, Fact("personal")),
    (wordings.INTERESTS, Fact("interests")),
)


def fact_in(clause: str) -> Fact | None:
    """The lasting fact that a plainly worded clause states, if any."""
    if len(clause) > _LONGEST or not _ABOUT_THEMSELVES.match(clause):
        return None
    if _UNSURE.search(event[1] if (event := _DATED_EVENT.match(clause)) else clause):
        return None
    for pattern, fact in _rules():
        if match := pattern.match(clause):
            return replace(fact, value=match.groupdict().get("value"))
    return None


def denied(clause: str) -> str | None:
    """What a clause says is not true: "I am vegan" for "I am no longer vegan"."""
    if match := _LEAVING.match(clause):
        return f"I work at {match[1]}"
    match = _DENIAL.match(clause)
    return match[1] + match[2] if match else None


@cache
def _rules() -> list[tuple[re.Pattern[str], Fact]]:
    """Compiled on first use, in the background, so that opening a memory does not wait for it."""
    return [
        (re.compile(pattern, re.IGNORECASE), fact)
        for patterns, fact in _FILING
        for pattern in patterns
    ]
