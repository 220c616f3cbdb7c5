"""The built-in extractor."""

import re
from collections.abc import Sequence

from memkit.learning.lessons import ConceptLesson, Exchange, Known, Lesson, QuoteLesson

_FACTS = (
    (r"my name is ", "name", True),
    (r"i live in |i(?:'ve| have)? moved to ", "home", False),
    (r"i work (?:at|for) ", "employer", False),
    (r"i(?:'m| am) (?:allergic|vegan|vegetarian)", None, True),
)


class BuiltinExtractor:
    """Keeps a person's standing instructions and lasting facts, in their own sentences."""

    def extract(self, exchange: Exchange, known: Known) -> Sequence[Lesson]:
        """The quotes and concepts in the person's message."""
        lessons: list[Lesson] = []
        for sentence in re.split(r"(?<=[.!?])\s+", exchange.prompt.strip()):
            if sentence.endswith("?"):
                continue
            if re.match(r"(?i)always |never |i prefer ", sentence):
                lessons.append(QuoteLesson(said=sentence))
            lessons += [
                ConceptLesson(text=sentence, slot=slot, pinned=pinned)
                for pattern, slot, pinned in _FACTS
                if re.match(pattern, sentence, re.IGNORECASE)
            ]
        return lessons
