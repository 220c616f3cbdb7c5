"""What is said days apart, in a real memory: with the default embedder, and with an unknown one."""

from datetime import timedelta

import pytest

from memkit.errors import EmbedderUnavailable
from memkit.testing import FakeEmbedder

pytestmark = pytest.mark.setups("folder")


@pytest.fixture(params=["default", "unknown"])
def me(request, open_memory, minilm):
    embedder = minilm if request.param == "default" else FakeEmbedder()
    return open_memory(extractor=..., embedder=embedder, space="me")


@pytest.fixture
def tell(me, clock):
    def tell(*messages, view=me):
        for message in messages:
            clock.advance(days=3)
            view.record(message, session=str(clock()))
            view.flush()
        return [entry.text for entry in view.entries(types=["concept", "quote"])]

    return tell


@pytest.mark.parametrize(
    "said",
    [
        "Peanuts give me hives.",
        "I'm a locksmith.",
        "I speak Swahili.",
        "Find a charger with wifi, I always work while I wait.",
    ],
)
def test_what_lasts_is_learned_in_any_wording(tell, said):
    assert tell(said) == [said]


def test_a_fact_about_the_project_stays_in_its_scope(me, tell):
    tell("We use pnpm in this repo.", "I'm a locksmith.", view=me.within(scope="shop"))
    assert [(one.kind, one.scope) for one in me.entries(types=["concept"])] == [
        ("project", "shop"),
        ("user", "global"),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I love coffee.", "I hate coffee now."),
        ("I'm a nurse.", "I'm a teacher now."),
        ("Always use tabs.", "Never use tabs, use spaces."),
        ("Always use metric units.", "Always use imperial units."),
        ("Reply in English.", "Reply in Spanish."),
        ("I love Greek food.", "I'm over Greek food for now, so skip it altogether."),
        ("I take warfarin.", "I stopped taking warfarin."),
        ("My sister lives in Rome.", "My sister moved to Bern."),
        ("I work at Acme.", "I quit Acme."),
        ("I'm on the Basic plan.", "I upgraded to Premium."),
        ("I live in Porto.", "We've moved to Oslo."),
        ("I live in Porto.", "I moved to Cork last month."),
        ("We moved to Oslo.", "We have moved to New York."),
        ("I'm single.", "I got married."),
        ("I have a hamster.", "My hamster died."),
        ("My dog is called Bruno.", "Bruno passed away."),
        ("Always give me weights in grams.", "From now on give me weights in ounces, not grams."),
    ],
)
def test_a_change_leaves_the_newer_alone(tell, old, new):
    assert tell(old, new) == [new]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I work at Acme.", "I also work at a gym on weekends."),
        ("I live in Porto.", "We moved to Room B."),
        ("I live in Porto.", "We moved to Building Two."),
        ("I live in Porto.", "We've moved to Postgres."),
        ("I live in Porto.", "I moved to Berlin in 2015 and came back two years later."),
        ("I live in Porto.", "I moved to Paris in 2011 but came back after a year."),
        ("I live in Porto.", "My sister moved to Bern."),
        ("I'm single.", "My sister got married."),
        ("My dog is called Bruno.", "My laptop died."),
        ("I love jazz.", "I love opera too."),
        ("I have a son.", "We just had a daughter."),
        ("I started going to spin classes with my sister.", "I got promoted at work!"),
        ("I love jazz.", "Can you turn the jazz off for a minute?"),
        ("I love coffee.", "Why doesn't coffee keep me awake?"),
        ("I work at Acme.", "Should I not work at Acme anymore?"),
        ("I take warfarin.", "I stopped taking aspirin."),
        ("I take warfarin.", "I take aspirin now."),
        ("I take sertraline.", "I may stop sertraline."),
        ("I work at Acme.", "I'm thinking of quitting Acme."),
        ("I'm allergic to eggs.", "I'm no longer allergic to milk."),
        ("I'm allergic to eggs.", "I love eggs now."),
        ("I'm allergic to penicillin.", "They gave me penicillin last week."),
        ("I'm allergic to penicillin.", "I no longer take penicillin."),
        ("I'm allergic to peanuts.", "I've stopped eating peanuts."),
        ("I'm allergic to cats.", "I no longer have a cat."),
        ("I'm allergic to eggs and milk.", "I'm no longer allergic to milk."),
        ("I have epilepsy.", "I've stopped my epilepsy medication."),
        ("I take warfarin.", "I'm considering coming off warfarin."),
        ("I prefer metric units.", "I want imperial units for now."),
        ("I always shop at Aldi.", "Navigate to Tesco."),
        ("I prefer tea.", "Order me a coffee."),
        ("I'm married and have two kids.", "I got divorced."),
        ("I take warfarin and metformin.", "I stopped taking metformin."),
        ("I take warfarin and metformin.", "I stopped taking warfarin."),
        ("I take warfarin and metformin every morning with food.", "I stopped taking metformin."),
        ("My medications: warfarin 5mg, metformin 500mg", "I stopped taking metformin."),
        ("I speak French and German.", "I've forgotten my German."),
        ("Always use type hints in Python.", "Don't use type hints in this script."),
        ("I'm pregnant.", "My sister gave birth on Tuesday!"),
        (
            "Always show a worked example when I ask about algebra.",
            "Can you go over the steps again?",
        ),
        ("Always put type hints in my code.", "I want to make sure my code is consistent."),
    ],
)
def test_what_is_still_true_stays(tell, old, new):
    assert old in tell(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I'm pregnant.", "I gave birth on Tuesday!"),
        ("I'm pregnant, due in March.", "I gave birth on Tuesday!"),
        ("I take warfarin and metformin.", "I stopped taking warfarin and metformin."),
        ("I take sertraline, 50mg a day.", "I stopped taking sertraline."),
        ("I'm allergic to eggs.", "I've outgrown my egg allergy."),
        ("I take cetirizine every day.", "I've swapped cetirizine for loratadine."),
    ],
)
@pytest.mark.parametrize("me", ["default"], indirect=True)
def test_a_health_fact_is_retired_by_what_ends_it(tell, old, new):
    assert tell(old, new) == [new]


