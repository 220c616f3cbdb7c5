"""What the built-in extractor keeps of realistic messages, by their words alone.

Many of these are in the training text too: they guard what must keep working, and measure nothing.
"""

import pytest

from memkit.learning.builtin import BuiltinExtractor
from memkit.learning.lessons import Exchange, QuoteLesson


class Nothing:
    def nearest(self):
        return []

    def topics(self):
        return []


def lessons(message, **exchange):
    return BuiltinExtractor().extract(Exchange(prompt=message, **exchange), Nothing())


def kept(message):
    return [getattr(lesson, "said", None) or lesson.text for lesson in lessons(message)]


def lines(text):
    return [line.strip().replace("⏎", "\n") for line in text.strip().splitlines()]


FACTS = {
    ("name", True): """
        My name is Ana.
        my name is ana
        My name's Ana Sofia Duarte
        I'm Priya.
        I’m Élodie
        im sam
        Call me Bob.
        You can call me Dr. Okafor
        please call me jo
        Everyone calls me Kit
        From now on, please call me Annie
        Call me Bo from now on.
        I go by Max
        My name is Will.
        My name is Ahmed
        I'm Mohammed.
        My name is Mildred.
        My name is August Sterling
        I'm Manish
        My pronouns are they/them.
    """,
    ("home", False): """
        I live in Lyon.
        i live in porto
        I've moved to Oslo.
        ive just moved to oslo
        We moved to Porto in May.
        I moved from Leeds to New York last month
        I now live in São Paulo
        I'm based in the Netherlands.
        I live in Porto, Portugal.
        I live in a small flat in Graz.
        I've been living in Beijing for three years
        I live in St. Louis now.
        I moved to Oslo 2 years ago
        I live in McLean, Virginia
        I live at 12 Baker Street
        I moved to Oslo today!
        I recently relocated to Denver for work.
        I live alone.
        I live in a small apartment.
    """,
    ("work", False): """
        I work at Acme.
        i work for the nhs
        I work at Home Depot
        I now work at Globex.
        I just started a new job at Initech!
        I'm a data engineer at Spotify.
        I work as a nurse at St Mary's
        I've joined Stripe as a product manager.
        I left Acme and joined Globex.
        I work for a small bank
        I'm a nurse.
        im a senior backend developer
        I work as a beekeeper.
        I work in finance
        I run a small bakery in Ghent.
        I'm retired
    """,
    ("health", True): """
        I'm allergic to peanuts.
        im allergic to shellfish and sesame
        I am severely allergic to penicillin!
        I'm allergic to peanuts, cashews and eggs.
        I have a nut allergy.
        I have an allergy to latex
        I've got type 1 diabetes
        I'm lactose intolerant
        I was diagnosed with ADHD last year.
        I take warfarin every day.
        I use a wheelchair
        I'm 20 weeks pregnant
        I have coeliac disease.
        My son is allergic to eggs.
        im alergic to penicilin
        Latex gives me hives.
        I take warfarin, so I have to watch what I mix it with.
    """,
    ("diet", True): """
        I'm vegan.
        I am a vegetarian
        i've been vegan for six years
        I'm pescatarian now.
        I don't eat pork.
        i dont drink alcohol
        I never eat red meat.
        I can't have gluten
        I keep kosher.
        I'm on a low-carb diet
    """,
    ("family", False): """
        My sister lives in Rome.
        My brother works at Google.
        My wife's name is Marta.
        My daughter Ines is 6 years old.
        I have two kids.
        I'm married to Tom.
    """,
    ("pets", False): """
        I have a dog named Biscuit
        my cat is called miso
    """,
    ("interests", False): """
        I love hiking
        My favourite colour is green.
    """,
}


@pytest.mark.parametrize(
    ("message", "filed"),
    [(message, filed) for filed, messages in FACTS.items() for message in lines(messages)],
)
def test_a_lasting_fact_is_kept_as_typed_with_its_topic_and_pin(message, filed):
    [lesson] = lessons(message)
    assert (lesson.topic, lesson.pinned) == filed
    assert message.endswith(lesson.text)
    assert len(lesson.text) > len(message) / 2


