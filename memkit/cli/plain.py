"""Results as the values that `--json` prints."""

from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

from memkit.entries import Image


def plain(value: object) -> object:
    """`value` made only of what JSON has."""
    match value:
        case Image(source, caption, media_type):
            where = {"url": source} if isinstance(source, str) else {"bytes": len(source)}
            return {**where, "caption": caption, "media_type": media_type}
        case datetime():
            return value.isoformat()
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
    return plain(fields_of(value)) if is_dataclass(value) else value


def fields_of(value: Any) -> dict[str, object]:
    """A dataclass's fields by name. An entry also says its `type`."""
    typed = {"type": value.type} if hasattr(value, "type") else {}
    return typed | {spec.name: getattr(value, spec.name) for spec in fields(value)}
