"""Decisions as scripts give them: JSON lines of an id, a verdict, and maybe a ground and a reason."""

import json
from collections.abc import Iterator
from typing import NamedTuple, TypeVar, get_args

from reviewdesk.comments.records import Verdict, Why
from reviewdesk.errors import BadInput

T = TypeVar("T", bound=str)


class DecisionRequest(NamedTuple):
    id: str
    verdict: Verdict
    why: Why | None = None
    reason: str | None = None


def choice_of(comment: str, verdict: str, why: str | None, reason: str | None) -> DecisionRequest:
    """In any letter case. "accepted" and "rejected", as reviews print them, do too."""
    return DecisionRequest(
        comment.strip().lower(),
        _one_of(verdict.strip().lower().removesuffix("ed"), get_args(Verdict), "verdict", verdict),
        _one_of(why.strip().lower(), get_args(Why), "why", why) if why else None,
        reason,
    )


def read_choices(text: str) -> Iterator[tuple[int, DecisionRequest | BadInput]]:
    """Each line's number, with its choice or with what is wrong with it."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield number, _choice_in(line)
            except BadInput as fault:
                yield number, fault


def _choice_in(line: str) -> DecisionRequest:
    try:
        written = json.loads(line)
    except (ValueError, RecursionError):
        written = None
    if not isinstance(written, dict):
        raise BadInput('It is not a JSON object such as {"id": "3f9a1c07be", "verdict": "accept"}.')
    fields = {name.lower(): value for name, value in written.items()}
    for name in DecisionRequest._fields:
        if not isinstance(fields.get(name), str | None):
            raise BadInput(f'"{name}" must be text in quotes.')
        if not fields.get(name) and name not in DecisionRequest._field_defaults:
            raise BadInput(f'"{name}" is missing.')
    return choice_of(fields["id"], fields["verdict"], fields.get("why"), fields.get("reason"))


def _one_of(word: str, known: tuple[T, ...], name: str, written: str) -> T:
    for option in known:
        if option == word:
            return option
    raise BadInput(f"'{written[:40]}' is no {name}. Use {', '.join(known[:-1])} or {known[-1]}.")
