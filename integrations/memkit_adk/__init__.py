"""memkit as a memory service for Google's Agent Development Kit."""

from memkit.errors import MissingExtra

try:
    import google.adk  # noqa: F401
except ImportError as error:
    raise MissingExtra.named("adk", "memkit_adk") from error

from memkit_adk.service import MemkitMemoryService, space_of

__all__ = ["MemkitMemoryService", "space_of"]
