"""Learning with a LlamaIndex LLM."""

from collections.abc import Callable
from contextvars import Context
from typing import TypeAlias

from llama_index.core.llms import LLM, ChatMessage

from memkit import Extractor
from memkit.chat import Settings, learn_with, without_thinking

ExtractorLike: TypeAlias = LLM | Extractor | Callable[[str], str]


def use_extractor(settings: Settings, extractor: ExtractorLike | None) -> None:
    """Have the store learn with an LLM or an extractor. None changes nothing."""
    if extractor is not None:
        learn_with(settings, _asking(extractor) if isinstance(extractor, LLM) else extractor)


def _asking(llm: LLM) -> Callable[[str], str]:
    def ask(prompt: str) -> str:
        # An empty context keeps the call out of whichever run's trace is open.
        reply = Context().run(llm.chat, [ChatMessage(role="user", content=prompt)])
        return without_thinking(reply.message.content or "")

    return ask
