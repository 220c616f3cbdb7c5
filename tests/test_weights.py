from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

from memkit import InvalidInput, Policy


def weight(view, concept):
    return view.get(concept.id).weight


def test_a_weight_halves_every_hundred_days_down_to_the_floor(ana, clock):
    concept = ana.learn("Keeps bees.")
    assert concept.weight == 1
    clock.advance(days=100)
    assert weight(ana, concept) == approx(0.5)
    clock.advance(days=2000)
    assert weight(ana, concept) == 0.05


def test_a_recall_bumps_after_decay_and_counts(ana, clock):
    concept = ana.learn("Keeps bees on the roof.")
    clock.advance(days=100)
    ana.recall("bees on the roof")
    bumped = ana.get(concept.id)
    assert (bumped.weight, bumped.access_count) == (approx(0.55), 1)
    assert bumped.last_touched == clock.now


def test_looking_changes_nothing(ana):
    concept = ana.learn("Keeps bees on the roof.")
    assert ana.recall("bees on the roof", silent=True)
    assert ana.within(read_only=True).recall("bees on the roof")
    assert ana.top() and ana.context(session="s").session_block and ana.file_block("bees/roof.py")
    assert ana.get(concept.id) == concept


def test_reinforcing_and_demoting_wait_out_the_refractory_period(ana, clock):
    concept = ana.learn("Keeps bees.", pinned=True)
    assert ana.reinforce(concept.id) is True
    clock.advance(seconds=59)
    assert (ana.reinforce(concept.id), ana.demote(concept.id)) == (False, False)
    assert weight(ana, concept) == approx(1.4)
    clock.advance(seconds=1)
    assert ana.demote(concept.id) is True
    assert weight(ana, concept) == approx(0.9)


def test_a_weight_stays_within_its_bounds(open_memory):
    memory = open_memory(policy=Policy(use_bump=3, refractory_seconds=0))
    concept = memory.learn("Keeps bees.")
    assert [memory.learn("Keeps bees.").weight for _ in range(2)] == [4, 5]
    for _ in range(12):
        memory.demote(concept.id)
    assert weight(memory, concept) == 0.05


def test_only_a_concept_has_a_weight_to_move(ana):
    with pytest.raises(InvalidInput, match="is a turn"):
        ana.reinforce(ana.record("Hello").id)


def test_concurrent_bumps_all_count(ana):
    concept = ana.learn("Keeps bees on the roof.")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(ana.recall, ["bees on the roof"] * 24))
    assert (weight(ana, concept), ana.get(concept.id).access_count) == (approx(2.2), 24)


def test_a_pinned_concept_does_not_decay_and_comes_first(ana, clock):
    allergy = ana.learn("Is allergic to sesame.", pinned=True)
    clock.advance(days=400)
    recent = ana.learn("Keeps bees.")
    ana.reinforce(recent.id)
    assert [(one.id, one.weight) for one in ana.top()] == [
        (allergy.id, 1),
        (recent.id, approx(1.4)),
    ]
    ana.pin(allergy.id, False)
    clock.advance(days=100)
    assert [one.weight for one in ana.top()] == [approx(0.7), approx(0.5)]


@pytest.mark.parametrize(("half_life", "first"), [(100, "Old"), (10, "New"), (1000, "Old")])
def test_top_orders_by_decayed_weight_under_the_policy_in_force(
    open_memory, clock, half_life, first
):
    memory = open_memory()
    memory.reinforce(memory.learn("Old").id)
    clock.advance(days=30)
    memory.learn("New")
    assert open_memory(policy=Policy(half_life_days=half_life)).top()[0].text == first


def test_topics_are_normalised_bumped_and_decay_in_sixty_days(ana, clock):
    assert ana.touch_topic("  Home   COOKING for two ").name == "home cooking for"
    clock.advance(days=60)
    assert ana.touch_topic("home cooking for").weight == approx(0.55)
    ana.learn("Flies from Porto.", topic="Travel")
    assert [topic.name for topic in ana.topics()] == ["travel", "home cooking for"]


def test_a_scope_lists_its_topics_and_the_global_ones_each_once(ana):
    ana.touch_topic("bread")
    ana.within(scope="taxes").touch_topic("receipts")
    recipes = ana.within(scope="recipes")
    for name in ("bread", "bread", *(f"dish {n}" for n in range(25))):
        recipes.touch_topic(name)
    names = [topic.name for topic in recipes.topics()]
    assert (names[0], names.count("bread"), len(names)) == ("bread", 1, 20)
    assert "receipts" not in [topic.name for topic in recipes.topics(k=100)]


def test_a_bumped_concept_takes_its_place_among_the_others_by_its_new_weight(ana, clock):
    bees, pinned = ana.learn("Keeps bees on the roof."), ana.learn("Feeds the bees.", pinned=True)
    clock.advance(days=100)
    between = ana.learn("Plays chess.")
    clock.advance(days=100)
    assert [one.id for one in ana.top()] == [pinned.id, between.id, bees.id]
    for _ in range(6):
        ana.recall("bees")
    assert (weight(ana, bees), weight(ana, pinned)) == (approx(0.55), approx(1.3))
    assert [one.id for one in ana.top()] == [pinned.id, bees.id, between.id]


def test_a_bump_after_very_many_half_lives_starts_from_the_floor(open_memory, clock):
    ana = open_memory(policy=Policy(half_life_days=0.01, topic_half_life_days=0.01))
    bees = ana.learn("Keeps bees on the roof.", topic="bees")
    clock.advance(days=1000)
    ana.recall("bees on the roof")
    assert (weight(ana, bees), ana.touch_topic("bees").weight) == (approx(0.1), approx(0.1))
