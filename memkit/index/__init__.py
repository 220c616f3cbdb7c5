"""The vector index: Chroma, following the ledger. It may be absent or behind, never wrong."""

from memkit.index.backend import Found, Shelf
from memkit.index.index import Index

__all__ = ["Found", "Index", "Shelf"]