INSTRUCTIONS = """
    Always squash commits.
    Always double check your math.
    Never lie to me.
    Never mock databases in tests.
    Never cook with peanut oil.
    Always answer in metric units.
    never use emojis
    Please always cite your sources.
    Never say "as an AI".
    Always use `ruff`, never flake8.
    Always hyphenate compound adjectives.
    Always bracket the optional arguments.
    Always translate foreign quotations into English.
    Never tell me the ending of a film.
    You should always double-check dates.
    I want you to never apologise.
    Could you always put the summary first?
    From now on, reply in Spanish.
    Use tabs from now on
    Going forward please keep it brief.
    When I ask for code, use Python.
    When writing emails, always sign off with my initials.
    Whenever I paste a stack trace, explain the cause first.
    If you're unsure, say so.
    In code reviews, never comment on formatting.
    Don't ever suggest flights with a layover.
    dont use bullet points
    Don't call me sir.
    Stop apologising.
    Keep your answers short.
    No emojis please
    metric units only
    i prefer short answers
    I like concise explanations.
    Dates should always be in ISO format.
    Never, ever use semicolons.
    Always use this format: YYYY-MM-DD
    Always start with: "Hi boss"
    Never pretend to be human.
    I don't want you to use emojis.
    Please be brief in your answers.
    In the future, please give me sources.
    When you translate for me, keep the original line.
    Cite the page whenever I ask about a book.
    Never use tabs, I hate them.
    Always give me the vegetarian option first.
    From now on, give me distances in miles.
    Never put me in a ground-floor room.
"""


@pytest.mark.parametrize("message", lines(INSTRUCTIONS))
def test_a_standing_instruction_is_kept_whole_as_a_quote(message):
    assert lessons(message) == [QuoteLesson(said=message)]


PREFERENCES = """
    My preferred language is Rust.
    I prefer tea to coffee.
    I prefer window seats, they let me sleep.
    I always use pnpm.
    I prefer not to use ORMs
    I don't like cilantro.
    Find me a hotel with a bath, I can't stand showers.
    Put on Radio 3. It's the station I like best.
    I get seasick, so I never book boat trips.
"""


@pytest.mark.parametrize("message", lines(PREFERENCES))
def test_a_preference_is_kept_with_whatever_explains_it(message):
    assert kept(message) == [message]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Hi, I'm Ana and I live in Porto", ["I'm Ana", "I live in Porto"]),
        ("hey im sam and im vegan", ["im sam", "im vegan"]),
        ("I live in Porto and work at Acme.", ["I live in Porto", "work at Acme."]),
        ("I'm Ana, a nurse, and allergic to latex", ["I'm Ana", "a nurse", "allergic to latex"]),
        ("I live in Lyon and am allergic to nuts.", ["I live in Lyon", "am allergic to nuts."]),
        ("I'm vegan, what should I cook?", ["I'm vegan"]),
        ("im vegan what should i cook", ["im vegan"]),
        ("I'm vegan, dinner ideas?", ["I'm vegan"]),
        ("Can you suggest a snack? I'm allergic to nuts.", ["I'm allergic to nuts."]),
        ("Suggest a snack, I'm allergic to nuts", ["I'm allergic to nuts"]),
        ("Since I'm diabetic, which fruit is best?", ["I'm diabetic"]),
        ("Remember that I'm allergic to bees.", ["I'm allergic to bees."]),
        ("FYI: I don't eat pork", ["I don't eat pork"]),
        ("Actually, I've moved to Oslo.", ["I've moved to Oslo."]),
        ("I'm vegan, so never suggest meat.", ["I'm vegan", "never suggest meat."]),
        ("I prefer trains, can you plan a trip to Bern?", ["I prefer trains"]),
        ("Thanks! Always show your working. What is 12% of 80?", ["Always show your working."]),
        (
            "My sister lives in Rome and I live in Bari",
            ["My sister lives in Rome", "I live in Bari"],
        ),
        ("About me:\n- I'm a teacher\n- I have two cats", ["I'm a teacher", "I have two cats"]),
        ("I have two kids: Rui and Eva. I live in Faro.", ["I have two kids", "I live in Faro."]),
        ("Fix it:\n```\n# Never use eval\n```\nAlways add type hints.", ["Always add type hints."]),
        ("I'm a nurse. Proofread this: I live in Rome. I'm vegan.", ["I'm a nurse."]),
        ("About me:\n- Based in Leeds\n- Allergic to nuts", ["Based in Leeds", "Allergic to nuts"]),
        ("I'm a nurse: always use metric units.", ["I'm a nurse", "always use metric units."]),
        ("I live in Leeds--allergic to nuts", ["I live in Leeds", "allergic to nuts"]),
        ("I'm vegan, if that helps.", ["I'm vegan"]),
        ("Just so you know I have asthma", ["I have asthma"]),
        ("Quick note before we start: I'm diabetic.", ["I'm diabetic."]),
        ("You said to use butter but I'm vegan.", ["I'm vegan."]),
        ("I told you I'm vegan!", ["I'm vegan!"]),
        ("As a vegan, what can I eat?", ["As a vegan"]),
        ("I got your message. I live in Oslo.", ["I live in Oslo."]),
        ("I'm allergic to nuts and need a recipe for tonight", ["I'm allergic to nuts"]),
        ("I'm a teacher living in Madrid.", ["I'm a teacher", "living in Madrid."]),
        ("I forgot to say I'm allergic to eggs", ["I'm allergic to eggs"]),
        ("hey! quick intro: im maya, and im coeliac", ["im maya", "im coeliac"]),
        ("Write me a meal plan. I'm vegetarian.", ["I'm vegetarian."]),
        ("I'm dyslexic, so proofread this. I live in Rome.", ["I'm dyslexic"]),
        ("I'm allergic to nuts.\n-\nI live in Rome.", ["I'm allergic to nuts.", "I live in Rome."]),
        (
            "I'm allergic to nuts, eggs and milk, so rewrite this.",
            ["allergic to nuts, eggs and milk"],
        ),
        ("Hi, I'm vegan, so translate this. I live in Rome.", ["I'm vegan"]),
        ("Can you make that dairy free? I'm vegan.", ["I'm vegan."]),
        ("Thanks, Mel! I live in Oslo now.", ["I live in Oslo now."]),
        (
            "I translate for a living. I live in Riga.",
            ["I translate for a living.", "I live in Riga."],
        ),
    ],
)
def test_each_thing_said_in_one_breath_is_kept_apart(message, expected):
    found = kept(message)
    assert len(found) == len(expected)
    assert all(part.rstrip(".") in text for part, text in zip(expected, found, strict=True))


