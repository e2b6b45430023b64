"""A Jupyter notebook as its cells' source, in the percent format that editors and Jupytext use."""

import json
import re
from collections.abc import Iterator
from typing import Any

from reviewdesk.diff.hunks import FileDiff, Hunk, Line, first_lines

_STRING = r'"(?:[^"\\]|\\.)*+"'
_ENCODED_MEDIA = r"(?:image|audio|video)/(?!svg)|application/pdf"


def cells_source(data: bytes) -> str | None:
    """None if it is not a notebook."""
    if not data.strip():
        return ""
    try:
        return _storable("\n".join(map(_cell_text, _cells(json.loads(data)))))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def unshown_text(old: bytes, new: bytes) -> str:
    """The lines that a change adds outside the cells' source. Both sides must be notebooks."""
    known = set(_other_lines(old))
    return _storable("\n".join(line for line in _other_lines(new) if line not in known))


def is_plain_text(file: FileDiff) -> bool:
    """Whether it has only a notebook's name, as a script or a pointer to a large file may."""
    starts_at_top = bool(file.hunks) and first_lines(file.hunks[0]) == (1, 1)
    lines = (line.text.lstrip("\ufeff \t") for hunk in file.hunks for line in hunk.lines())
    return starts_at_top and not any(line.startswith(("{", "[", '"')) for line in lines)


def source_hunks(file: FileDiff) -> FileDiff:
    """For a notebook that cannot be had whole: the lines of source among its hunks' JSON."""
    hunks: list[Hunk] = []
    unshown: list[str] = []
    for hunk in file.hunks:
        old, new = first_lines(hunk)
        run: list[Line] = []
        in_source = False
        for line in [*hunk.lines(), Line(" ", None, None, "")]:
            # Jupyter indents by one space a level, which puts only source at this depth.
            is_source = in_source or re.match(' {4}"', line.text)
            if is_source and re.fullmatch(rf"\s*{_STRING},?", line.text):
                run.append(line._replace(text=_unescaped(line.text).removesuffix("\n").replace("\n", " ")))
            else:
                hunks += [_hunk(run, old, new)] if any(each.sign != " " for each in run) else []
                run, in_source = [], line.text.strip() == '"source": ['
                unshown += [_unescaped(line.text)] if line.sign == "+" else []
            old, new = old + (line.sign != "+"), new + (line.sign != "-")
    added, removed = sum(hunk.added for hunk in hunks), sum(hunk.removed for hunk in hunks)
    return file._replace(hunks=hunks, added=added, removed=removed, unshown="\n".join(unshown))


def _cells(notebook: Any) -> list[Any]:
    if "worksheets" in notebook:  # Version 3 of the format.
        return [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
    return list(notebook["cells"])


def _cell_text(cell: Any) -> str:
    source = "".join(cell.get("source") or cell.get("input") or "")
    lines = source.removesuffix("\n").split("\n") if source else []
    if cell.get("cell_type") == "code":
        return "".join(f"{line}\n" for line in ("# %%", *lines))
    kind = "raw" if cell.get("cell_type") == "raw" else "markdown"
    return "".join(f"# {line}".rstrip() + "\n" for line in (f"%% [{kind}]", *lines))


def _other_lines(data: bytes) -> Iterator[str]:
    notebook = json.loads(data) if data.strip() else {"cells": []}
    for cell in _cells(notebook):
        cell["source"] = cell["input"] = None
    pending: list[tuple[str, object]] = [("", notebook)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += [item for item in reversed(value.items()) if not re.match(_ENCODED_MEDIA, item[0])]
        elif isinstance(value, list):
            pending += [("", item) for item in reversed(value)]
        elif isinstance(value, str):
            # A name such as "password" is what marks some values as secret.
            is_setting = key.isidentifier() and key != "text" and "\n" not in value
            yield from [f'"{key}": "{value}"'] if is_setting else value.removesuffix("\n").split("\n")


def _unescaped(line: str) -> str:
    try:
        return _storable(str(json.loads(line.strip().removesuffix(","))))
    except (ValueError, RecursionError):
        return line


def _storable(text: str) -> str:
    """JSON can spell half a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _hunk(lines: list[Line], old_stop: int, new_stop: int) -> Hunk:
    body = "".join(f"{line.sign}{line.text}\n" for line in lines).encode()
    added, removed = (sum(line.sign == sign for line in lines) for sign in "+-")
    old, new = len(lines) - added, len(lines) - removed
    return Hunk(body, 0, len(body), old_stop - (old or 1), old, new_stop - (new or 1), new, added, removed)
