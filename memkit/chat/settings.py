"""What an application tells an integration, and whose memory that makes it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, TypeVar, get_args
from uuid import UUID

from memkit import checks
from memkit.chat.boundary import attempt, forgiving
from memkit.defaults import default
from memkit.errors import InvalidInput, MissingSpace
from memkit.learning.lessons import Extractor
from memkit.learning.llm import LLMExtractor
from memkit.memory import Memory
from memkit.policy import Policy

T = TypeVar("T")

RecordMode: TypeAlias = Literal["all", "user", "none"]

_BIND_IT = 'give it memory.within(space="…"), or Memory(space="me") for a single user.'

_NOT_THEIRS = (
    "The run's user_id or memory_also names a space that is not the signed-in user's. Leave it "
    "out or, if this server's callers may act for others, give memkit act_for_others=True."
)


@dataclass(frozen=True, slots=True)
class SignedIn:
    """The user whom a server has authenticated, and the shared spaces that it grants them."""

    id: str
    also: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Settings:
    """An integration's memory (None: the process-wide default) and how it is to be used.

    `user_id_from` says where this integration looks for a run's user id, if it has runs.
    """

    memory: Memory | None = None
    record: RecordMode = "all"
    strict: bool = False
    user_id_from: str | None = None
    keep_secrets: bool = False
    replay: bool = True
    record_tools: Iterable[Any] = ()
    """The tools, or their names, whose results are recorded."""
    extractor: Extractor | None = None
    """What learns from this integration's exchanges, if not what the store learns with."""
    act_for_others: bool = False
    """Whether a signed-in caller may name any space."""

    def __post_init__(self) -> None:
        if not isinstance(self.memory, Memory | None):
            raise InvalidInput(f"memory must be a memkit.Memory, not {type(self.memory)}.")
        checks.flag(self.keep_secrets, "keep_secrets")
        checks.flag(self.act_for_others, "act_for_others")
        checks.flag(self.replay, "replay")
        given = () if self.record_tools is None else checks.items(self.record_tools, "record_tools")
        names = frozenset(checks.name(getattr(one, "name", one), "A tool's name") for one in given)
        object.__setattr__(self, "record_tools", names)
        if self.record not in get_args(RecordMode):
            raise InvalidInput(f"record is 'all', 'user' or 'none', not {self.record!r}.")

    @property
    def read_only(self) -> bool:
        """Whether the memory is known to be read-only. The default is not opened to find out."""
        return self.memory is not None and self.memory.read_only

    def attempt(self, what: str, act: Callable[[], T]) -> T | None:
        """The result of `act`, which may have to open the memory, or None if that fails."""
        policy = Policy() if self.memory is None else self.memory.policy
        return attempt(what, act, seconds=policy.block_timeout_seconds, strict=self.strict)

    def require_space(self) -> None:
        """Raise now if the memory is unbound, for an integration whose runs have no user id."""
        self.attempt("open the memory", self.view)

    def opened(self, user_id: object = None, **narrowing: Any) -> Memory | None:
        """`view`, or None if the memory cannot be opened. Only opening the default takes time."""
        memory = self.attempt("open the memory", default) if self.memory is None else self.memory
        with forgiving("open the memory", strict=self.strict):
            own = self if memory is self.memory else replace(self, memory=memory)
            return memory and own.view(user_id, **narrowing)
        return None

    def view(
        self,
        user_id: object = None,
        scope: str | None = None,
        time_zone: str | None = None,
        also: Iterable[str] | None = None,
        signed_in: SignedIn | None = None,
    ) -> Memory:
        """A bound memory as it is; otherwise the space of `user_id`. There is no shared space."""
        memory = default() if self.memory is None else self.memory
        memory = memory.within(mask_secrets=not self.keep_secrets)
        # The zone may come from a browser, and a wrong one should cost the dates and no message.
        with forgiving("use the run's time_zone", strict=self.strict):
            memory = memory.within(time_zone=time_zone) if time_zone else memory
        if memory.space is not None:
            return memory
        if signed_in:
            granted = (*memory.also, *signed_in.also)
            user_id = signed_in.id if user_id in (None, "") else user_id
            also = granted if also is None else checks.spaces(also)
            is_own = str(user_id) == signed_in.id and {*also} <= {signed_in.id, *granted}
            if not (is_own or self.act_for_others):
                raise MissingSpace(_NOT_THEIRS)
        if not isinstance(user_id, str | int | UUID) or isinstance(user_id, bool) or user_id == "":
            raise self._missing(user_id)
        return memory.within(space=user_id, scope=scope or memory.scope, also=also)

    def _missing(self, user_id: object) -> MissingSpace:
        cause = "memkit does not know whose memory to use"
        if user_id not in (None, ""):
            cause += f" (a user_id is a string, an int or a UUID, not {type(user_id).__name__})"
        if self.user_id_from is None:
            return MissingSpace(f"{cause}: {_BIND_IT}")
        return MissingSpace(f"{cause}: pass a user_id {self.user_id_from}. Or {_BIND_IT}")


def learn_with(settings: Settings, extractor: Extractor | Callable[[str], str]) -> Extractor:
    """Have the store learn with `extractor`, or with the model behind a `str -> str`.

    Put the result in `Settings.extractor`, and a later call leaves those exchanges as they are.
    """
    if not (hasattr(extractor, "extract") or callable(extractor)):
        raise InvalidInput(
            f"extractor must be a chat model or a memkit.Extractor, not {type(extractor)}."
        )
    learner = extractor if hasattr(extractor, "extract") else LLMExtractor(extractor)
    memory = default() if settings.memory is None else settings.memory
    if not memory.read_only:
        memory.learn_with(learner)
    return learner
