"""Reading existing chats from files, whatever wrote or re-saved them."""

from memkit.importing.chats import Chats
from memkit.importing.files import Export, new_turns, read
from memkit.importing.identity import KEY_PREFIX
from memkit.importing.options import DateOrder, Options, Side
from memkit.importing.report import Imported

__all__ = [
    "KEY_PREFIX",
    "Chats",
    "DateOrder",
    "Export",
    "Imported",
    "Options",
    "Side",
    "new_turns",
    "read",
]
