"""Which concepts and quotes open a conversation."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, tee, zip_longest

from memkit.entries import Concept, Quote
from memkit.policy import Policy
from memkit.recall import news
from memkit.storage.ledger import Tx, concepts
from memkit.text import judgement
from memkit.text.terms import terms

_CONSIDERED = 400
_MOST_PINS = 100
"""More lines than this fit no block. Which pins they are is decided among all of them."""
_CROWDING, _LEAST_CROWDED = 0.75, 0.6
"""From the third on one subject, each concept counts for less of its weight, down to a floor."""
_ENOUGH_NEWS, _LEAST_SHARE = 0.75, 0.5
"""So does one that mostly repeats the words of those that are chosen."""
_FADED = 1.5
_OPENING = 200
_BYLINE = re.compile(r"^[^:\n]{1,40}: ")
_NO_SUBJECT = frozenset(terms("like love enjoy prefer hate always never really now user use"))
_VITAL_TOPIC = re.compile("health|safety|medic|diet|allerg")
_PERHAPS_VITAL, _VITAL = 0.1, 0.5


@dataclass(frozen=True, slots=True)
class Chosen:
    """The session block's two lists. Each is cut from its end when room runs out."""

    leading: list[Concept | Quote]
    """The concepts, and the quotes that must stand among them."""
    quotes: list[Quote]


def choose(tx: Tx, scope: str | None) -> Chosen:
    """Health and safety, the other pins, then the heaviest, each after what perhaps changed it."""
    policy = tx.policy
    pins = sorted(concepts.pins(tx, scope), key=lambda one: -_danger(one))[:_MOST_PINS]
    room = policy.session_concepts - len(pins)
    quotes = _within_bytes(concepts.newest_quotes(tx, _CONSIDERED), policy)
    ranked: list[Concept | Quote] = [one for one in quotes if one.pinned and _danger(one) > _VITAL]
    ranked += [*pins, *_varied(_heaviest(tx, scope, len(pins), room), pins, room)]
    since = news.of(tx, [one.id for one in (*ranked, *quotes)], scope)

    def with_newer(entry: Concept | Quote) -> list[Concept | Quote]:
        newer = since[entry.id].newer if entry.id in since else []
        # A pin is the last to go for want of room, and must not be left there alone.
        return [*(replace(one, pinned=True) if entry.pinned else one for one in newer), entry]

    shown: dict[int, Concept | Quote] = {}
    for entry in ranked:
        group = {one.id: one for one in with_newer(entry) if one.id not in shown}
        held = sum(isinstance(one, Concept) for one in (shown | group).values())
        if entry.pinned or held <= policy.session_concepts:
            shown |= group
    rest: dict[int, Quote] = {}
    for one in (one for quote in quotes for one in with_newer(quote) if one.id not in shown):
        if isinstance(one, Quote):
            rest[one.id] = one
        else:
            shown[one.id] = one
    return Chosen(list(shown.values()), list(rest.values()))


def together(spaces: Sequence[Chosen], policy: Policy) -> Chosen:
    """The first space's choice with those of its shared spaces, in the same number of places.

    The shared get a third of them, or what the person leaves. None of the person's pins gives way.
    """
    own, *shared = spaces
    if not shared:
        return own
    theirs = list(filter(None, chain(*zip_longest(*(one.leading for one in shared)))))
    places = policy.session_concepts
    theirs = theirs[: max(places // 3, places - len(own.leading))]
    kept = [one for n, one in enumerate(own.leading) if one.pinned or n < places - len(theirs)]
    quotes = [*own.quotes, *(quote for one in shared for quote in one.quotes)]
    return Chosen([*kept, *theirs], _within_bytes(quotes, policy))


def _danger(entry: Concept | Quote) -> float:
    """How likely it is that not knowing this could harm somebody. 0 if it is hardly likely."""
    if isinstance(entry, Concept) and _VITAL_TOPIC.search(entry.topic or ""):
        return 1.0
    judged = judgement.read(entry.text.strip()[:_OPENING]).whole
    chance = float(judged.matters[judgement.MATTERS.index("safety")])
    return chance if chance > _PERHAPS_VITAL else 0.0


def _heaviest(tx: Tx, scope: str | None, pins: int, room: int) -> Iterator[tuple[Concept, bool]]:
    """Those after the pins, each with whether it is spent. The first few are mostly enough."""
    considered = max(_CONSIDERED, room)
    for start, stop in pairwise((pins, pins + min(3 * room, considered), pins + considered)):
        found = concepts.heaviest(tx, scope, stop, doubtful=False)[start:]
        demoted, least = concepts.demoted(tx, [one.id for one in found]), tx.policy.min_weight
        yield from ((one, one.id in demoted or one.weight < _FADED * least) for one in found)
        if len(found) < stop - start:
            return


def _varied(
    heaviest: Iterator[tuple[Concept, bool]], pins: Sequence[Concept], room: int
) -> list[Concept]:
    """As many as there is room for, in their order, passing over a subject that has enough."""
    subjects: dict[int, set[str]] = {}
    taken = Counter(subject for pin in pins for subject in _subjects(pin))

    def worth(concept: Concept, is_spent: bool) -> float:
        if concept.id not in subjects:
            subjects[concept.id] = _subjects(concept)
        # Being alone on its subject must not undo a demotion, nor let in what has all but faded.
        if is_spent:
            return concept.weight * _LEAST_SHARE * _LEAST_CROWDED
        before = [taken[subject] for subject in subjects[concept.id]] or [0]
        news = max(_LEAST_SHARE, min(1, before.count(0) / len(before) / _ENOUGH_NEWS))
        return concept.weight * news * max(_LEAST_CROWDED, _CROWDING ** max(0, max(before) - 1))

    chosen: dict[int, Concept] = {}
    for _ in range(room):
        best, most = None, -1.0
        heaviest, again = tee(heaviest)
        for place, (concept, is_spent) in enumerate(again):
            if concept.weight <= most:  # the rest are lighter, and none is worth over its weight
                break
            if place not in chosen and (value := worth(concept, is_spent)) > most:
                best, most = (place, concept), value
        if best is None:
            break
        place, concept = best
        chosen[place] = concept
        taken.update(subjects[concept.id])
    return [chosen[place] for place in sorted(chosen)]


def _subjects(concept: Concept) -> set[str]:
    """Its topic and its terms. Two concepts that share any of them are on one subject."""
    said = set(terms(_BYLINE.sub("", concept.text[:_OPENING]))) - _NO_SUBJECT
    return said | {f"topic {concept.topic}"} if concept.topic else said


def _within_bytes(quotes: Sequence[Quote], policy: Policy) -> list[Quote]:
    """The first quotes that fit, each whole. One that is too long makes way for the next."""
    kept: list[Quote] = []
    room = policy.session_quote_bytes
    for quote in quotes:
        size = len(quote.text.encode())
        if quote.pinned or (size <= room and len(kept) < policy.session_quotes):
            kept.append(quote)
            room -= size
    return kept
