"""Reporting the secrets that a change adds."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from reviewdesk.adapters.analyzers import Steps
from reviewdesk.adapters.analyzers.new_code import is_test
from reviewdesk.adapters.analyzers.passages import AddedLine, Passage, passages
from reviewdesk.core.comment import Finding
from reviewdesk.core.diff import FileDiff
from reviewdesk.core.secrets import Secret, find_secrets, has_mask, mask
from reviewdesk.core.secrets.private_keys import PRIVATE_KEY
from reviewdesk.core.secrets.secret import CERTAIN, LIKELY
from reviewdesk.core.target import Target, Tree

_ILLUSTRATION = (
    r"(?i)(?:^|[/_.-])(?:docs?|examples?|samples?|template|lang|locales?|translations?|i18n)(?:[/_.-]|$)"
    r"|\.(?:mdx?|rst|adoc|po)$"
)
_HEADERS = 400  # Characters that may lie between a key's first line and its rows.


class _Sighting(NamedTuple):
    secret: Secret
    line: AddedLine
    passage: Passage


def check(files: Sequence[FileDiff], target: Target) -> Steps:
    for file in files:
        sightings = list(_sightings(file))
        values = [seen for seen in sightings if seen.secret.code != PRIVATE_KEY]
        rows = [seen for seen in sightings if seen.secret.code == PRIVATE_KEY]
        yield [*_values(file.path, values), *_private_keys(file.path, rows, target.tree)] if sightings else []


def _sightings(file: FileDiff) -> Iterator[_Sighting]:
    for passage in passages(file):
        secrets = find_secrets(passage.text)
        lines = passage.added_lines(secret.start for secret in secrets)
        yield from (
            _Sighting(secret, line, passage) for secret, line in zip(secrets, lines, strict=True) if line
        )


def _values(path: str, sightings: Sequence[_Sighting]) -> Iterator[Finding]:
    """Each distinct token or password, once."""
    is_illustration = is_test(path) or re.search(_ILLUSTRATION, path)
    reported: set[object] = set()
    for secret, line, passage in sightings:
        floor = LIKELY if _is_plain_code(line.text) and not is_illustration else CERTAIN
        value = passage.text[secret.start : secret.end]
        # Comments of one kind on one line would be the same comment.
        if (
            secret.confidence >= floor
            and value not in reported
            and (line.number, secret.code) not in reported
        ):
            reported |= {value, (line.number, secret.code)}
            yield _finding(path, secret, line)


def _private_keys(path: str, rows: Sequence[_Sighting], tree: Tree) -> Iterator[Finding]:
    """The rows of one key make one comment."""
    in_doubt = any(row.secret.confidence < CERTAIN for row in rows)
    key_lines = _key_lines(tree.read(path, "new") or "") if in_doubt else set()
    last = -1
    for secret, line, passage in rows:
        if secret.confidence == CERTAIN or line.number in key_lines:
            if line.number > last + 1:
                yield _finding(path, secret._replace(confidence=CERTAIN), _heading(passage, line))
            last = line.number


def _is_plain_code(line: str) -> bool:
    """Neither minified, nor an example in a documentation comment."""
    return len(line) < 2000 and not line.lstrip().startswith(("* ", ">>> ", "/// "))


def _key_lines(text: str) -> set[int]:
    """Rows from the middle of a key look like a certificate's. Only the whole file can tell."""
    numbers, inside = set(), False
    for number, line in enumerate(text.split("\n") if "PRIVATE KEY" in text else (), 1):
        if "-----" in line:
            inside = "BEGIN" in line and "PRIVATE KEY" in line and "END" not in line
        if inside:
            numbers.add(number)
    return numbers


def _heading(passage: Passage, row: AddedLine) -> AddedLine:
    """A key's first line says more than a row of masks does."""
    above = passage.text[max(0, row.start - _HEADERS) : row.start].split("\n")[:-1]
    for distance, line in enumerate(takewhile(lambda line: line.startswith("+"), reversed(above)), 1):
        if "-----" in line:
            is_heading = "BEGIN" in line and "BEGIN" not in row.text
            return AddedLine(row.number - distance, line[1:].removesuffix("\r"), 0) if is_heading else row
    return row


def _finding(path: str, secret: Secret, line: AddedLine) -> Finding:
    quote = mask(line.text)
    return Finding(
        path,
        f"Hard-coded {secret.name}: whoever can read this change or its history can use it. "
        "Revoke it, and load it from the environment or a secret store.",
        line.number,
        # A line that is secret only because of its neighbours cannot be quoted by itself.
        quote=quote if has_mask(quote) or "BEGIN" in quote else None,
        category="security",
        severity="critical" if secret.confidence == CERTAIN else "high",
        rule_code=secret.code,
    )
