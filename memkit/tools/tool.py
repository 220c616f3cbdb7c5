"""What a tool is, free of any framework."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from memkit.entries import Image
from memkit.errors import InvalidInput, MissingSpace, NotFound
from memkit.tools.parameters import Parameters
from memkit.tools.wording import one_line

if TYPE_CHECKING:
    from memkit.memory import Memory


@dataclass(frozen=True, slots=True)
class Call:
    """Where a tool runs. The application supplies this; the model never does.

    `said` is the person's messages in this conversation, oldest first, beside those that the
    ledger has for `session`. With neither, there is nothing to check a quote against, and it is
    taken on trust.
    """

    memory: "Memory"
    session: str | None = None
    said: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.memory.space is None:
            raise MissingSpace(
                "A memory tool needs to know whose memory to use: give it "
                'memory.within(space="…"), or Memory(space="me") for a single user.'
            )


@dataclass(frozen=True, slots=True)
class Reply:
    """What the model is told. When `refused`, nothing was done and `text` says what to do."""

    text: str
    images: tuple[Image, ...] = ()
    refused: bool = False


@dataclass(frozen=True, slots=True)
class Tool:
    """Something a model can do to a memory.

    One that `writes` is kept from read-only views. What one `destroys` cannot be restored.
    """

    name: str
    description: str = field(repr=False)
    writes: bool
    destroys: bool
    parameters: Parameters = field(repr=False)
    act: Callable[..., Reply | str] = field(repr=False)

    @property
    def schema(self) -> dict[str, Any]:
        """The arguments as JSON Schema: flat, with no references. A new copy each time."""
        return self.parameters.schema()

    def run(self, call: Call, arguments: Mapping[str, Any] | None) -> Reply:
        """Do what the model asked, given its arguments unvalidated.

        A wrong call comes back as a refusal. Only a failing store raises, and the integration's
        boundary decides what becomes of that.
        """
        if self.writes and call.memory.read_only:
            return Reply("Not done: this memory is read-only.", refused=True)
        try:
            values, ignored = self.parameters.read(arguments)
            outcome = self.act(call, **values)
        except (InvalidInput, NotFound) as error:
            return Reply(f"Not done: {one_line(str(error), 500)}", refused=True)
        reply = Reply(outcome) if isinstance(outcome, str) else outcome
        if not ignored:
            return reply
        note = f"({self.name} has no argument {one_line(', '.join(ignored))}; ignored.)"
        return replace(reply, text=f"{reply.text}\n{note}")


def tool(*, writes: bool, destroys: bool = False) -> Callable[[Callable[..., Reply | str]], Tool]:
    """Make a tool of a function `(call, **arguments)`. Its docstring is what the model reads.

    Unknown arguments are ignored, except by a tool that destroys: one might be `dry_run`.
    """

    def define(act: Callable[..., Reply | str]) -> Tool:
        description = " ".join((inspect.getdoc(act) or "").split())
        parameters = Parameters(act, exact=destroys)
        return Tool(act.__name__, description, writes, destroys, parameters, act)

    return define
