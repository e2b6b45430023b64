"""Reporting the secrets that a change adds."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from reviewdesk.adapters.analyzers.new_code import is_test
from reviewdesk.adapters.analyzers.passages import AddedLine, Passage, passages
from reviewdesk.core.comment import Finding
from reviewdesk.core.diff import FileDiff
from reviewdesk.core.secrets import Secret, find_secrets, has_mask, mask
from reviewdesk.core.secrets.private_keys import PRIVATE_KEY
from reviewdesk.core.secrets.secret import CERTAIN, LIKELY
from reviewdesk.core.target import Target

_ILLUSTRATION = r"(?i)(?:^|[/_.-])(?:docs?|examples?|samples?|template|lang|locales?|translations?|i18n)(?:[/_.-]|$)|\.(?:mdx?|rst|adoc|po)$"
_HEADERS = 400  # Characters that may lie between a key's first line and its rows.


def check(files: Sequence[FileDiff], target: Target) -> Iterator[Finding]:
    for file in files:
        yield from _findings(file, target)


def _findings(file: FileDiff, target: Target) -> Iterator[Finding]:
    reported: set[str] = set()
    last_row = -1  # The rows of one private key make one comment.
    floor = None
    key_lines = None
    for passage in passages(file):
        secrets = find_secrets(passage.text)
        for secret, line in zip(
            secrets, passage.added_lines(secret.start for secret in secrets), strict=True
        ):
            value = passage.text[secret.start : secret.end]
            if line is None:
                continue
            if secret.code != PRIVATE_KEY:
                floor = floor or (
                    CERTAIN if is_test(file.path) or re.search(_ILLUSTRATION, file.path) else LIKELY
                )
                is_sure = secret.confidence >= (floor if _is_plain_code(line.text) else CERTAIN)
                if is_sure and value not in reported:
                    reported.add(value)
                    yield _finding(file.path, secret, line)
                continue
            if secret.confidence < CERTAIN:
                key_lines = _key_lines(file, target) if key_lines is None else key_lines
                if line.number not in key_lines:
                    continue
            if line.number > last_row + 1:
                yield _finding(file.path, secret._replace(confidence=CERTAIN), _heading(passage, line))
            last_row = line.number


def _is_plain_code(line: str) -> bool:
    """Neither minified, nor an example in a documentation comment."""
    return len(line) < 2000 and not line.lstrip().startswith(("* ", ">>> ", "/// "))


def _key_lines(file: FileDiff, target: Target) -> set[int]:
    """Rows from the middle of a key look like a certificate's. Only the whole file can tell."""
    text = target.tree.read(file.path, "new") or ""
    numbers, inside = set(), False
    for number, line in enumerate(text.split("\n") if "PRIVATE KEY" in text else (), 1):
        if "-----" in line:
            inside = "BEGIN" in line and "PRIVATE KEY" in line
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
