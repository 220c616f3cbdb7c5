"""The HTML that results show in Jupyter. Every value passes through `escape` here."""

from collections.abc import Iterable, Sequence
from html import escape

_TEXT = "text-align:left;vertical-align:top;white-space:pre-wrap;overflow-wrap:break-word"
# Jupyter would typeset anything between two dollar signs as mathematics.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A captioned table of plain text."""
    body = "".join(_row("td", row) for row in rows)
    return (
        f'<table class="{_NO_MATH}"><caption style="{_TEXT};caption-side:top">{escape(caption)}'
        f"</caption><thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>"
    )


def panel(heading: str, text: str) -> str:
    """Preformatted text under a heading."""
    return (
        f'<div class="{_NO_MATH}"><strong>{escape(heading)}</strong>'
        f'<pre style="{_TEXT};border-left:3px solid #8888;padding-left:.8em">{escape(text)}</pre>'
        "</div>"
    )


def _row(tag: str, values: Sequence[object]) -> str:
    cells = "".join(f'<{tag} style="{_TEXT}">{escape(str(value))}</{tag}>' for value in values)
    return f"<tr>{cells}</tr>"
