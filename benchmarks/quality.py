"""How much of a question's evidence is found, by memkit and by its peers."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks import peers
from benchmarks.conversations import Answer, Conversation, assistant_recall_at, recall_at
from benchmarks.tables import table
from benchmarks.workbench import Workbench
from memkit import Memory
from memkit.blocks.tokens import count_tokens

MEMKIT = "memkit"
DEPTH = 15

_MESSAGES = Path(__file__).with_name("silence_messages.json")


@dataclass(frozen=True, slots=True)
class Quality:
    """What each memory found for each source's questions."""

    answers: dict[str, dict[str, list[Answer]]]

    @classmethod
    def measure(cls, bench: Workbench) -> "Quality":
        """Ask every question of every memory."""
        with bench.memory() as memory:
            answers = {MEMKIT: {s: bench.answers(memory, bench.of(s)) for s in bench.sources}}
        for name in peers.NAMES:
            answers[name] = {
                source: [one for c in bench.of(source) for one in _ask_peer(name, bench, c)]
                for source in bench.sources
            }
        return cls(answers)

    def table(self) -> str:
        """A row for each memory."""
        rows = {name: columns(found) for name, found in self.answers.items()}
        return table(["", *rows[MEMKIT]], ([name, *row.values()] for name, row in rows.items()))


def columns(answers: dict[str, list[Answer]]) -> dict[str, float]:
    """The headline figures of each source, by name."""
    row = {}
    for source, found in answers.items():
        row |= {f"{source} @{k}": recall_at(found, k) for k in (3, 10)}
        if (share := assistant_recall_at(found, 10)) is not None:
            row[f"{source} assistant @10"] = share
    return row


def blocks(bench: Workbench) -> str:
    """What reaches the rendered recall block, what it costs, and when there is none."""
    messages = json.loads(_MESSAGES.read_text(encoding="utf-8"))
    with bench.memory() as memory:
        figures = {s: _blocks(bench, memory, bench.of(s), messages) for s in bench.sources}
    names = next(iter(figures.values()))
    rows = ([name, *(column[name] for column in figures.values())] for name in names)
    return table(["", *figures], rows)


def _blocks(
    bench: Workbench,
    memory: Memory,
    conversations: Sequence[Conversation],
    messages: dict[str, list[str]],
) -> dict[str, object]:
    answers, tokens = [], []
    silences: dict[str, list[bool]] = {"off_topic": [], "pleasantries": []}
    for conversation in conversations:
        view = bench.view(memory, conversation)
        for question in conversation.questions:
            context = view.context(question.text)
            answers.append(Answer(question, [hit.entry.key for hit in context.hits]))
            tokens.append(count_tokens(context.recall_block))
        for kind, silent in silences.items():
            silent += [not view.context(text).recall_block for text in messages[kind]]
    return {
        "evidence in the block": recall_at(answers, DEPTH),
        "the block's tokens, mean": round(fmean(tokens)),
        "the block's tokens, most": max(tokens),
        "questions with no block": f"{tokens.count(0)} of {len(tokens)}",
        "off-topic questions with no block": f"{fmean(silences['off_topic']):.1%}",
        "pleasantries with no block": f"{fmean(silences['pleasantries']):.1%}",
    }


def _ask_peer(name: str, bench: Workbench, conversation: Conversation) -> Iterator[Answer]:
    with (
        TemporaryDirectory() as folder,
        closing(peers.open_peer(name, Path(folder), bench.embedder)) as peer,
    ):
        peer.record(conversation.turns)
        for question in conversation.questions:
            yield Answer(question, peer.recall(question.text, DEPTH))