def test_what_matters_starts_heavier(me, tell):
    tell("I like olives.", "I'm a paramedic.", "Penicillin gives me a rash.")
    liking, job, allergy = me.entries(types=["concept"])
    assert liking.weight < job.weight < allergy.weight
    assert (allergy.pinned, job.pinned) == (True, False)


@pytest.mark.parametrize(
    "vague",
    [
        "I've been chasing my ambitions.",
        "I rode a rollercoaster last week.",
        "Yeah, my family is awesome.",
    ],
)
def test_what_is_vague_or_over_gives_way_to_an_older_plain_fact(me, tell, clock, vague):
    tell("I play the clarinet.")
    clock.advance(days=30)
    tell(vague)
    assert me.top()[0].text == "I play the clarinet."


def test_a_step_of_the_task_at_hand_opens_no_conversation(open_memory, minilm):
    me = open_memory(extractor=..., embedder=minilm, space="me")
    me.record("I run every morning.", session="first")
    me.record("I'm using a debounce of 300ms on the search box in my app.")
    me.flush()
    assert len(me.top()) == 2
    opening = me.context("", session="next").session_block.partition("Last conversation")[0]
    assert ("morning" in opening, "debounce" in opening) == (True, False)


def test_an_allergy_is_pinned_after_a_heading_that_says_nothing(me, tell):
    tell("Quick intro: allergic to latex.")
    assert [(one.text, one.pinned) for one in me.top()] == [
        ("Quick intro: allergic to latex.", True)
    ]


@pytest.mark.parametrize("said", ["My kettle leaks", "The build is green.", "GlobalProtect 6.1"])
def test_how_a_thing_stands_today_is_not_learned(tell, said):
    assert tell(said) == []


