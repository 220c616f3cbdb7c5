"""memkit for LlamaIndex: a memory for chat engines and agents, a block, a retriever and tools."""

from importlib.util import find_spec

from memkit.errors import MissingExtra

if not (find_spec("llama_index") and find_spec("llama_index.core")):
    raise MissingExtra.named("llamaindex", "memkit_llamaindex")

from memkit_llamaindex.block import MemkitBlock
from memkit_llamaindex.memory import MemkitMemory
from memkit_llamaindex.retriever import MemkitRetriever
from memkit_llamaindex.tools import memory_tools

__all__ = ["MemkitBlock", "MemkitMemory", "MemkitRetriever", "memory_tools"]
