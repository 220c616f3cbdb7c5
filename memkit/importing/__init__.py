"""Reading existing chats from files, whatever wrote or re-saved them."""

from memkit.importing.chats import Chats
from memkit.importing.files import Export, new_turns, read
from memkit.importing.options import Options

__all__ = ["Chats", "Export", "Options", "new_turns", "read"]
