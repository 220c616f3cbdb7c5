"""A short chat, with questions of the kinds that the public data hardly has. Model-labelled.

Each question has one answer, and at least one other turn that is easy to take for it.
"""

from datetime import UTC, datetime, timedelta

from benchmarks.conversations import Conversation, Question, Said

_START = datetime(2026, 2, 2, 9, tzinfo=UTC)

# The day of each session, and its turns. The user and the assistant take turns.
_SESSIONS: dict[int, list[tuple[str, str]]] = {
    0: [
        ("lyon", "I live in Lyon."),
        ("", "A fine city for food."),
        ("blue", "My favourite colour is blue."),
        ("", "Noted."),
        ("viva", "The viva is on 14 May, so I should start rehearsing."),
        ("", "That leaves you plenty of time."),
    ],
    7: [
        ("E4102", "The checkout crashed with error E4102 after the deploy."),
        ("", "That one comes from an expired certificate."),
        ("E4120", "The checkout crashed with error E4120 this time."),
        ("", "That one is a timeout."),
        ("E1402", "Checkout error E1402 keeps crashing, what does this error mean?"),
        ("E7731", "That one is a full disk. The logs may show E7731 as well."),
    ],
    15: [
        ("my tent", "For the trek I'm leaning towards a tunnel tent, it packs small."),
        ("your tent", "I'd take a geodesic tent instead, since the ridge is windy."),
        ("my boots", "My boots are leather, and heavy when wet."),
        ("your boots", "Try a pair with a Gore-Tex lining, half a size up."),
    ],
    30: [
        ("zh", "我妹妹下个月要搬到上海。"),
        ("", "That is a big move."),
        ("ja", "来週、京都で着物を買います。"),
        ("", "Enjoy it."),
        ("ar", "اشتريتُ سيارةً جديدةً من دبي"),
        ("", "Congratulations."),
        ("accents", "Zoë recommended the crêperie in Besançon."),
        ("", "It sounds lovely."),
    ],
    45: [
        ("88213", "Invoice 88213 was paid by card."),
        ("", "Filed."),
        ("88231", "How was the invoice paid? Invoice 88231 was paid in cash."),
        ("", "Filed."),
        ("function", "The bug is in parse_header_block, it drops the last line."),
        ("", "A missing newline, most likely."),
        ("", "The header parser has a bug with blocks too, but a smaller one."),
        ("", "One at a time."),
    ],
    60: [
        ("oslo", "I've moved to Oslo."),
        ("", "Welcome to the north."),
        ("green", "My favourite colour is green."),
        ("", "Noted."),
        ("my sleep", "I sleep badly, I think it is the coffee after lunch."),
        ("your sleep", "Keep the bedroom at 17 degrees and get up at the same hour."),
    ],
    66: [
        ("plumber", "The plumber comes on 20 May."),
        ("", "I hope the leak holds."),
    ],
    75: [
        ("kayak", "Went kayaking on the fjord with Ingrid."),
        ("", "That sounds bracing."),
    ],
    93: [
        ("pottery", "Spent the afternoon at a pottery class."),
        ("", "What a good way to spend it."),
    ],
    100: [
        ("", "I have a lot on, and I keep forgetting things."),
        ("", "A list might help."),
    ],
}

_QUESTIONS = {
    "exact": {
        "What happened with error E4102?": "E4102",
        "When did the checkout crash with E4120?": "E4120",
        "What does checkout error E7731 mean?": "E7731",
        "How was invoice 88213 paid?": "88213",
        "What is wrong with parse_header_block?": "function",
    },
    "script": {
        "谁要去上海？": "zh",
        "京都で何をしますか": "ja",
        "من أين السيارة؟": "ar",
        "Who liked the creperie in Besancon?": "accents",
    },
    "voice": {
        "What did you recommend for a tent?": "your tent",
        "What did I say about a tent?": "my tent",
        "What did you suggest about my boots?": "your boots",
        "What did I tell you about my boots?": "my boots",
        "What was your advice about sleep?": "your sleep",
    },
    "date": {
        "What do I have on today?": "viva",
        "Do I have anything next week?": "plumber",
        "What did I do last week?": "pottery",
        "What did I do on 18 April?": "kayak",
    },
    "newer": {
        "Where do I live?": "oslo",
        "What is my favourite colour?": "green",
        "Where did I live before?": "lyon",
    },
}


def _turns() -> tuple[Said, ...]:
    return tuple(
        Said(
            name or f"{day}:{n}",
            f"day-{day}",
            "assistant" if n % 2 else "user",
            _START + timedelta(days=day, minutes=n),
            text,
        )
        for day, turns in _SESSIONS.items()
        for n, (name, text) in enumerate(turns)
    )


SITUATIONS = Conversation(
    "situations",
    "situations",
    _turns(),
    tuple(
        Question(text, category, frozenset([answer]), frozenset())
        for category, questions in _QUESTIONS.items()
        for text, answer in questions.items()
    ),
)
