"""Chroma by itself: one collection for everyone, and a filter on the user."""

from collections.abc import Sequence
from pathlib import Path

import chromadb

from benchmarks.conversations import Said
from benchmarks.peers import USER, spoken
from memkit import Embedder


def open_chroma(folder: Path) -> tuple[chromadb.ClientAPI, chromadb.Collection]:
    """An embedded client and its one collection, with Chroma's defaults and cosine distance."""
    client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    return client, client.get_or_create_collection(
        "turns", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
    )


class PlainChroma:
    def __init__(self, folder: Path, embedder: Embedder) -> None:
        self._embedder = embedder
        self._client, self._collection = open_chroma(folder)

    def record(self, turns: Sequence[Said], user: str = USER) -> None:
        texts = [spoken(turn) for turn in turns]
        self._collection.add(
            ids=[turn.id for turn in turns],
            embeddings=[one.vector for one in self._embedder.embed_passages(texts)],
            documents=texts,
            metadatas=[{"user": user}] * len(turns),
        )

    def recall(self, question: str, k: int, user: str | None = USER) -> list[str]:
        vector = self._embedder.embed_query(question).vector
        where = None if user is None else {"user": user}
        return self._collection.query([vector], n_results=k, where=where)["ids"][0]

    def close(self) -> None:
        self._client.close()
