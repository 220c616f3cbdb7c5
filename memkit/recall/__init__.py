"""Recall: from a message to the entries that bear on it."""

from memkit.recall.request import Opening, Request
from memkit.recall.searcher import Searcher

__all__ = ["Opening", "Request", "Searcher"]
