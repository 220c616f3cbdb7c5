"""Small pieces of a reply."""


def one_line(text: str, limit: int = 120) -> str:
    """`text` as a bounded part of one line, so that it cannot pose as another line."""
    printable = "".join(char if char.isprintable() else " " for char in text[: limit + 1])
    return printable if len(printable) <= limit else printable[: limit - 1] + "…"
