"""mem0 on Chroma with `infer=False`: it stores messages as they are, and calls no chat model."""

import logging
from collections.abc import Sequence
from pathlib import Path

import mem0
from langchain_core.language_models import GenericFakeChatModel

from benchmarks.conversations import Said
from benchmarks.peers import USER, spoken
from benchmarks.peers.on_langgraph import AsEmbeddings
from memkit import Embedder

# It warns, at every start, that it has no keyword search on Chroma and no spaCy.
logging.getLogger("mem0").setLevel(logging.ERROR)


class _Passages(AsEmbeddings):
    """mem0 embeds what it stores as a query. The model makes no difference between the two."""

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


class Mem0:
    def __init__(self, folder: Path, embedder: Embedder) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        never_called = GenericFakeChatModel(messages=iter(()))
        self._memory = mem0.Memory.from_config(
            {
                "vector_store": {"provider": "chroma", "config": {"path": str(folder / "chroma")}},
                "embedder": {"provider": "langchain", "config": {"model": _Passages(embedder)}},
                "llm": {"provider": "langchain", "config": {"model": never_called}},
                "history_db_path": str(folder / "history.db"),
            }
        )

    def record(self, turns: Sequence[Said]) -> None:
        for turn in turns:
            message = {"role": turn.role, "content": spoken(turn)}
            self._memory.add([message], user_id=USER, metadata={"turn": turn.id}, infer=False)

    def recall(self, question: str, k: int) -> list[str]:
        found = self._memory.search(question, top_k=k, filters={"user_id": USER})
        return [one["metadata"]["turn"] for one in found["results"]]

    def close(self) -> None:
        self._memory.close()
        self._memory.vector_store.client.close()
