"""A memory as a LlamaIndex retriever."""

from collections.abc import Sequence
from functools import partial

from llama_index.core.callbacks import CallbackManager
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from memkit import Hit, Memory
from memkit.chat import Conversation, Search, Settings, metadata_of, off_loop, text_of
from memkit.entries import EntryType

# Who said it and when help a model; ids and scores only cost tokens.
_SHOWN_TO_THE_MODEL = {"type", "created_at", "role", "speaker", "name"}


class MemkitRetriever(BaseRetriever):
    """The `k` entries that bear most on a query, as nodes. Retrieving moves no weight.

    The memory must be bound to a space. `types` keeps to some of "turn", "quote", "concept" and
    "document". A failing memory gives a warning and no nodes, unless `strict`.

    With no nodes, a context chat engine answers "Empty Response" and never calls its model. So
    when nothing is found, one node with the text `placeholder` is returned, if that is given.
    """

    def __init__(
        self,
        memory: Memory | None = None,
        k: int = 4,
        *,
        types: Sequence[EntryType] | None = None,
        placeholder: str | None = None,
        strict: bool = False,
        callback_manager: CallbackManager | None = None,
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self._settings = Settings(memory, strict=strict)
        self._settings.require_space()
        self._wanted = Search.checked(k, types)
        self._placeholder = placeholder

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        hits = Conversation(self._settings).search(query_bundle.query_str, self._wanted)
        if not hits and self._placeholder:
            return [NodeWithScore(node=TextNode(text=self._placeholder), score=0.0)]
        return [_node(hit) for hit in hits]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await off_loop(partial(self._retrieve, query_bundle))


def _node(hit: Hit) -> NodeWithScore:
    metadata = metadata_of(hit)
    node = TextNode(
        id_=str(hit.entry.id),
        text=text_of(hit),
        metadata=metadata,
        excluded_llm_metadata_keys=sorted(metadata.keys() - _SHOWN_TO_THE_MODEL),
        excluded_embed_metadata_keys=sorted(metadata),
    )
    return NodeWithScore(node=node, score=hit.score)
