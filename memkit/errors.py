"""Every error that memkit raises."""


class MemkitError(Exception):
    """The base of every memkit error. The message names the cause and the fix."""


class InvalidInput(MemkitError, ValueError):
    """An argument or a file was refused. Nothing was written."""


class NotFound(MemkitError, LookupError):
    """The view holds no entry, version or work by that id or name."""


class MissingSpace(InvalidInput):
    """An integration could not tell whose memory to use. Never downgraded to a warning."""


class StorageError(MemkitError):
    """The ledger could not be opened, read or written."""


class EmbedderUnavailable(MemkitError):
    """The embedder cannot make vectors now. Recall goes on by keywords until it can."""


class WrongEmbedder(MemkitError):
    """The store's vectors were made by another embedder, whose name is `stored`."""

    def __init__(self, stored: str, given: str) -> None:
        super().__init__(stored, given)
        self.stored, self.given = stored, given

    def __str__(self) -> str:
        return (
            f"This store was made with the embedder {self.stored!r}, not {self.given!r}. "
            "Open it with that one. To change it, then call memory.reindex(new_embedder)."
        )


class MissingExtra(MemkitError, ImportError):
    """An optional dependency is not installed."""

    @classmethod
    def named(cls, extra: str, needed_for: str) -> "MissingExtra":
        """The error for a feature that needs `extra`, with the command that installs it."""
        return cls(
            f"{needed_for} needs the '{extra}' extra. "
            f'In a clone of memkit, run: pip install ".[{extra}]"'
        )
