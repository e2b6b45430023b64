"""What the readers of each format share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from reviewdesk.core.comment import Finding
from reviewdesk.core.errors import BadInput
from reviewdesk.core.findings import whole_number
from reviewdesk.core.replacement import Replacement

T = TypeVar("T")


class Reported(NamedTuple):
    """A finding as a file has it. Its path and its fix can be worked out only against a target."""

    finding: Finding
    fix: Sequence[Replacement] = ()


def at(value: object, *keys: str | int) -> Any:
    """What lies at a path through JSON, or None where the path leads nowhere."""
    for key in keys:
        if isinstance(key, int):
            value = value[key] if isinstance(value, list) and 0 <= key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str | int) -> str:
    found = at(value, *keys)
    return found.encode(errors="replace").decode() if isinstance(found, str) else ""


def number_at(value: object, *keys: str | int) -> int | None:
    found = whole_number(at(value, *keys))
    return found if found and found > 0 else None


def last_line_at(value: object, line: str, column: str) -> int | None:
    """A span that ends at the start of a line takes nothing of that line."""
    last = number_at(value, line)
    return last - 1 if last and number_at(value, column) == 1 else last


def list_at(value: object, *keys: str | int) -> list[Any]:
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def each(items: object, noun: str, read: Callable[[dict[str, Any]], T]) -> Iterator[T]:
    """Read a list of objects, and name a bad one by its number. Go writes an empty list as null."""
    if not isinstance(items, list | None):
        raise BadInput(f"the {noun}s are not a list")
    for number, item in enumerate(items or (), 1):
        try:
            if not isinstance(item, dict):
                raise BadInput("it is not an object")
            yield read(item)
        except BadInput as error:
            raise BadInput(f"in {noun} {number}, {error}") from error
