"""Long-term memory for `create_agent`."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, NotRequired, TypedDict
from uuid import uuid4

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
)
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.runtime import Runtime

from memkit import Memory, checks
from memkit.chat import Message, Question, RecentlyUsed, RecordMode, Settings, off_loop, split
from memkit_langchain.calling import ModelCall, answer_of, question_in, tool_results
from memkit_langchain.delegation import up_to_the_person
from memkit_langchain.extractor import ExtractorLike, use_extractor
from memkit_langchain.messages import last_exchange, read, spoken
from memkit_langchain.model import refuse_a_second_memory
from memkit_langchain.runs import (
    PII_CHANNELS,
    STATE_KEY,
    USER_ID_FROM,
    Run,
    has_channels,
    has_threads,
)
from memkit_langchain.tools import MemkitTool, memory_tools

_ANSWERED = "memkit_answered"
# The call-limit middlewares end a run with such a message, and mark it in no other way.
_LIMIT_REACHED = re.compile(r"(Model|Tool|'.+' tool) call limits? (exceeded|reached): ")
_DEFAULT_ID = re.compile(r"lc_(?!run)")


class NotedTurn(TypedDict):
    """The turn being answered, with the fields of its `Run`. It is checkpointed: no blocks."""

    id: str
    user_id: Any
    scope: str | None
    session: str | None
    time_zone: NotRequired[str | None]
    also: NotRequired[list[str] | None]
    is_guess: NotRequired[bool]
    is_delegated: NotRequired[bool]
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
    would log a warning. With `replay`, each recall block is sent again on later turns. The results
    of `record_tools` are recorded. Credentials are masked unless `keep_secrets`. On a server, the
    signed-in user decides the space, and a run that names another raises unless `act_for_others`.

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
        replay: bool = True,
        record_tools: Iterable[str | BaseTool] = (),
        keep_secrets: bool = False,
        act_for_others: bool = False,
    ) -> None:
        settings = Settings(
            memory, record, strict, USER_ID_FROM, keep_secrets, replay, record_tools,
            act_for_others=act_for_others,
        )  # fmt: skip
        offered = checks.flag(tools, "tools")
        self.tools = (
            memory_tools(
                memory,
                groups,
                strict=strict,
                keep_secrets=keep_secrets,
                act_for_others=act_for_others,
            )
            if offered
            else []
        )
        self._settings = replace(settings, extractor=use_extractor(settings, extractor))
        self._open: RecentlyUsed[_Open] = RecentlyUsed()

    def before_agent(self, state: MemkitState, runtime: Runtime[Any]) -> dict[str, Any]:
        """Note the user's message now: a summary may replace it before the model is called."""
        return {
            STATE_KEY: self._begin(state, Run.current(context=runtime.context), ensure_config())
        }

    async def abefore_agent(self, state: MemkitState, runtime: Runtime[Any]) -> dict[str, Any]:
        """As `before_agent`, off the event loop."""
        run = Run.current(context=runtime.context)
        return {STATE_KEY: await off_loop(partial(self._begin, state, run, ensure_config()))}

    def wrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], ModelResponse[Any]],
    ) -> ModelResponse[Any]:
        """Call the model with a copy of the request that carries the blocks."""
        run = Run.current(context=request.runtime.context)
        prepare = partial(self._prepare, request, run, ensure_config())
        turn, sent = prepare(replay=True)
        try:
            return turn.got(handler(sent))
        except ContextOverflowError:
            turn, smaller = prepare(replay=False)
            if smaller.messages == sent.messages:
                raise
            return turn.got(handler(smaller))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        """As `wrap_model_call`, off the event loop."""
        run = Run.current(context=request.runtime.context)
        prepare = partial(self._prepare, request, run, ensure_config())
        turn, sent = await off_loop(partial(prepare, replay=True))
        try:
            return turn.got(await handler(sent))
        except ContextOverflowError:
            turn, smaller = await off_loop(partial(prepare, replay=False))
            if smaller.messages == sent.messages:
                raise
            return turn.got(await handler(smaller))

    def after_agent(self, state: MemkitState, runtime: Runtime[Any]) -> dict[str, Any]:
        """Record the final answer."""
        if not (noted := state.get("memkit")):
            return {STATE_KEY: None, _ANSWERED: None}
        if (begun := self._open.get(noted["id"])) and begun.is_unscreened:
            self._open.drop(noted["id"])
            return {STATE_KEY: None}
        run, turn = Run.current().as_noted_in(state), self._turn(state, noted, ensure_config())
        self._open.drop(noted["id"])
        answers = tool_results([read(message) for message in last_exchange(state["messages"])])
        answers += [] if turn.has_failed else [_final_answer(state)]
        run.conversation(self._settings).answer(turn.question, *answers)
        done = {"text": "", "key": turn.question.key, "message_id": turn.message_id}
        return {STATE_KEY: None, _ANSWERED: {**noted, **done}}

    async def aafter_agent(self, state: MemkitState, runtime: Runtime[Any]) -> dict[str, Any]:
        """As `after_agent`, off the event loop."""
        return await off_loop(partial(self.after_agent, state, runtime))

    def _begin(self, state: AgentState[Any], run: Run, config: RunnableConfig) -> NotedTurn:
        heard = spoken(state["messages"], with_ids=has_threads(config))
        messages = up_to_the_person(heard, config)
        earlier, asked = split(messages)
        run = run.answering(messages, config, self._settings)
        message_id = asked[-1].id if asked else None
        after = _key_before(message_id, state.get(_ANSWERED))
        is_first = not (earlier or state.get(_ANSWERED) or state.get(STATE_KEY) or run.is_delegated)
        replaces = (
            self._settings.attempt("read the thread", partial(_first_id, config))
            if is_first and has_threads(config) and run.conversation(self._settings).recent(1)
            else None
        )
        question = question_in(heard, config, after, replaces, messages)
        turn_id, will_be_screened = uuid4().hex, _has_pii_middleware(config)
        self._open.put(turn_id, _Open(question, message_id, is_unscreened=will_be_screened))
        user_id = run.signed_in.id if run.signed_in and run.user_id in (None, "") else run.user_id
        return NotedTurn(
            id=turn_id,
            user_id=None if user_id is None else str(user_id),
            scope=run.scope,
            session=run.session,
            time_zone=run.time_zone,
            also=None if run.also is None else run.conversation(self._settings).also,
            is_guess=run.is_guess,
            is_delegated=run.is_delegated,
            text="" if will_be_screened else Question.of(asked).text,
            key=None,
            message_id=message_id,
            after=after,
        )

    def _turn(self, state: AgentState[Any], noted: NotedTurn, config: RunnableConfig) -> "_Open":
        """The turn as the state has it now, which an edit or a redaction may have changed."""
        turn = self._open.get(noted["id"])
        message_id = turn.message_id if turn else noted["message_id"]
        heard = partial(spoken, with_ids=noted["message_id"] is not None)
        latest = heard(last_exchange(state["messages"]))
        _, asked = split(latest)
        replaces = None
        if turn and turn.is_unscreened:
            replaces = turn.question.asking.replaces if turn.question.asking else None
            turn = None
        was_removed = message_id is not None and message_id not in (m.id for m in state["messages"])
        if asked and (asked[-1].id == message_id or (was_removed and latest[-1] is asked[-1])):
            replaces = message_id if was_removed else replaces
            if turn is None or not _words(question_in(latest, config)) <= _words(turn.question):
                question = question_in(heard(state["messages"]), config, noted["after"], replaces)
                turn = _Open(question, asked[-1].id)
        elif turn is None:  # A summary has taken its message.
            question = Question.of([Message("user", noted["text"])], after=noted["after"])
            turn = _Open(question, message_id)
        return self._open.put(noted["id"], turn)

    def _prepare(
        self, request: ModelRequest[Any], current: Run, config: RunnableConfig, *, replay: bool
    ) -> tuple["_Open", ModelRequest[Any]]:
        """The turn, and its request with or without the earlier recall blocks."""
        # Another middleware can jump past before_agent, straight to the model.
        noted: Any = request.state.get(STATE_KEY) or self._begin(request.state, current, config)
        refuse_a_second_memory(request.model)
        turn = self._turn(request.state, noted, config)
        conversation = current.as_noted_in({STATE_KEY: noted}).conversation(self._settings)
        tools = _usable_tools(request, conversation.read_only)
        loadable = any(getattr(tool, "name", None) == "load_memory" for tool in tools)
        call = ModelCall(
            conversation,
            turn.question,
            request.model,
            request.system_message,
            request.messages,
            loadable,
            config,
        )
        system, messages = call.with_memory(replay=replay)
        turn.has_failed = True
        return turn, request.override(system_message=system, messages=messages, tools=tools)


