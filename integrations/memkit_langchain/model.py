"""A chat model that remembers, for a hand-written graph or a chain."""

import warnings
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextvars import Context
from dataclasses import replace
from functools import partial
from typing import Any, Self

from langchain.chat_models import init_chat_model
from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AnyMessage, BaseMessage, BaseMessageChunk
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import AddableDict, Runnable, RunnableConfig, ensure_config
from langchain_core.tools import BaseTool
from pydantic import PrivateAttr

from memkit import InvalidInput, Memory
from memkit.chat import Question, RecentlyUsed, RecordMode, Settings, off_loop, split
from memkit_langchain.calling import ModelCall, answer_of, question_in
from memkit_langchain.delegation import up_to_the_person
from memkit_langchain.extractor import ExtractorLike, use_extractor
from memkit_langchain.messages import spoken
from memkit_langchain.runs import PII_CHANNELS, USER_ID_FROM, Run, has_channels, has_threads

_UNSCREENED = (
    "with_memory sees an answer before PIIMiddleware does, so in this agent it records none. "
    "Use MemkitMiddleware with the plain model instead."
)


def with_memory(
    model: Runnable[Any, Any] | str,
    memory: Memory | None = None,
    *,
    record: RecordMode = "all",
    extractor: ExtractorLike | None = None,
    strict: bool = False,
    replay: bool = True,
    record_tools: Iterable[str | BaseTool] = (),
    keep_secrets: bool = False,
    act_for_others: bool = False,
) -> BaseChatModel:
    """`model`, or the one named "provider:name", with all that `MemkitMiddleware` does.

    The options are the middleware's, less `tools` and `groups`. A graph runs its own tools, so
    bind `memory_tools(memory)` with them if the model is to have those.
    """
    inner = init_chat_model(model) if isinstance(model, str) else model
    if not isinstance(inner, Runnable):
        raise InvalidInput(f"model must be a LangChain chat model, not {type(model).__name__}.")
    refuse_a_second_memory(inner)
    settings = Settings(
        memory,
        record,
        strict,
        USER_ID_FROM,
        keep_secrets,
        replay,
        record_tools,
        act_for_others=act_for_others,
    )
    return ModelWithMemory(inner, replace(settings, extractor=use_extractor(settings, extractor)))


def refuse_a_second_memory(model: object) -> None:
    """Raise if `model` has a memory, which would record another's blocks as the person's words."""
    if isinstance(getattr(model, "bound", model), ModelWithMemory):
        raise InvalidInput("This model is from with_memory already. Pass the plain model.")


