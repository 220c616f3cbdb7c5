"""Keeping stored text as data: it cannot close a block, or pose as a heading or an entry.

Only the first column carries structure, and stored text never reaches it.
"""

import re

INDENT = "    "
SESSION_TAG, RECALL_TAG, FILE_TAG = "memory", "recalled", "file_memory"

_GAP = r"[\s/\u00ad\u200b-\u200f\u2060\ufeff]*+"
_TAG = re.compile(rf"<(?={_GAP}(?:{SESSION_TAG}|{RECALL_TAG}|{FILE_TAG})\b)", re.IGNORECASE)
# Terminal escapes and direction overrides. Line breaks are dealt with before this applies.
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LABEL = str.maketrans("[]·", "()-")


def inline(text: str) -> str:
    """`text` on one line."""
    return _inert(" ".join(text.split()))


def label(text: str) -> str:
    """`text` as one part of an entry's bracketed label."""
    return inline(text).translate(_LABEL)


def indented(text: str) -> list[str]:
    """The lines of `text`, each under the line of its entry."""
    lines = "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")
    return [INDENT + _unmarked(line) for line in _inert(lines).split("\n")] if lines else []


def _inert(text: str) -> str:
    return _TAG.sub("&lt;", _CONTROL.sub("\ufffd", text))


def _unmarked(line: str) -> str:
    return line.replace("#", "\\#", 1) if line.lstrip().startswith("#") else line
