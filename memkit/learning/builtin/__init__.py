"""Learning from English with rules, and no language model."""

from memkit.learning.builtin.extractor import BuiltinExtractor

__all__ = ["BuiltinExtractor"]
