"""Long-term memory for LangChain agents and LlamaIndex chat engines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memkit.defaults import default, set_default
    from memkit.embedding.protocol import Embedder, Embedding
    from memkit.entries import Concept, Document, Entry, Image, Quote, Turn
    from memkit.errors import InvalidInput, MemkitError, NotFound, StorageError
    from memkit.learning.lessons import ConceptLesson, Exchange, Extractor, QuoteLesson
    from memkit.learning.llm import LLMExtractor
    from memkit.memory import Memory
    from memkit.policy import Policy
    from memkit.results import Context, Hit
    from memkit.scopes import scope_for
    from memkit.work import Look, Work

__all__ = [
    "Concept",
    "ConceptLesson",
    "Context",
    "Document",
    "Embedder",
    "Embedding",
    "Entry",
    "Exchange",
    "Extractor",
    "Hit",
    "Image",
    "InvalidInput",
    "LLMExtractor",
    "Look",
    "MemkitError",
    "Memory",
    "NotFound",
    "Policy",
    "Quote",
    "QuoteLesson",
    "StorageError",
    "Turn",
    "Work",
    "default",
    "scope_for",
    "set_default",
]

# Names load on first use, so that `memkit.keywords` needs only the standard library and
# `memkit --help` does not wait for NumPy and SQLAlchemy.
_HOMES = {
    "defaults": ("default", "set_default"),
    "embedding.protocol": ("Embedder", "Embedding"),
    "entries": ("Concept", "Document", "Entry", "Image", "Quote", "Turn"),
    "errors": ("InvalidInput", "MemkitError", "NotFound", "StorageError"),
    "learning.lessons": ("ConceptLesson", "Exchange", "Extractor", "QuoteLesson"),
    "learning.llm": ("LLMExtractor",),
    "memory": ("Memory",),
    "policy": ("Policy",),
    "results": ("Context", "Hit"),
    "scopes": ("scope_for",),
    "work": ("Look", "Work"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