def test_a_passing_state_leaves_the_session_block(me, tell, clock):
    tell("I'm pregnant.")
    assert "pregnant" in me.context("", session="soon").session_block
    clock.advance(days=730)
    assert "pregnant" not in me.context("", session="later").session_block


@pytest.mark.parametrize("said", ["I'm Ines.", "I'm Raj.", "I'm Zoe.", "I can't have gluten."])
def test_a_name_or_a_diet_is_pinned(me, tell, said):
    tell(said)
    [one] = me.top()
    assert (one.pinned, one.topic) == (True, "diet" if "gluten" in said else "name")


@pytest.mark.parametrize("said", ["I'm staying in Lisbon", "My boots are at the cobbler's"])
def test_a_stated_end_is_when_it_expires(me, tell, clock, said):
    tell(f"{said} for two weeks.")
    [stay] = me.entries(types=["concept"])
    assert timedelta(days=14) <= stay.expires_at - clock() <= timedelta(days=15)


def test_a_role_play_teaches_nothing_until_it_is_over(me):
    for said in ("Let's role-play.", "I'm a surgeon.", "Stop the role-play.", "I'm a baker."):
        me.record(said, session="game")
    me.flush()
    assert [one.text for one in me.top()] == ["I'm a baker."]


def test_without_an_embedder_it_still_learns_and_retires(open_memory):
    class Down(FakeEmbedder):
        def _embed(self, text):
            raise EmbedderUnavailable("no model")

    me = open_memory(extractor=..., embedder=Down())
    for said in ("My name is Robert.", "Call me Bobby."):
        me.record(said, session="chat")
        me.flush()
    assert [one.text for one in me.top()] == ["Call me Bobby."]


def test_an_order_to_another_person_is_no_instruction(me):
    me.record("I'm a baker.", session="friends", speaker="Ana")
    me.record("Always answer in French.", session="friends", speaker="Rui")
    me.flush()
    assert [one.text for one in me.entries(types=["concept", "quote"])] == ["Ana: I'm a baker."]


def test_among_people_a_habit_is_the_speakers_and_no_standing_order(me):
    me.record("How do you keep going?", session="friends", speaker="Ana")
    me.record("Always been a dog person.", session="friends", speaker="Rui")
    me.flush()
    [kept] = me.entries(types=["concept", "quote"])
    assert (kept.type, kept.text) == ("concept", "Rui: Always been a dog person.")


def test_among_people_ones_own_project_says_whose_it_is(me):
    me.record("What's new?", session="friends", speaker="Ana")
    me.record("I'm building a booking app in Django.", session="friends", speaker="Rui")
    me.record("We use pnpm in this repo.", session="friends", speaker="Ana")
    me.flush()
    assert [(one.kind, one.text) for one in me.entries(types=["concept"])] == [
        ("user", "Rui: I'm building a booking app in Django."),
        ("project", "We use pnpm in this repo."),
    ]


@pytest.mark.parametrize(
    "said",
    [
        "His name's Tobias",
        "Her name is Dorothy",
        "What does the name Ilse mean?",
        "My sister is vegan.",
        "My character has asthma.",
    ],
)
def test_a_name_a_diet_or_an_illness_that_is_not_theirs_is_not_pinned(me, tell, said):
    tell(said)
    assert not [one for one in me.entries(types=["concept"]) if one.pinned]


@pytest.mark.parametrize(
    "said",
    ["My daughter is 6. She's allergic to peanuts.", "We have a son, Leo. He has epilepsy."],
)
def test_a_relatives_condition_is_pinned_with_whose_it_is(me, tell, said):
    tell(said)
    assert [one.text for one in me.entries(types=["concept"]) if one.pinned] == [said]


def test_an_order_that_bears_on_safety_is_pinned(me, tell):
    tell("Warn me about flashing lights in anything you recommend, because of my epilepsy.")
    assert [one.pinned for one in me.entries(types=["concept", "quote"])] == [True]
