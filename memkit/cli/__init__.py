"""The `memkit` command: a thin skin on the library."""

from memkit.cli.app import main

__all__ = ["main"]
