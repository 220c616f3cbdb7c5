"""The tools that drive a work."""

from typing import Annotated

from memkit import blocks
from memkit.errors import InvalidInput, NotFound
from memkit.results import Hit, Why
from memkit.tools.tool import Call, Reply, tool
from memkit.tools.values import IdOrPlace, Mention, WorkId, hint
from memkit.tools.wording import one_line
from memkit.work import Look, Numbered, Step, Work
from memkit.work.looks import span

_Which = Annotated[WorkId | None, hint("Default: the newest.")]


@tool(writes=True)
def open_work(
    call: Call,
    question: str,
    rooms: Annotated[bool, hint("Only the last three days, by time of day.")] = False,
    max_images: Annotated[int, hint("Images to see per look, 0-5.")] = 0,
) -> Reply:
    """Dig for the answer to a hard question about the past, when load_memory was not enough.
    Gives 20 hits, numbered [01] on, and 5 steps to look further. No entry is shown twice.
    """
    max_images = max(0, min(max_images, call.memory.policy.work_images))
    work = call.memory.open_work(question, rooms=rooms, max_images=max_images)
    return _looked(call, work, Look(work.state, work.steps_left, work.memories))


@tool(writes=True)
def work_search(call: Call, question: str, work_id: _Which = None) -> Reply:
    """Search again in other words, such as a name you just found. Costs a step."""
    work = _which(call, work_id)
    return _looked(call, work, work.search(question))


@tool(writes=True)
def work_around(
    call: Call,
    n: Annotated[IdOrPlace, hint("3 for [03].")],
    from_: Annotated[int, hint("Default -3, down to -14.")] = -3,
    to: Annotated[int, hint("Default 3, up to 14.")] = 3,
    work_id: _Which = None,
) -> Reply:
    """Read the turns before and after a hit: the answer is often beside it. Costs a step."""
    work = _which(call, work_id)
    number = _shown(work, n).n if n.is_id else n.number
    return _looked(call, work, work.around(number, from_, to))


@tool(writes=True)
def work_deeper(call: Call, work_id: _Which = None) -> Reply:
    """The next 20 hits for the opening question. Free, three times at most."""
    work = _which(call, work_id)
    return _looked(call, work, work.deeper())


@tool(writes=True)
def work_ask(call: Call, work_id: _Which = None) -> str:
    """Pause a work to ask the person, when you are unsure or out of steps."""
    work = _which(call, work_id)
    return (
        f"{_standing(work, work.ask())} Now tell the person what you found and ask if it is "
        "what they mean. When they reply, call work_confirm."
    )


@tool(writes=True)
def work_confirm(call: Call, yes: bool, work_id: _Which = None) -> str:
    """After work_ask: did the person say that you found it? Either way you get 5 new steps."""
    work = _which(call, work_id)
    return _standing(work, work.confirm(yes))


@tool(writes=True)
def close_work(
    call: Call,
    answer_id: Annotated[IdOrPlace | None, hint("The #id of the entry that answers it.")] = None,
    work_id: _Which = None,
) -> str:
    """Close a work when you have the answer, or give up."""
    work = _which(call, work_id)
    if answer_id is None:
        work.close()
        return f"Work {work.id} is closed."
    id = _shown(work, answer_id).entry.id if answer_id.is_place else answer_id.number
    work.close(id)
    return f"Work {work.id} is closed, with #{id} as its answer."


@tool(writes=False)
def why(call: Call, work_id: _Which = None) -> str:
    """The steps that led to a work's answer, if the person asks how you knew."""
    work = _which(call, work_id)
    trail = [_step(step) for step in work.why()[-call.memory.policy.tool_lines :]]
    days = call.memory.policy.work_trail_days
    return "\n".join([_summary(work), *(trail or [f"Its steps were kept for {days:g} days only."])])


@tool(writes=False)
def work_state(call: Call) -> str:
    """List the open and recent works, to go on with one."""
    works = call.memory.works()[: call.memory.policy.tool_lines]
    return "\n".join(map(_summary, works)) or "No open or recent works."


def _which(call: Call, work_id: int | None) -> Work:
    if work_id is not None:
        return call.memory.work(work_id)
    works = call.memory.works()
    if not works:
        raise InvalidInput("there is no open or recent work. Start one with open_work.")
    return max(works, key=lambda work: work.id)


def _shown(work: Work, mention: Mention) -> Numbered:
    for memory in work.seen:
        if mention.number == (memory.entry.id if mention.is_id else memory.n):
            return memory
    label = f"#{mention.number}" if mention.is_id else f"[{mention.number:02}]"
    raise NotFound(f"work {work.id} has not shown {label}. Use one that it has.")


def _looked(call: Call, work: Work, look: Look) -> Reply:
    lines = [_standing(work, look), "Nothing new." if look.none else _listed(call, work, look)]
    if owners := [memory.label for memory in look.memories for _ in memory.images]:
        lines.append(f"The attached images belong, in order, to {' '.join(owners)}.")
    if not look.steps_left:
        lines.append("Answer and close_work, or use work_ask.")
    return Reply("\n".join(lines), tuple(look.images))


def _listed(call: Call, work: Work, look: Look) -> str:
    memories = look.memories
    return blocks.listing(
        [Hit(each.entry, 0.0, None, Why(), each.passage) for each in memories],
        scope=call.memory.scope,
        policy=call.memory.policy,
        bodies=len(memories),
        tokens=call.memory.policy.tool_tokens,
        labels=[f"{each.label} ({each.room})" if each.room else each.label for each in memories],
        query=work.question,
    )


def _standing(work: Work, look: Look) -> str:
    return f"Work {work.id}: {look.state}, steps left: {look.steps_left}."


def _summary(work: Work) -> str:
    return f"{_standing(work, Look(work.state, work.steps_left))} {one_line(work.question)}"


def _step(step: Step) -> str:
    words = [f"- {step.action}", one_line(step.detail)]
    if step.memories:
        words.append(f"→ {span(step.memories)}")
    if step.answer:
        words.append(f"→ #{step.answer.id} {one_line(step.answer.title)}")
    return " ".join(filter(None, words))