@dataclass(slots=True)
class _Open:
    """A turn that this process is answering."""

    question: Question
    message_id: str | None
    has_failed: bool = False
    """Whether its last model call gave no answer, so that what ends the run is an error's text."""
    is_unscreened: bool = False
    """Whether `PIIMiddleware` may yet redact or block its message, as it may until a model call."""

    def got(self, response: ModelResponse[Any]) -> ModelResponse[Any]:
        """Note a response. A model gives its message an id, and a retry middleware does not."""
        replies = (one for one in response.result if isinstance(one, AIMessage))
        self.has_failed = any(not one.id or _DEFAULT_ID.match(one.id) for one in replies)
        return response


def _words(question: Question) -> set[str]:
    return {one.text for one in question.asking.messages} if question.asking else set()


def _has_pii_middleware(config: RunnableConfig) -> bool:
    """Where no channel can be read, take it that there is one."""
    return has_channels(config, PII_CHANNELS) or not has_channels(config, [STATE_KEY])


def _first_id(config: RunnableConfig) -> str | None:
    """The id of the message that a thread began with, if this run forks it from before that."""
    given = config["configurable"]
    thread = {
        "thread_id": given["thread_id"],
        "checkpoint_ns": given["checkpoint_ns"].rpartition("|")[0],
    }
    saved = given[CONFIG_KEY_CHECKPOINTER].list({"configurable": thread})
    noted = (one.checkpoint["channel_values"].get(STATE_KEY) for one in saved)
    return next((str(one["message_id"]) for one in noted if one and not one["after"]), None)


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
        answer = spoken(messages[-1:])[0]
        is_limit = not messages[-1].response_metadata and _LIMIT_REACHED.match(answer.text)
        return Message("assistant", "") if is_limit else answer
    response = state.get("structured_response")
    return answer_of(response if messages and isinstance(messages[-1], ToolMessage) else None)
