"""Long-term memory for `create_agent`."""

from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Annotated, Any, NotRequired, TypedDict
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.runtime import Runtime
from pydantic_core import to_json

from memkit import Memory, checks
from memkit.chat import Message, Question, RecentlyUsed, RecordMode, Settings, off_loop, split
from memkit_langchain.extractor import ExtractorLike, use_extractor
from memkit_langchain.messages import is_persons, spoken, with_recall_block, with_session_block
from memkit_langchain.runs import STATE_KEY, USER_ID_FROM, Run
from memkit_langchain.tools import MemkitTool, memory_tools

_ANSWERED = "memkit_answered"


class NotedTurn(TypedDict):
    """The turn being answered. It is checkpointed, so it holds no block."""

    id: str
    user_id: Any
    scope: str | None
    session: str | None
    text: str
    key: str | None
    message_id: str | None
    after: str | None
    """The key of the question before it, if a checkpointer kept that."""


class MemkitState(AgentState[Any]):
    """An agent's state, with keys that callers can neither send nor receive."""

    memkit: NotRequired[Annotated[NotedTurn | None, PrivateStateAttr]]
    memkit_answered: NotRequired[Annotated[NotedTurn | None, PrivateStateAttr]]
    """The turn before, less its text. Only a checkpointer brings it to the next run."""


class MemkitMiddleware(AgentMiddleware[MemkitState, Any, Any]):
    """Records an agent's conversations, and shows the model what it should remember.

    An unbound `memory` (by default, `memkit.default()`) takes its space from each run's
    `user_id` and its scope from `memory_scope`; the session is the `thread_id`. `record` is
    "all", "user" or "none". The tools of `groups` are registered unless `tools` is False.
    `extractor` is a chat model to learn with. With `strict`, a failing memory raises where it
    would log a warning.

    List it after any middleware that replaces the system prompt.
    """

    state_schema = MemkitState

    def __init__(
        self,
        memory: Memory | None = None,
        *,
        record: RecordMode = "all",
        tools: bool = True,
        groups: Iterable[str] = ("core",),
        extractor: ExtractorLike | None = None,
        strict: bool = False,
    ) -> None:
        self._settings = Settings(memory, record, strict, USER_ID_FROM)
        self._questions: RecentlyUsed[Question] = RecentlyUsed()
        self.tools = (
            memory_tools(memory, groups, strict=strict) if checks.flag(tools, "tools") else []
        )
        use_extractor(self._settings, extractor)

    def before_agent(self, state: MemkitState, runtime: Runtime[Any]) -> dict[str, Any]:
        """Record the user's message now: the run may fail, and a summary may replace it."""
        return {STATE_KEY: self._begin(state, Run.current(context=runtime.context))}

    async def abefore_agent(self, state: MemkitState, runtime: Runtime[Any]) -> dict[str, Any]:
        """As `before_agent`, off the event loop."""
        run = Run.current(context=runtime.context)
        return {STATE_KEY: await off_loop(partial(self._begin, state, run))}

    def wrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], ModelResponse[Any]],
    ) -> ModelResponse[Any]:
        """Call the model with a copy of the request that carries the blocks."""
        return handler(self._with_blocks(request, Run.current(context=request.runtime.context)))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        """As `wrap_model_call`, off the event loop."""
        run = Run.current(context=request.runtime.context)
        return await handler(await off_loop(partial(self._with_blocks, request, run)))

    def after_agent(self, state: MemkitState, runtime: Runtime[Any]) -> dict[str, Any]:
        """Record the final answer."""
        turn, run = state.get("memkit"), Run.noted_in(state)
        if turn and run:
            self._questions.drop(turn["id"])
            question = Question(turn["text"], turn["key"])
            run.conversation(self._settings).answer(question, _final_answer(state))
        return {STATE_KEY: None, _ANSWERED: turn and {**turn, "text": ""}}

    async def aafter_agent(self, state: MemkitState, runtime: Runtime[Any]) -> dict[str, Any]:
        """As `after_agent`, off the event loop."""
        return await off_loop(partial(self.after_agent, state, runtime))

    def _begin(self, state: AgentState[Any], run: Run) -> NotedTurn:
        messages = spoken(state["messages"])
        earlier, asked = split(messages)
        conversation = run.conversation(self._settings)
        conversation.name_after(messages)
        turn_id = uuid4().hex
        message_id = next((m.id for m in reversed(state["messages"]) if is_persons(m)), None)
        after = _key_before(message_id, state.get(_ANSWERED))
        question = conversation.hear(asked, earlier=earlier, after=after)
        self._questions.put(turn_id, question)
        return NotedTurn(
            id=turn_id,
            user_id=None if run.user_id is None else str(run.user_id),
            scope=run.scope,
            session=conversation.session,
            text=question.text,
            key=question.key,
            message_id=message_id,
            after=after,
        )

    def _with_blocks(self, request: ModelRequest[Any], current: Run) -> ModelRequest[Any]:
        # Another middleware can jump past before_agent, straight to the model.
        noted: Any = request.state.get(STATE_KEY)
        turn: NotedTurn = noted or self._begin(request.state, current)
        run = Run(turn["user_id"], turn["scope"], turn["session"])
        conversation = run.conversation(self._settings)
        # A run that is resumed in another process has moved its weights already.
        question = self._questions.get(turn["id"]) or self._questions.put(
            turn["id"], Question(turn["text"], turn["key"], recalled=True)
        )
        tools = _usable_tools(request, conversation.read_only)
        blocks = conversation.blocks(
            question,
            visible=[message.text for message in spoken(request.messages)],
            loadable=any(getattr(tool, "name", None) == "load_memory" for tool in tools),
        )
        messages = with_recall_block(request.messages, blocks.recall_block)
        system, messages = with_session_block(
            request.system_message, messages, blocks.session_block
        )
        return request.override(system_message=system, messages=messages, tools=tools)


def _key_before(message_id: str | None, answered: Any) -> str | None:
    """The key of the question before this one. A run may answer the same message anew."""
    if not answered:
        return None
    key: str | None = answered["after" if answered["message_id"] == message_id else "key"]
    return key


def _usable_tools(request: ModelRequest[Any], read_only: bool) -> list[BaseTool | dict[str, Any]]:
    """The request's tools, less those of memkit's that the model or the view cannot use."""
    model = getattr(request.model, "bound", request.model)
    binds_tools = getattr(type(model), "bind_tools", None) is not BaseChatModel.bind_tools
    return [
        tool
        for tool in request.tools
        if not isinstance(tool, MemkitTool) or (binds_tools and not (read_only and tool.writes))
    ]


def _final_answer(state: MemkitState) -> Message:
    """The answer that ends a run: its last message, or the structured response."""
    messages = state["messages"]
    if messages and isinstance(messages[-1], AIMessage):
        return spoken(messages[-1:])[0]
    response = state.get("structured_response")
    if response is None or not (messages and isinstance(messages[-1], ToolMessage)):
        return Message("assistant", "")
    return Message("assistant", to_json(response, serialize_unknown=True).decode())
