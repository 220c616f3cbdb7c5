"""The memories that memkit is measured against, each behind the same three calls.

They are installed from benchmarks/requirements.txt, and imported only when they are opened.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol

from benchmarks.conversations import Said
from memkit import Embedder

CHROMA, LLAMAINDEX, LANGGRAPH, MEM0 = NAMES = (
    "plain Chroma",
    "VectorMemoryBlock",
    "LangGraph's store",
    "mem0",
)
USER = "ana"

_CLASSES = {
    CHROMA: ("on_chroma", "PlainChroma"),
    LLAMAINDEX: ("on_llamaindex", "VectorBlock"),
    LANGGRAPH: ("on_langgraph", "GraphStore"),
    MEM0: ("on_mem0", "Mem0"),
}


class Peer(Protocol):
    """One user's memory, in a store that is set up to hold many users."""

    def record(self, turns: Sequence[Said]) -> None:
        """Embed and store turns."""

    def recall(self, question: str, k: int) -> list[str]:
        """The ids of the best `k` turns."""

    def close(self) -> None:
        """Let go of the store."""


def open_peer(name: str, folder: Path, embedder: Embedder) -> Peer:
    """The peer of that name, on a store in `folder`."""
    module, class_name = _CLASSES[name]
    try:
        peer = getattr(import_module(f"{__name__}.{module}"), class_name)
    except ModuleNotFoundError as error:
        raise SystemExit(f"{error}. Run: pip install -r benchmarks/requirements.txt") from None
    return peer(folder, embedder)


def spoken(turn: Said) -> str:
    """What a peer stores: the text after its speaker's name, which is what memkit embeds too."""
    return turn.text if turn.speaker == turn.role else f"{turn.speaker}: {turn.text}"
