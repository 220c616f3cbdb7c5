"""Keeping stored text as data: it cannot close a block, or pose as a heading or an entry.

Only the first column carries structure, and stored text never reaches it.
"""

import re
import unicodedata
from functools import lru_cache

from memkit.text.scripts import UNSPACED

INDENT = "    "
SESSION_TAG, RECALL_TAG, FILE_TAG = "memory", "recalled", "file_memory"

_OPENERS = "<＜﹤‹〈\u2329⟨˂˱ᐸᚲ❮❬❰⧼⦑≺≮⋖⊲◁\U0001d236"
_OPENED = re.compile(f"[{_OPENERS}](?=([^{_OPENERS}]*))")
_BLANK = "\u02b0-\u02ff\u115f\u1160\u2cc6\u2cc7\u30ce\u4e3f"
"""Letters that are drawn as nothing, or as a stroke."""
_GAP, _END = rf"[\W_{_BLANK}]*+", rf"(?![^\W{_BLANK}])"
_ALIKE = {"l": "[li1]", "i": "[li1]", "o": "[o0]", "m": "(?:m|rn)"}
_FOREIGN = rf"[^\W\x00-\x7f{UNSPACED}]"
"""No list of look-alikes is complete, so any letter of another alphabet may stand for one."""
_TAG = "|".join(
    "".join(f"{_GAP}(?:{_ALIKE.get(c, c)}|{_FOREIGN})" for c in tag if c != "_") + _END
    for tag in (SESSION_TAG, RECALL_TAG, FILE_TAG)
)
"""Compiled on first use, which takes a tenth of a second."""
# Terminal escapes, direction overrides and the invisible "<". Line breaks are dealt with before.
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e003c]")
_LABEL = str.maketrans("[]·", "()-")
# An answer that ran out of tokens may stop inside a block.
_TAGGED = re.compile(rf"<({SESSION_TAG}|{RECALL_TAG}|{FILE_TAG})>\n.*?(?:</\1>|\Z)", re.DOTALL)
_ENTRY = re.compile(r"^ *#\S*\d \[", re.MULTILINE)


def inline(text: str) -> str:
    """`text` on one line."""
    return inert(" ".join(text.split()))


@lru_cache(maxsize=256)  # The same few speakers, kinds and days come on every line.
def label(text: str) -> str:
    """`text` as one part of an entry's bracketed label."""
    return inline(text).translate(_LABEL)


def indented(text: str) -> list[str]:
    """The lines of `text`, each under the line of its entry."""
    lines = "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")
    return [INDENT + _unmarked(line) for line in inert(lines).split("\n")] if lines else []


def inert(text: str) -> str:
    """`text` without control characters, or anything that reads as a block's tag."""
    return _OPENED.sub(_disarmed, _CONTROL.sub("\ufffd", text))


def _disarmed(opened: re.Match[str]) -> str:
    is_tag = re.match(_TAG, unicodedata.normalize("NFKD", opened[1]), re.IGNORECASE)
    return "&lt;" if is_tag else opened[0]


def _unmarked(line: str) -> str:
    return line.replace("#", "\\#", 1) if line.lstrip().startswith("#") else line


def without_blocks(answer: str) -> str:
    """`answer` less any block, which some local pipelines repeat with their whole prompt.

    Recorded, one would be recalled, and outlive what it lists.
    """
    return _TAGGED.sub(lambda found: "" if _ENTRY.search(found[0]) else found[0], answer)
