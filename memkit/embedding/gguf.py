"""A GGUF embedding model, run by llama.cpp."""

import logging
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from memkit.embedding.lazy import shared
from memkit.embedding.naming import fingerprint, local_path
from memkit.embedding.native import exclusive_call, is_forked, native_call, thread_count
from memkit.embedding.prefixes import prefixes_for
from memkit.embedding.protocol import Embedding
from memkit.errors import InvalidInput, MissingExtra

_WINDOW = 512


class GGUF:
    """The embedding model in a GGUF file. Needs the `gguf` extra.

    It is named by the file's contents, so the file may move. The prefixes go before questions and
    passages; left out, they are those of the family in the file's name (E5, BGE, Nomic, mxbai).
    """

    portable = True

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        query_prefix: str | None = None,
        passage_prefix: str | None = None,
        threads: int | None = None,
    ) -> None:
        self._file = _gguf_file(path)
        if find_spec("llama_cpp") is None:
            raise MissingExtra.named("gguf", "A GGUF embedder")
        self._prefixes = prefixes_for(Path(path).name, query_prefix, passage_prefix)
        self._threads = thread_count(threads)
        self.name = f"gguf:{fingerprint(self._file)}{self._prefixes.suffix}"

    def embed_passages(self, texts: Sequence[str]) -> list[Embedding]:
        """Embed stored text, in order."""
        return [self._embed((self._prefixes.passage or "") + text) for text in texts]

    def embed_query(self, text: str) -> Embedding:
        """Embed a question."""
        return self._embed((self._prefixes.query or "") + text)

    def _embed(self, text: str) -> Embedding:
        model = shared((self.name, self._file), self._file.name, self._load).get()
        with exclusive_call():
            import llama_cpp

            threads = 1 if is_forked() else self._threads
            llama_cpp.llama_set_n_threads(model.ctx, threads, threads)
            rows = np.array(model.embed(text or ".", truncate=True), np.float32, ndmin=2)
        # A file that names no pooling gives a row for each token.
        total = rows.sum(axis=0)
        return Embedding(total / (np.linalg.norm(total) or 1))

    def _load(self) -> Any:
        with native_call():
            import llama_cpp

            def load(window: int) -> Any:
                sizes = {"n_ctx": window, "n_batch": window, "n_ubatch": window}
                return llama_cpp.Llama(str(self._file), embedding=True, verbose=False, **sizes)

            model = load(_WINDOW)
            # llama.cpp aborts the process on a position that the model was not trained for.
            trained = llama_cpp.llama_model_n_ctx_train(model.model)
            model = load(trained) if 0 < trained < _WINDOW else model
            # Even when not verbose, the binding prints a harmless warning for every text.
            logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)
            return model


def _gguf_file(path: str | os.PathLike[str]) -> Path:
    file = local_path(path)
    if file is None or not file.is_file() or not os.access(file, os.R_OK):
        raise InvalidInput(f"There is no readable GGUF file at {os.fspath(path)[:200]!r}")
    with file.open("rb") as stream:
        if stream.read(4) != b"GGUF":
            raise InvalidInput(f"{file} is not a GGUF file: it does not start with 'GGUF'")
    return file
