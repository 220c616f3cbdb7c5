"""LlamaIndex's `VectorMemoryBlock` on Chroma, given one message at a time."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from llama_index.core.base.embeddings.base import BaseEmbedding
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import VectorMemoryBlock
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeWithScore
from llama_index.vector_stores.chroma import ChromaVectorStore

from benchmarks.conversations import Said
from benchmarks.peers import USER, spoken
from benchmarks.peers.on_chroma import open_chroma
from memkit import Embedder


class _Embedding(BaseEmbedding):
    embedder: Any

    def _get_text_embedding(self, text: str) -> list[float]:
        return self.embedder.embed_passages([text])[0].vector.tolist()

    def _get_query_embedding(self, query: str) -> list[float]:
        return self.embedder.embed_query(query).vector.tolist()

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_query_embedding(query)


class _Witness(BaseNodePostprocessor):
    """Notes the nodes that were found, since the block returns only their joined text."""

    nodes: Any = ()

    def _postprocess_nodes(self, nodes: list[NodeWithScore], *_: object) -> list[NodeWithScore]:
        self.nodes = nodes
        return nodes

    async def apostprocess_nodes(
        self, nodes: list[NodeWithScore], **_: object
    ) -> list[NodeWithScore]:
        # The inherited one goes through a thread, which would be charged to the block.
        return self._postprocess_nodes(nodes)


class VectorBlock:
    def __init__(self, folder: Path, embedder: Embedder) -> None:
        self._client, collection = open_chroma(folder)
        self._loop, self._witness = asyncio.new_event_loop(), _Witness()
        self._ids: dict[str, str] = {}
        self._block = VectorMemoryBlock(
            vector_store=ChromaVectorStore(chroma_collection=collection),
            embed_model=_Embedding(embedder=embedder),
            node_postprocessors=[self._witness],
        )

    def record(self, turns: Sequence[Said]) -> None:
        # A list of messages would become one node, and could not be found turn by turn.
        for turn in turns:
            message = ChatMessage(spoken(turn), role=turn.role)
            self._loop.run_until_complete(self._block.aput([message], session_id=USER))
            self._ids[f"<message role='{turn.role}'>{spoken(turn)}</message>"] = turn.id

    def recall(self, question: str, k: int) -> list[str]:
        self._block.similarity_top_k = k
        self._loop.run_until_complete(self._block.aget([ChatMessage(question)], session_id=USER))
        return [self._ids[found.node.text] for found in self._witness.nodes]

    def close(self) -> None:
        self._loop.close()
        self._client.close()
