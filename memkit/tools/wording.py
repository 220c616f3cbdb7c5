"""Small pieces of a reply."""

from pydantic import ValidationError

_PLAINLY = {"missing": "is missing", "extra_forbidden": "is not one of its arguments"}


def one_line(text: str, limit: int = 120) -> str:
    """`text` as a bounded part of one line, so that it cannot pose as another line."""
    printable = "".join(char if char.isprintable() else " " for char in text[: limit + 1])
    return printable if len(printable) <= limit else printable[: limit - 1] + "…"


def faults(error: ValidationError) -> str:
    """Each argument that pydantic refused, and why."""
    found = []
    for fault in error.errors(include_url=False, include_input=False):
        problem = _PLAINLY.get(fault["type"], fault["msg"])
        problem = problem.removeprefix("Value error, ").removeprefix("Input ")
        found.append(f"`{fault['loc'][0]}` {problem}" if fault["loc"] else problem)
    return "; ".join(found)
