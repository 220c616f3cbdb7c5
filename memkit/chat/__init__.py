"""What every chat integration shares: whose memory, what is recorded, and what a failure costs."""

from memkit.chat.boundary import off_loop
from memkit.chat.conversation import Conversation, Question
from memkit.chat.fitting import together, trimmed
from memkit.chat.messages import Message, image_at, image_of, split
from memkit.chat.recent import RecentlyUsed
from memkit.chat.retrieved import metadata_of, text_of
from memkit.chat.settings import RecordMode, Settings, learn_with
from memkit.importing.content import without_thinking

__all__ = [
    "Conversation",
    "Message",
    "Question",
    "RecentlyUsed",
    "RecordMode",
    "Settings",
    "image_at",
    "image_of",
    "learn_with",
    "metadata_of",
    "off_loop",
    "split",
    "text_of",
    "together",
    "trimmed",
    "without_thinking",
]
