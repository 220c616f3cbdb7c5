"""Who is reading a memory, and so where the blocks can go.

LlamaIndex tells a memory nothing of its caller, and callers differ: a ReActAgent drops a system
message, and others put one of their own before it. The call stack is the one place to look.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent, ReActAgent
from llama_index.core.chat_engine import CondensePlusContextChatEngine, ContextChatEngine
from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.instrumentation.span import active_span_id
from llama_index.core.tools import BaseTool

_CONTEXT_ENGINES = (ContextChatEngine, CondensePlusContextChatEngine)


@dataclass(frozen=True, slots=True)
class Reader:
    """What is known of the agent or engine that asked for the messages."""

    is_agent: bool = False
    writes_system: bool = False
    """Whether the system message is the reader's, so that one of ours is dropped or a second."""
    has_load_memory: bool = False

    @classmethod
    def calling(cls, arguments: Mapping[str, Any]) -> Self:
        """The nearest agent or engine on the stack, given the keywords that it passed."""
        frame = inspect.currentframe()
        while frame is not None:
            is_method = frame.f_code.co_varnames[:1] == ("self",)
            caller = frame.f_locals.get("self") if is_method else None
            if isinstance(caller, BaseWorkflowAgent):
                return cls._of([caller])
            if isinstance(caller, AgentWorkflow):
                return cls._of(list(caller.agents.values()))
            if isinstance(caller, _CONTEXT_ENGINES):
                return cls(writes_system=True)
            if isinstance(caller, BaseChatEngine):
                break
            frame = frame.f_back
        # In a running loop a sync engine reads on another thread, where only its span names it.
        # SimpleChatEngine passes the size of its own system prompt.
        in_context_engine = "ContextChatEngine." in (active_span_id.get() or "")
        return cls(writes_system=in_context_engine or bool(arguments.get("initial_token_count")))

    @classmethod
    def _of(cls, agents: list[BaseWorkflowAgent]) -> Self:
        return cls(
            is_agent=True,
            writes_system=any(isinstance(a, ReActAgent) or a.system_prompt for a in agents),
            has_load_memory=all(map(_has_load_memory, agents)),
        )


def _has_load_memory(agent: BaseWorkflowAgent) -> bool:
    tools = (tool for tool in agent.tools or () if isinstance(tool, BaseTool))
    return any(tool.metadata.name == "load_memory" for tool in tools)
