"""What a work may do next. Pure: each move gives the new progress, or refuses."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from memkit.errors import InvalidInput
from memkit.policy import Policy

State: TypeAlias = Literal["seeking", "asked", "kept", "closed"]


@dataclass(frozen=True, slots=True)
class Progress:
    """A work's state and what it has left. `turns_left` counts down only while it is kept."""

    state: State
    steps_left: int
    deepenings_left: int
    turns_left: int = 0


def start(policy: Policy) -> Progress:
    """A work that has just been opened."""
    return Progress("seeking", policy.work_steps, policy.work_deepenings)


def step(progress: Progress) -> Progress:
    """Pay for a search, or a look around."""
    _require_looking(progress)
    if not progress.steps_left:
        raise InvalidInput(
            "This work has no steps left. Use ask, put what you found to the person, "
            "and confirm their answer to get more."
        )
    return replace(progress, steps_left=progress.steps_left - 1)


def deepen(progress: Progress) -> Progress:
    """Pay for the next page of the opening question."""
    _require_looking(progress)
    if not progress.deepenings_left:
        raise InvalidInput(
            "This work cannot go deeper again. Search in other words, or ask the person."
        )
    return replace(progress, deepenings_left=progress.deepenings_left - 1)


def ask(progress: Progress) -> Progress:
    """Wait for the person."""
    _require_open(progress)
    return replace(progress, state="asked", turns_left=0)


def confirm(progress: Progress, policy: Policy, *, yes: bool) -> Progress:
    """Take the person's answer. Only that gives more steps, so the limit cannot be dodged."""
    _require_open(progress)
    if progress.state != "asked":
        raise InvalidInput(
            "This work has asked nothing, so there is nothing to confirm. Ask first."
        )
    return replace(
        progress,
        state="kept" if yes else "seeking",
        steps_left=policy.work_steps,
        turns_left=policy.work_kept_turns if yes else 0,
    )


def close(progress: Progress) -> Progress:
    """End the work."""
    _require_open(progress)
    return replace(progress, state="closed", turns_left=0)


def _require_open(progress: Progress) -> None:
    if progress.state == "closed":
        raise InvalidInput("This work is closed. Open a new one to look further.")


def _require_looking(progress: Progress) -> None:
    _require_open(progress)
    if progress.state == "asked":
        raise InvalidInput(
            "This work has asked the person and is waiting. Confirm their answer to go on."
        )
