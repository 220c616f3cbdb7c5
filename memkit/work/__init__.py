"""Works: numbered cursors over recall, each opened for one hard question."""

from memkit.work.looks import Look, Numbered, Step
from memkit.work.work import Work, get, listing, open_work

__all__ = ["Look", "Numbered", "Step", "Work", "get", "listing", "open_work"]