class ModelWithMemory(BaseChatModel):
    """Hands each call on, so that callbacks and streams see one run: the real model's."""

    _model: Runnable[Any, Any]
    _settings: Settings
    _loadable: bool
    _open: RecentlyUsed[tuple[Run, Question]] = PrivateAttr(default_factory=RecentlyUsed)
    _plain: Any
    """The model before any tools or schema, which knows its window."""

    def __init__(self, model: Runnable[Any, Any], settings: Settings) -> None:
        plain = model if isinstance(model, BaseChatModel) else getattr(model, "bound", None)
        super().__init__(profile=plain.profile if isinstance(plain, BaseChatModel) else None)
        self._model, self._plain, self._settings = model, plain, settings
        self._loadable = _can_load(vars(model).get("kwargs", {}).get("tools"))

    @property
    def _llm_type(self) -> str:
        return "memkit"

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Self:
        """The model's own `bind_tools`, with the same memory."""
        return self._around(self._chat.bind_tools(tools, **kwargs), _can_load(tools))

    def with_structured_output(self, schema: Any = None, **kwargs: Any) -> Runnable[Any, Any]:
        """The model's own, with the same memory. The answer is recorded as JSON."""
        return self._around(self._chat.with_structured_output(schema, **kwargs), False)

    def get_num_tokens_from_messages(self, *args: Any, **kwargs: Any) -> int:
        """The model's own count, without the blocks."""
        return int(self._chat.get_num_tokens_from_messages(*args, **kwargs))

    def invoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Any:
        """Call the model with a copy of the messages that carries the blocks."""
        turn = self._begin(input, config, kwargs)
        try:
            output = self._model.invoke(turn.sent, config, **kwargs)
        except ContextOverflowError as error:
            output = self._model.invoke(turn.smaller(error), config, **kwargs)
        turn.end(output)
        return output

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Any:
        """As `invoke`, with the memory off the event loop."""
        turn = await off_loop(partial(self._begin, input, config, kwargs))
        try:
            output = await self._model.ainvoke(turn.sent, config, **kwargs)
        except ContextOverflowError as error:
            smaller = await off_loop(partial(turn.smaller, error))
            output = await self._model.ainvoke(smaller, config, **kwargs)
        await off_loop(partial(turn.end, output))
        return output

    def stream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[Any]:
        """As `invoke`, in chunks. An answer that is not read to its end is not recorded."""
        turn = self._begin(input, config, kwargs)
        try:
            yield from map(turn.add, self._model.stream(turn.sent, config, **kwargs))
        except ContextOverflowError as error:
            yield from map(turn.add, self._model.stream(turn.smaller(error), config, **kwargs))
        turn.end(turn.streamed)

    async def astream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Any]:
        """As `stream`, with the memory off the event loop."""
        turn = await off_loop(partial(self._begin, input, config, kwargs))
        try:
            async for chunk in self._model.astream(turn.sent, config, **kwargs):
                yield turn.add(chunk)
        except ContextOverflowError as error:
            smaller = await off_loop(partial(turn.smaller, error))
            async for chunk in self._model.astream(smaller, config, **kwargs):
                yield turn.add(chunk)
        await off_loop(partial(turn.end, turn.streamed))

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        turn = self._begin(messages, None, kwargs)
        # `generate` has started a run already, and an empty context keeps a second one unseen.
        output = Context().run(self._model.invoke, turn.sent, stop=stop, **kwargs)
        turn.end(output)
        return ChatResult(generations=[ChatGeneration(message=output)])

    @property
    def _chat(self) -> Any:
        """The model, for the methods that a binding or a fallback hands on to a chat model."""
        return self._model

    def _around(self, model: Runnable[Any, Any], loadable: bool) -> Self:
        copy = self.model_copy()
        copy._model, copy._loadable = model, loadable
        return copy

    def _begin(
        self, input: LanguageModelInput, given: RunnableConfig | None, options: Mapping[str, Any]
    ) -> "_Turn":
        config, run = ensure_config(given), Run.current(given)
        request: list[Any] = self._convert_input(input).to_messages()
        messages = spoken(request, with_ids=has_threads(config))
        earlier, asked = split(messages)
        key = repr(run), *(one.fingerprint for one in (*earlier, *asked))
        # Only a tool loop goes on with a turn. Whether anything else is a retry, the ledger tells.
        opened = self._open.get(key) if messages and messages[-1].role != "user" else None
        if opened is None:
            theirs = up_to_the_person(messages, config)
            run = run.answering(theirs, config, self._settings)
            opened = self._open.put(key, (run, question_in(messages, config, theirs=theirs)))
        run, question = opened
        loadable = self._loadable or _can_load(options.get("tools"))
        settings = self._settings
        if settings.record == "all" and PII_CHANNELS and has_channels(config, PII_CHANNELS):
            warnings.warn(_UNSCREENED, stacklevel=1)
            settings = replace(settings, record="user")
        conversation = run.conversation(settings)
        call = ModelCall(conversation, question, self._plain, None, request, loadable, config)
        return _Turn(call, partial(self._open.drop, key))


class _Turn:
    """One call, from its request to its answer."""

    def __init__(self, call: ModelCall, close: partial[Any]) -> None:
        self._call, self._close = call, close
        self.sent = self._request(replay=True)
        self._chunks: list[Any] = []

    def smaller(self, error: ContextOverflowError) -> list[AnyMessage]:
        """The request without the earlier recall blocks, or `error` if that is no help."""
        if self._chunks or (smaller := self._request(replay=False)) == self.sent:
            raise error
        return smaller

    def add(self, chunk: Any) -> Any:
        self._chunks.append(chunk)
        return chunk

    @property
    def streamed(self) -> Any:
        """The chunks as one output. A parser's are not pieces: each is all that it has so far."""
        first, *rest = self._chunks or [None]
        if isinstance(first, BaseMessageChunk):
            return first + rest if rest else first
        if isinstance(first, AddableDict):
            return {key: value for chunk in self._chunks for key, value in chunk.items()}
        return "".join(self._chunks) if isinstance(first, str) else [first, *rest][-1]

    def end(self, output: Any) -> None:
        if not (answer := answer_of(output)).is_empty:
            self._close()
            self._call.conversation.answer(self._call.question, answer)

    def _request(self, *, replay: bool) -> list[AnyMessage]:
        system, messages = self._call.with_memory(replay=replay)
        return [system, *messages] if system else messages


def _can_load(tools: Iterable[Any] | None) -> bool:
    def name(tool: Any) -> Any:
        if isinstance(tool, Mapping):
            return tool.get("function", tool).get("name")
        return getattr(tool, "name", None)

    return "load_memory" in map(name, tools or ())
