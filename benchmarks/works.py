"""What a work's steps find: the share of a question's evidence that it has shown at each stage.

No model takes part, so the steps are spent blindly: `around` on each of the five best hits, then
`deeper` three times. Showing more finds more whatever is shown, so `around` is also compared with
as many entries taken straight down the ranking.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from benchmarks import tables
from benchmarks.conversations import Answer, Clock, Conversation, Question, recall_at, record
from memkit import Memory, Turn, Work

STAGES = (
    "the opening 20",
    "after `around` on the five best hits",
    "for comparison, as many entries by rank alone",
    "after `around`, then `deeper` three times",
)


@dataclass(frozen=True, slots=True)
class Stage:
    """Means over the questions: the entries shown so far, and the share of evidence among them."""

    name: str
    shown: float
    evidence: float


def measure(memory: Memory, clock: Clock, conversations: Iterable[Conversation]) -> list[Stage]:
    """Every stage's figures. `memory` is unbound and runs on `clock`; turns it has are reused."""
    runs = []
    for conversation in conversations:
        clock.now = conversation.asked_at
        view = record(memory, conversation)
        runs += [_work_on(view, question) for question in conversation.questions]
    stages = []
    for name, answers in zip(STAGES, zip(*runs, strict=True), strict=True):
        shown = [len(answer.found) for answer in answers]
        stages.append(Stage(name, fmean(shown), recall_at(answers, max(shown))))
    return stages


def table(stages: Sequence[Stage]) -> str:
    """The figures as Markdown."""
    rows = ([each.name, round(each.shown), each.evidence] for each in stages)
    return tables.table(["stage", "entries shown", "evidence found"], rows)


def _work_on(view: Memory, question: Question) -> list[Answer]:
    work = view.open_work(question.text)
    opening = _shown(work)
    for memory in work.memories[: work.steps_left]:
        work.around(memory.n)
    around = _shown(work)
    for _ in range(view.policy.work_deepenings):
        work.deeper()

    by_rank = view.open_work(question.text)
    for _ in range(len(opening), len(around), view.policy.work_page):
        by_rank.deeper()
    found = (opening, around, _shown(by_rank)[: len(around)], _shown(work))
    return [Answer(question, keys) for keys in found]


def _shown(work: Work) -> list[str | None]:
    return [each.entry.key if isinstance(each.entry, Turn) else None for each in work.seen]
