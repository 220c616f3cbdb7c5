"""From a file to the turns that it adds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from memkit.importing import archives, chats, decoding, identity
from memkit.importing.chats import Chats
from memkit.importing.options import Options
from memkit.importing.report import Imported

_EXPORT_HEADER = re.compile(r'\s*+(?:\[\s*+)?\{[^{}]{0,4000}?"format"\s*+:\s*+"memkit"')


@dataclass(frozen=True, slots=True)
class Export:
    """A file that memkit exported. It holds more than chats, so `restore` reads it."""

    text: str = field(repr=False)

    def report(self, added: int) -> Imported:
        """The outcome of restoring it."""
        return Imported("memkit export", added)


def read(file: decoding.File, options: Options | None = None) -> Chats | Export:
    """All of `file`, checked. Its format and encoding are detected."""
    options = options or Options()
    text = decoding.decode(archives.unpacked(decoding.read_content(file)), options.encoding)
    return Export(text) if _EXPORT_HEADER.match(text) else chats.read(text, options)


def new_turns(found: Chats, imported: Iterable[tuple[str, str]] = ()) -> list[dict[str, Any]]:
    """The arguments for `record_many`, less the messages that were `imported` before."""
    return [
        {
            "text": placed.message.text,
            "role": placed.message.role,
            "speaker": placed.message.speaker,
            "images": placed.message.images,
            "session": placed.session,
            "key": placed.key,
            "at": placed.at,
        }
        for placed in identity.new_messages(found.conversations, imported, found.zone)
    ]
