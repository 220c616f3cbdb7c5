"""LangChain's, LlamaIndex's and Chroma's embedders, known by their methods and never imported."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from memkit.embedding.naming import digest, model_label
from memkit.embedding.native import exclusive_call
from memkit.embedding.protocol import Embedding
from memkit.errors import InvalidInput

# Only these settings are read for a name, so a key can never end up in one.
_MODEL = ("model_name", "model", "model_id", "model_path", "repo_id", "_model_name", "deployment")
_WIDTH = ("dimensions", "dimension", "size", "embed_dim", "output_dimensionality", "truncate_dim")
_PROMPT = ("embed_instruction", "text_instruction", "instruction", "prompt", "prompt_name")
_WRAPPED = ("underlying_embeddings", "_langchain_embedding", "embedding_function")

_LOCAL_RUNTIMES = ("llama_cpp", "sentence_transformers", "transformers")
_BATCH = 64


@dataclass(frozen=True, slots=True)
class Adapter:
    """An embedder made of another library's two calls, whose results `Checked` then vets."""

    name: str
    passages: Callable[[list[str]], Any]
    query: Callable[[str], Any]
    exclusive: bool

    def embed_passages(self, texts: Sequence[str]) -> list[Embedding]:
        """Embed stored text, in order."""
        found: list[Embedding] = []
        for start in range(0, len(texts), _BATCH):
            batch = [_not_blank(text) for text in texts[start : start + _BATCH]]
            with exclusive_call() if self.exclusive else nullcontext():
                found.extend(map(Embedding, self.passages(batch)))
        return found

    def embed_query(self, text: str) -> Embedding:
        """Embed a question."""
        with exclusive_call() if self.exclusive else nullcontext():
            return Embedding(self.query(_not_blank(text)))


def adapt(source: Any) -> Adapter:
    """Wrap a LangChain or LlamaIndex embedder, a Chroma embedding function or a plain one."""
    if hasattr(source, "embed_documents") and hasattr(source, "embed_query"):
        passages, query = source.embed_documents, source.embed_query
    elif hasattr(source, "get_text_embedding_batch") and hasattr(source, "get_query_embedding"):
        passages, query = source.get_text_embedding_batch, source.get_query_embedding
    elif callable(source):
        passages, query = source, partial(_only, getattr(source, "embed_query", source))
    else:
        raise InvalidInput(
            "embedder must be a LangChain, LlamaIndex or Chroma embedder, a function from texts "
            f"to vectors, a model's name or path, or a memkit Embedder: got {type(source).__name__}"
        )
    inner = next(filter(None, (getattr(source, name, None) for name in _WRAPPED)), source)
    return Adapter(_name_of(source, inner), passages, query, _runs_locally(inner))


def _only(embed: Callable[[list[str]], Any], text: str) -> Any:
    (vector,) = embed([text])
    return vector


def _not_blank(text: str) -> str:
    # Hosted models refuse a whole batch for one empty text.
    return text if text.strip() else "."


def _name_of(source: Any, inner: Any) -> str:
    chosen = getattr(source, "name", None)
    if isinstance(chosen, str) and chosen.strip():
        return chosen
    if isinstance(inner, partial):
        inner, setting = inner.func, inner.keywords.get
    else:
        setting = partial(_setting, inner)
    parts = [getattr(inner, "__qualname__", type(inner).__name__)]
    for model in map(setting, _MODEL):
        # "unknown" is LlamaIndex's word for none.
        if isinstance(model, str | os.PathLike) and model not in ("", "unknown"):
            parts.append(model_label(model))
    parts += [str(width) for width in map(setting, _WIDTH) if type(width) is int]
    parts += [digest(text) for text in map(setting, _PROMPT) if text and isinstance(text, str)]
    return ":".join(dict.fromkeys(parts))


def _setting(source: Any, name: str) -> object:
    for holder in ("encode_kwargs", "model_kwargs", "kwargs"):
        options = getattr(source, holder, None)
        if isinstance(options, Mapping) and name in options:
            return options[name]
    return getattr(source, name, None)


def _runs_locally(source: Any) -> bool:
    """Whether it holds a model that is not thread-safe. Hosted ones are called side by side."""
    held = getattr(source, "__dict__", {}) | (getattr(source, "__pydantic_private__", None) or {})
    return any(type(part).__module__.split(".")[0] in _LOCAL_RUNTIMES for part in held.values())
