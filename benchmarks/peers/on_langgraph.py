"""LangGraph's `InMemoryStore` with a vector index, which LangMem searches. It is not durable."""

from collections.abc import Sequence
from pathlib import Path

from langchain_core.embeddings import Embeddings
from langgraph.store.memory import InMemoryStore

from benchmarks.conversations import Said
from benchmarks.peers import USER, spoken
from memkit import Embedder

_NAMESPACE = ("memories", USER)


class AsEmbeddings(Embeddings):
    """One of memkit's embedders, as LangChain takes it."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [one.vector.tolist() for one in self._embedder.embed_passages(texts)]

    def embed_query(self, text: str) -> list[float]:
        return self._embedder.embed_query(text).vector.tolist()


class GraphStore:
    def __init__(self, folder: Path, embedder: Embedder) -> None:
        index = {"dims": 384, "embed": AsEmbeddings(embedder), "fields": ["text"]}
        self._store = InMemoryStore(index=index)

    def record(self, turns: Sequence[Said]) -> None:
        for turn in turns:
            self._store.put(_NAMESPACE, turn.id, {"text": spoken(turn)})

    def recall(self, question: str, k: int) -> list[str]:
        return [item.key for item in self._store.search(_NAMESPACE, query=question, limit=k)]

    def close(self) -> None:
        pass
