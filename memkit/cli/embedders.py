"""Opening a store when all that is known of its embedder is the name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memkit.embedding import as_embedder
from memkit.embedding.protocol import Embedder, Embedding
from memkit.errors import EmbedderUnavailable, MemkitError

_HUB_NAME = re.compile(r"[\w.-]+/[\w.-]+")


@dataclass(frozen=True, slots=True)
class Absent:
    """Stands for an embedder that only the application can build, such as a hosted model.

    Everything but recall by meaning works without it, and the application makes any missing
    vectors when it next runs.
    """

    name: str

    def embed_passages(self, texts: Sequence[str]) -> list[Embedding]:
        raise EmbedderUnavailable(self.reason)

    def embed_query(self, text: str) -> Embedding:
        raise EmbedderUnavailable(self.reason)

    @property
    def reason(self) -> str:
        """Why it makes no vectors."""
        return (
            f"The command line cannot load this store's embedder, {self.name!r}. "
            "If it is a model's name, folder or GGUF file, give that with --embedder."
        )


def embedder_named(name: str) -> Embedder:
    """The embedder that a store records as `name`, or an absent one."""
    if _HUB_NAME.fullmatch(name):
        try:
            if (embedder := as_embedder(name)).name == name:
                return embedder
        except MemkitError:
            pass  # Its extra is not installed; looking at the store does not need it.
    return Absent(name)
