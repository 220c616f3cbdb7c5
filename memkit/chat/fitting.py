"""Fitting the blocks into a framework's prompt."""

from collections.abc import Callable

from memkit.blocks import count_tokens, truncate


def together(*texts: str) -> str:
    """The non-empty `texts`, a blank line apart."""
    return "\n\n".join(filter(None, texts))


def trimmed(blocks: str, tokens: int, count: Callable[[str], int]) -> str:
    """`blocks` less whole entries, down to `tokens` as the framework's own `count` sees them."""
    while blocks and (excess := count(blocks) - tokens) > 0:
        size = count_tokens(blocks)
        blocks = truncate(blocks, size * tokens // (tokens + excess)) if tokens > 0 else ""
    return blocks