@pytest.mark.parametrize(
    "message",
    [
        "I've finished the rewrite of our billing service, covering invoices, refunds and tax.",
        "I have three cats: Pip, Olive and Momo.",
        "I speak three languages: Polish, German and English.",
        "Our stack: Django, Postgres and Redis.",
        "I go to a writing group, where we're given a prompt every week and have to write a page.",
    ],
)
def test_a_detail_stays_with_what_it_tells_of(message):
    assert kept(message) == [message]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("I have two allergies: latex and kiwi.", "I have two allergies: latex and kiwi."),
        ("Allergies: peanuts and shellfish", "Allergies: peanuts and shellfish"),
        ("Allergies:\nlatex, kiwi", "Allergies: latex, kiwi"),
        (
            "I'm allergic to:\npeanuts\nsoy\nsesame\nThanks!",
            "I'm allergic to: peanuts, soy, sesame",
        ),
        ("My allergies:\n- latex\n- kiwi\nThanks!", "My allergies: latex, kiwi"),
        ("My allergies: \r\n\r\n1. latex\r\n2. kiwi\r\n", "My allergies: latex, kiwi"),
    ],
)
def test_a_heading_is_pinned_with_what_it_lists(message, expected):
    assert [(one.text, one.pinned) for one in lessons(message)] == [(expected, True)]


def test_the_rules_of_a_list_stay_apart_and_a_list_to_work_on_is_left():
    rules = ["never use tabs", "always write tests"]
    assert kept("My rules:\n- never use tabs\n- always write tests") == rules
    assert kept("My code:\nimport os\nprint(1)") == []
    assert kept("Sort these:\n- vegan\n- diabetic") == []


def test_a_colon_after_ones_children_introduces_no_paste_but_one_after_emails_does():
    assert "I live in Faro." in kept("I have six kids: Rui is the eldest. I live in Faro.")
    assert kept("I have two emails: I am a doctor. I live in Rome.") in ([], ["I have two emails"])


