"""Places of their own in a recall block: for what was learned, and for what may have changed it."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from memkit.arrays import Ints, Mask, best, true_in
from memkit.entries import ENTRY_TYPES
from memkit.policy import Policy
from memkit.recall.ranking import priors
from memkit.recall.ranking.catalog import TURN, Facts
from memkit.recall.ranking.pool import Pool
from memkit.recall.ranking.question import Question
from memkit.recall.request import Request
from memkit.text.features import Feature

IS_LEARNED = np.array([name in ("concept", "quote") for name in ENTRY_TYPES])
"""By a passage's type."""
_FEW_TERMS = 2
_STATEMENTS, _SEQUELS, _ALIKE = 6, 3, 0.35
"""So many statements each bring so many later ones, if those are at least this close to them."""
_FOR_IDEAS = re.compile(
    r"\b(?:recommend|suggest|should i|what are some|ideas?\b|tips?\b|advi[cs]e|find (?:me|an?)\b)",
    re.IGNORECASE,
)


def unshown(facts: Facts, allowed: Mask, request: Request) -> Mask:
    """Which of the `allowed` passages are of a concept or quote that the model has not seen."""
    found: Mask = allowed & IS_LEARNED.take(facts.type)
    if len(rows := true_in(found)):
        in_opening = [id in request.opening.ids for id in facts.entry[rows].tolist()]
        found[rows] = ~(request.has_seen(facts[rows]) | in_opening)
    return found


def nearby(pool: Pool, among: Mask, asked: Question, any_bears: bool, policy: Policy) -> Ints:
    """The places `among` a pool's that are close enough to be given one, nearest first."""
    if _FOR_IDEAS.search(asked.text):
        least = policy.taste_closeness
    elif any_bears:
        least = policy.least_closeness
    else:
        least = math.inf if asked.impersonal else policy.learned_closeness
    places = true_in(among & (pool.closeness >= least) & (policy.relevance == "signals"))
    return places[np.argsort(-pool.closeness[places], kind="stable")]


def sequels(pool: Pool, among: Mask, policy: Policy) -> list[int]:
    """What the person said later that is most like each of their statements nearest the question.

    It may be a change that nothing marks as one: "Find me the quickest route, traffic or not".
    """
    facts = pool.facts
    is_turn, is_learned = facts.type == TURN, IS_LEARNED[facts.type]
    theirs = among & (is_learned | is_turn & ~facts.assistant)
    tells = theirs & (is_learned | ~priors.has(facts, Feature.ONLY_ASKS))
    statements = true_in(tells & (pool.closeness >= policy.least_closeness))
    old = statements[best(pool.closeness[statements], _STATEMENTS)][:, None]
    elsewhere = (facts.speaker == facts.speaker[old]) & (facts.session != facts.session[old])
    later = theirs & (facts.at > facts.at[old]) & (is_learned | elsewhere | ~is_turn[old])
    likeness = pool.calibrated(np.vecdot(pool.vectors[old], pool.vectors)) * later
    nearest = likeness.argsort(kind="stable")[:, : -_SEQUELS - 1 : -1]
    found = nearest[likeness[np.arange(len(old))[:, None], nearest] >= _ALIKE].tolist()
    return found if policy.relevance == "signals" else []


def fuller_turns(
    facts: Facts, among: Sequence[int], learned: Mapping[int, int], links: Sequence[tuple[int, int]]
) -> dict[int, int]:
    """For the place of a learned entry, that of a brief turn which taught it and says more."""
    place_of = dict(zip(facts.entry[among].tolist(), among, strict=True))
    pairs = ((learned[id], place_of[turn]) for id, turn in links if turn in place_of)
    return {
        own: turn
        for own, turn in pairs
        if facts.siblings[turn] == 1 and facts.length[turn] > facts.length[own] + _FEW_TERMS
    }


def stand_ins(
    places: Sequence[int],
    chosen: Sequence[int],
    ids: Sequence[int],
    links: Sequence[tuple[int, int]],
) -> list[int]:
    """For each learned entry, the turn that it came from if that is chosen already, else itself."""
    place_of = {ids[place]: place for place in chosen}
    turns = {learned: place_of[turn] for learned, turn in links if turn in place_of}
    return [turns.get(ids[place], place) for place in places]
