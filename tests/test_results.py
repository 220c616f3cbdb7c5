"""How results show themselves: as HTML in Jupyter, and briefly elsewhere."""

from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from memkit import Concept, Context, Document, Hit, Look, Quote, Turn
from memkit.entries import title_of
from memkit.results import About, Hits, Why
from memkit.work.looks import Numbered

NOON = datetime(2026, 3, 9, 12, tzinfo=UTC)
MARKUP = '</td></pre><script>alert("x")</script> &lt; $5 or $6'
OWN_TAGS = {"page", "div", "strong", "pre", "table", "thead", "tbody", "tr", "th", "td"}


def entry(cls, text, **fields):
    return cls(id=7, text=text, title=title_of(text), scope="global", created_at=NOON, **fields)


def turn(text, speaker=None):
    return entry(Turn, text, role="user", session="monday", speaker=speaker)


def hit(found, passage="", **why):
    return Hit(found, 0.875, 0.2, Why(why), passage)


def page(result):
    return ElementTree.fromstring(f"<page>{result._repr_html_()}</page>")


def words(result):
    return list(page(result).itertext())


WITH_MARKUP = {
    "text": hit(turn(MARKUP)),
    "passage": hit(turn("Hello."), MARKUP),
    "speaker": hit(turn("Hello.", speaker=MARKUP)),
    "topic": hit(entry(Concept, "Bakes.", kind="user", last_touched=NOON, topic=MARKUP)),
    "name": hit(entry(Document, "Rye.", name=MARKUP, updated_at=NOON)),
    "quote's context": hit(entry(Quote, "Grams.", context=MARKUP)),
    "signal": hit(turn("Hello."), **{MARKUP: 1.0}),
    "topic of hits": Hits([], topic=MARKUP),
    "session block": Context(session_block=MARKUP),
    "recall block": Context(recall_block=MARKUP),
    "quote": About((entry(Quote, MARKUP),), {}),
    "notes": About((), {"shop": MARKUP}),
    "scope": About((), {MARKUP: "Prices include tax."}),
    "look": Look("seeking", 5, [Numbered(1, turn(MARKUP))]),
    "room": Look("seeking", 5, [Numbered(1, turn("Hello."), room=MARKUP)]),
}


@pytest.mark.parametrize("result", WITH_MARKUP.values(), ids=WITH_MARKUP)
def test_stored_text_is_shown_as_typed_and_never_as_markup_or_mathematics(result):
    assert any(MARKUP in text for text in words(result))
    assert {element.tag for element in page(result).iter()} <= OWN_TAGS
    assert all("mathjax_ignore" in part.get("class") for part in page(result))


def test_a_hit_shows_what_matched_who_said_it_and_its_three_largest_reasons():
    why = {"session": 0.1, "meaning": 0.2, "exact": 0.4, "words": 0.3}
    hits = Hits([hit(turn("Hello. The key is here.", "Ana"), "The key is here.", **why)], "home")
    assert words(hits) == [
        "1 hit · topic: home",
        *("memory", "score", "why"),
        *("1", "The key is here.", "#7 turn · Ana · 2026-03-09", "0.88"),
        "exact 40%, words 30%, meaning 20%",
    ]


def test_a_quote_is_shown_whole():
    said = "Grams for everything. " * 20
    assert said in words(hit(entry(Quote, said), "Grams for everything."))


def test_empty_results_say_so():
    assert words(Hits()) == ["No hits"]
    assert words(About((), {})) == ["No quotes"]
    assert words(Context()) == ["Session block", "(empty)", "Recall block", "(empty)"]


def test_reprs_stay_one_short_line_however_much_is_held():
    long = "word \x1b[31m" * 100_000 + "\nmore"
    hits = Hits([hit(turn(long), long)] * 50)
    about = About((entry(Quote, long),) * 50, {"shop": long})
    for result in (hits[0], hits, Context(long, long, hits=tuple(hits)), about):
        assert len(repr(result)) < 400
        assert repr(result).isprintable()
    assert "+47 more" in repr(hits)


def test_why_prints_the_largest_share_first_and_leaves_out_slivers():
    assert str(Why(words=0.25, theme=0.001, meaning=0.749)) == "meaning 75%, words 25%"