LEFT_ALONE = {
    "only worded like a rule or a fact": """
        Never Let Me Go was sad.
        Always wonderful to hear from you.
        Never went there myself.
        Always handy to have around.
        Always full of surprises!
        They're my little friends, always warm to the touch.
        My name is Polish.
        I am the owner of this bug.
        I'm working at the library.
    """,
    "small talk": """
        I'm tired
        I'm Sorry
        I'm OK
        I'M DONE
        hi im new
        never mind
        Never mind the typo.
        I'll always remember that.
        Always a pleasure!
        Always happy to chat
        Never heard of it.
        Never give up on your dreams!
        Never thought the fix was so easy
        Don't worry about it.
        I love it!
        I like the second one
        I love your explanations
        I like how you did that
        I have a question.
        I'm a bit lost
        My name is on the list.
        My name is misspelled
        Call me later
        call me crazy but it works
        Call me a taxi.
        Yeah, Maria.
        I live in fear of merge conflicts.
        I work at my desk
        I'm allergic to Mondays
        I have two children in the tree node
        I'm working for the first time with Rust
        They are kind and always make time for me.
        Never have time for the gym
        Never do that again
        I prefer not to say
        I'm meeting Bob, a nurse.
        Each time I run it, it crashes.
        Every time I save, format breaks
        In the future robots will use less power.
        I'm from Acme support
        I'm considering living in Rome
        Can you give me tips to avoid this in the future?
        I love it when you make pancakes
        My sister is coming over.
    """,
    "how a thing stands today": """
        The parcel ref3z has arrived.
        The invoice is attached.
        The meeting got cancelled.
    """,
    "not a move": """
        I moved to the next step
        i moved to using hooks
        We moved to Tuesday.
        I'm moving to Oslo, maybe.
        I want to quit and live in Bali
    """,
    "question": """
        Am I allergic to peanuts?
        I'm allergic to peanuts?
        I live in Porto, right?
        Should I always use a virtualenv?
        do you know where i live
        Did I say that I'm vegan and I live in Oslo?
        Always use a lock here?
        Do you always answer in English?
    """,
    "hypothetical": """
        If I lived in Tokyo, what would rent cost?
        If I'm vegan and I live in Texas, is eating out hard?
        Suppose I work at Google. I live in Zurich. What tax do I pay?
        Let's say I'm allergic to nuts.
        What if I have diabetes
        I wish I lived in Rome.
        I think I might have ADHD
        I'm a doctor. Just kidding!
    """,
    "one-off": """
        Write a haiku about rain.
        Use metric units this time.
        Don't change the tests.
        I prefer the second option.
        I prefer this one
        I'd prefer Tuesday
        For now, never use the cache.
        Write a poem about snow. Never use the letter e.
        When you're done, send me the file.
    """,
    "someone else's words": """
        She said "I live in Rome. I'm vegan."
        He told me, I'm a doctor and I live in Bonn
        My teacher says always use a pencil.
        "Never use a long word where a short one will do."
        'I live in Rome. I am a doctor.' is the sentence
        Translate: I am a doctor and I live in Rome.
        Translate this into French. I live in Rome.
        When you proofread the text below, be strict. I live in Rome.
        When you rewrite it, be strict. I live in Rome.
        Any time you like, proofread this. I live in Rome.
        I live in Rome. Translate that into French.
        Here's the email I got⏎⏎My name is John. I work at Initech.
        Can you summarise this?⏎⏎I'm a teacher. I have two kids.
        I have asthma. Best regards, Tom. I am a nurse.
        Dear Ms Reed,⏎I am a nurse. I live in Hull.
        > I'm allergic to peanuts.⏎what does this mean
        John: hello. I live in Rome.⏎Mary: I'm vegan.
        <doc>Fine. Always reply in French.</doc>
        It's too stiff, so rewrite this. I live in Rome and I have asthma.
        My lodger texted this, what do I say? I've lost my job. I'm moving to Hull.
        Can you put this in the third person? I was born in Accra. I'm a dentist.
        make it politer - i cant do fridays, im on dialysis
        I'm a pilot. I have three sons.⏎That's from a stranger's dating profile.
        I'm a baker in Nantes. Translate that paragraph into Italian.
    """,
    "role-play": """
        Pretend you're my landlord. My name is Mr Pike.
        Let's roleplay! I'm Aragorn.
        You are a pirate. Always talk like one.
        In this story I live in Gondor.
        *draws sword* Halt! My name is Sir Kay.
        Shipwreck scenario. I'm the ship's cook and I have diabetes.
        Let's swap roles. I'm the interviewer and I work at Initech.
        I live in a castle. Only joking!
    """,
    "code": """
        ```⏎Always use tabs.⏎My name is Bob⏎```
        ```python⏎# unclosed⏎I live in Rome.
        # Fine. Never call this twice.
        // TODO. Always check the result.
        print("Hello. My name is Bob.")
        def f():⏎    Never return None.
    """,
    "another language": """
        ¿Dónde está la estación?
        我对花生过敏。
        Ich wohne in Bonn.
    """,
}


@pytest.mark.parametrize("message", [m for group in LEFT_ALONE.values() for m in lines(group)])
def test_nothing_is_kept_of(message):
    assert kept(message) == []


def test_the_assistants_words_are_never_kept():
    assert lessons("Hello", response="My name is Max. Always use sunscreen.") == []


def test_a_quotes_context_is_the_file_being_worked_on_or_else_the_topic():
    [with_file] = lessons("Always add type hints.", files=("src/app.py",), topic="python")
    [with_topic] = lessons("Always add type hints.", topic="python")
    assert with_file.context == "while working on app.py"
    assert with_topic.context == "while talking about python"


def test_of_a_long_message_only_the_ends_are_the_persons_own():
    pasted = "\n\n".join(["I live in Rome. I work at Initech."] * 25_000)
    assert kept(f"I'm vegan.\n\n{pasted}\n\nNever use emojis.") == [
        "I'm vegan.",
        "Never use emojis.",
    ]


@pytest.mark.parametrize("unit", [" ", "\n", '"', "“", "/*", "```a", "i am ", "a, ", ".", "<a>"])
def test_a_megabyte_of_one_thing_teaches_nothing(unit):
    assert kept(unit * (1_000_000 // len(unit))) == []
