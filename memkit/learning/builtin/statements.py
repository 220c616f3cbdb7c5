"""The things that last in a person's message, each in their own words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from memkit.arrays import Floats
from memkit.embedding import MiniLM
from memkit.embedding.words import word_vectors
from memkit.learning.builtin.prose import OWN_SUBJECT, Prose, own_sentences
from memkit.learning.lookup import Lookup
from memkit.text import judgement
from memkit.text.judgement import MULTILINGUAL, Clause, Reading
from memkit.text.network import Words, vocabulary

LASTS = 0.5
_MAY_LAST = 0.08
"""From here on, a remark may hide a wish, or overturn something that is held."""
_LONGEST, _BRIEF = 400, 40
_ONE_THING = 30
_REASON = re.compile(r"\b(?:so|because|since|as)\b", re.IGNORECASE)
_NOT_ASSERTED = re.compile(
    r"(?:[^\s,]+ ){1,4}\S+\?$|.*, right\?$|(?:if|did i|am i|(?:he|she|they) (?:said|says?|told))\b",
    re.IGNORECASE,
)
"""A fact in such a sentence is only asked about, supposed or reported."""
_STATUS = re.compile(
    r"[Tt]he (?:\S+ ){1,3}(?:(?:has|have)(?: just| been)?|is|are|was|were) [a-z]+(?:ed|ing)[.!]?$"
)
"""How some thing stands today: "The invoice is attached"."""
_OF_OTHERS = re.compile(r"(?:he|she|they|it)\b[^,]* and ", re.IGNORECASE)
"""What follows is said of them too, and is no order: "They are kind and always listen"."""
_OF_THEM = re.compile(r"(?:he|she)(?:['’]?s)?\b", re.IGNORECASE)
"""Only the sentence before tells whose allergy it is."""
_CONDITION = re.compile(r"(?:in|for|from|on|at) ", re.IGNORECASE)
_AGAINST = re.compile(
    r"\b(?:not|no|without|other than|instead|off|avoid|stop|disable)\b|n['’]t\b", re.IGNORECASE
)
_WONDERING = re.compile(r"(?:why|how come|should (?:i|we)|do i)\b[^,;]*\?$", re.IGNORECASE)
_INTRODUCING = re.compile(r".*:$")
_ANY_SUBJECT = re.compile(rf"{OWN_SUBJECT.pattern}|(?:the|he|she|they|there)\b", re.IGNORECASE)
_RELATIVE = re.compile(r"(?:which|who|whose|where|including|such as)\b(?! I\b| my\b|.*\?)")
_POINTS_BACK = re.compile(
    r"(?:\S+ ){0,5}?(?:it|that(?! (?:i|we|you|is|are|has|have)\b)|those|them)\b", re.IGNORECASE
)


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    """Something that may last, as typed. It has a vector if the networks know the embedder."""

    text: str
    judged: Clause
    vector: Floats | None = None
    is_english: bool = True

    @property
    def is_brief(self) -> bool:
        """Whether it is short enough to say just one thing."""
        return len(self.text.split()) <= _ONE_THING


def statements(message: str, lookup: Lookup | None) -> list[Statement]:
    """What may last in `message`, in order. With no `lookup`, only its words are judged."""
    found: list[Statement] = []
    before = ""
    for sentence in own_sentences(message):
        for one in _in_sentence(sentence, lookup):
            both = f"{before} {one.text}"
            if before and both in message and len(both) <= _LONGEST:
                last = found[-1] if found and before.endswith(found[-1].text) else None
                if last and _goes_on(last, one):
                    one = _joined(found.pop(), one, f"{last.text} {one.text}")
                elif not last and _leans(one) and len(before) > _BRIEF / 2:
                    one = replace(one, text=both)
                elif one.judged.is_vital and _OF_THEM.match(one.text):
                    one = _embedded(Statement(both, judgement.read(both).whole), both, lookup)
            found.append(one)
        before = sentence.typed
    return [one for one in found if len(one.text) <= _LONGEST and not _is_bare(one)]


def parts(sentence: str, reading: Reading) -> list[Clause]:
    """The clauses that may last, joined where one only explains another.

    Facts stay apart, so that a move does not retire the allergy that was said in one breath.
    """
    found: list[Clause] = []
    clauses = [_with_subject(one, sentence) for one in reading.clauses()]
    if len(clauses) > 1 and all(
        one.lasts < LASTS and not one.chance("supposed") > 0.5 for one in clauses
    ):
        clauses = [reading.whole]  # some wishes show only in the whole
    for before, clause in zip([None, *clauses], clauses, strict=False):
        if clause.chance("supposed") > 0.5:
            break
        is_of_others = before and _OF_OTHERS.fullmatch(sentence, before.start, clause.start)
        if is_of_others and clause.kind == "instruction":
            continue
        is_unsaid = _INTRODUCING if clause.is_wish else _NOT_ASSERTED
        if clause.lasts < _MAY_LAST or is_unsaid.match(sentence):
            continue
        if clause.start == 0 and (_STATUS.match(sentence) or _WONDERING.match(sentence)):
            continue
        if before and found and found[-1].end == before.end:
            if _are_one(found[-1], clause, sentence):
                first = found.pop()
                weightier = max(first, clause, key=lambda one: one.importance)
                changes = (first if first.tells_of_change else clause).changes
                clause = replace(weightier, start=first.start, end=clause.end, changes=changes)
        elif before and _needs(clause, before, sentence):
            clause = replace(clause, start=before.start)
        found.append(clause)
    return found


def vectors_of(text: str, words: Words, lookup: Lookup | None) -> tuple[Floats, Floats] | None:
    """The vector of `text` and one for each of its `words`, if the default embedder serves."""
    embedding = lookup.embed(text) if lookup and lookup.embedder == MiniLM.name else None
    if not embedding or embedding.tokens is None or embedding.spans is None:
        return None
    return embedding.vector, word_vectors(words.spans, embedding.tokens, embedding.spans)


def _in_sentence(sentence: Prose, lookup: Lookup | None) -> Iterator[Statement]:
    reading = judgement.read(sentence.masked.removesuffix(":"))
    whole = reading.whole
    if whole.is_foreign:
        if (
            lookup
            and MULTILINGUAL in lookup.embedder
            and (embedding := lookup.embed(sentence.masked))
        ):
            judged = judgement.by_meaning(sentence.masked, embedding.vector)
            if judged.lasts > _MAY_LAST:
                yield Statement(sentence.typed, judged, embedding.vector, is_english=False)
        return
    objects = _objects(sentence.masked, whole)
    if whole.lasts < _MAY_LAST and not objects:
        return
    for part in parts(sentence.masked, reading) or ([whole] if objects else []):
        said = sentence[part.start : part.end]
        found = Statement(said.typed if part.start == 0 else said.typed.rstrip("?"), part)
        yield _embedded(found, said.masked, lookup)


def _embedded(statement: Statement, masked: str, lookup: Lookup | None) -> Statement:
    """Judged again as it would be stored. If it is, this embedding serves for that too."""
    words = vocabulary().read(masked)
    if not (found := vectors_of(statement.text, words, lookup)):
        return statement
    whole, each = found
    return Statement(statement.text, judgement.closer(statement.judged, words, each), whole)


def _with_subject(clause: Clause, sentence: str) -> Clause:
    """Judged with the "I" that it shares with the clause before. Alone, "am vegan" seems to ask."""
    if not (clause.start and sentence.startswith("am ", clause.start)) or "?" in sentence:
        return clause
    own = judgement.read(f"I {sentence[clause.start : clause.end]}").whole
    return replace(own, start=clause.start, end=clause.end)


def _objects(sentence: str, judged: Clause) -> bool:
    """Whether it asks for something not to be so, which may go against a wish that is held."""
    if _NOT_ASSERTED.match(sentence) or _WONDERING.match(sentence):
        return False
    return judged.chance("request", "question") > LASTS and bool(_AGAINST.search(sentence))


def _needs(clause: Clause, before: Clause, sentence: str) -> bool:
    """Whether it means little alone: "I work while I wait", after "Find a charger with wifi"."""
    if (is_detail := _is_detail(before, clause, sentence)) or not clause.is_wish:
        return is_detail
    return before.end - before.start > _BRIEF / 2 or bool(_CONDITION.match(sentence, before.start))


def _are_one(first: Clause, second: Clause, sentence: str) -> bool:
    joint = sentence[first.end : second.start]
    wishes = [one.is_wish for one in (first, second)]
    if all(wishes) or _is_detail(first, second, sentence):
        return True
    if joint == ", " and first.end <= _BRIEF / 2 and _CONDITION.match(sentence):
        return not first.is_vital  # "From now on" only leads in
    if joint == " but " and not (OWN_SUBJECT.match(sentence, second.start) or second.is_vital):
        return True  # it may take the first back: "I resigned but was talked round"
    if min(first.lasts, second.lasts) < LASTS:
        return False
    if "instruction" in (first.kind, second.kind):
        return joint == " and " and first.is_vital  # "I'm allergic to wool and avoid it"
    goes_on = any(wishes) or not OWN_SUBJECT.match(sentence, second.start)
    return bool(_REASON.search(joint)) or (goes_on and first.topic == second.topic)


def _is_detail(first: Clause, second: Clause, sentence: str) -> bool:
    """Whether `second` only says more of `first`, as words with no subject do after a long remark.

    After a short one they are a list of facts.
    """
    if ":" in sentence[first.end : second.start] or _RELATIVE.match(sentence, second.start):
        return True
    return (
        first.end - first.start > _BRIEF
        and first.chance("request", "question") < LASTS
        and not (second.is_wish or second.is_vital or _ANY_SUBJECT.match(sentence, second.start))
    )


def _is_bare(statement: Statement) -> bool:
    """One word says nothing by itself, unless it is "Diabetic" or "Vegan"."""
    is_limit = statement.judged.is_vital or statement.judged.topic == "diet"
    return statement.is_english and " " not in statement.text and not is_limit


def _leans(statement: Statement) -> bool:
    """Whether it needs the sentence before: "It's my favourite station"."""
    judged = statement.judged
    return judged.is_wish and judged.lasts > LASTS and bool(_POINTS_BACK.match(statement.text))


def _goes_on(first: Statement, second: Statement) -> bool:
    """Whether a sentence says more of the wish before it. Brief ones are items of a list."""
    kinds = {first.judged.kind, second.judged.kind}
    on_topic = float(first.judged.topics @ second.judged.topics) > 0.15 and len(first.text) > _BRIEF
    return (
        first.judged.is_wish
        and second.judged.is_wish
        and (_leans(second) or (on_topic and "instruction" not in kinds))
    )


def _joined(first: Statement, second: Statement, text: str) -> Statement:
    weightier = max(first, second, key=lambda one: one.judged.importance)
    if first.vector is None or second.vector is None:
        return replace(weightier, text=text)
    return replace(weightier, text=text, vector=_unit(first.vector + second.vector))


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) or 1))
