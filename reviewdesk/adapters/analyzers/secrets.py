"""Reporting the secrets that a change adds."""

import re
from collections.abc import Iterator, Sequence

from reviewdesk.adapters.analyzers.new_code import is_test
from reviewdesk.adapters.analyzers.passages import AddedLine, Passage, passages
from reviewdesk.core.comment import Finding
from reviewdesk.core.diff import FileDiff
from reviewdesk.core.secrets import Secret, find_secrets, has_mask, mask
from reviewdesk.core.secrets.private_keys import PRIVATE_KEY
from reviewdesk.core.secrets.secret import CERTAIN, LIKELY, POSSIBLE
from reviewdesk.core.target import Target

_ILLUSTRATION = (
    r"(?i)(?:^|[/_.-])(?:docs?|examples?|samples?|template|locales?|i18n)(?:[/_.-]|$)|\.(?:mdx?|rst|adoc|po)$"
)


def check(files: Sequence[FileDiff], target: Target) -> Iterator[Finding]:
    for file in files:
        reported: set[str] = set()
        for passage in passages(file):
            if secrets := find_secrets(passage.text):
                yield from _findings(file, passage, secrets, reported)


def _findings(
    file: FileDiff, passage: Passage, secrets: list[Secret], reported: set[str]
) -> Iterator[Finding]:
    floor = CERTAIN if is_test(file.path) or re.search(_ILLUSTRATION, file.path) else LIKELY
    in_key_file = file.path.endswith(".key") or file.path.rpartition("/")[2].startswith("id_")
    key_reaches = -1  # The rows of one private key make one comment.
    for secret, line in zip(secrets, passage.added_lines(secret.start for secret in secrets), strict=True):
        is_key = secret.code == PRIVATE_KEY
        if line is None or secret.confidence < (POSSIBLE if is_key and in_key_file else floor):
            continue
        value = passage.text[secret.start : secret.end]
        is_known = value in reported or (is_key and line.number <= key_reaches)
        reported.add(value)
        if is_key:
            key_reaches = line.number + 1
        if not is_known:
            yield _finding(file.path, secret, _heading(passage, line) if is_key else line)


def _heading(passage: Passage, row: AddedLine) -> AddedLine:
    """A key's first line says more than a row of masks does."""
    start = passage.text.rfind("\n", 0, max(0, row.start - 1)) + 1
    above = passage.text[start : row.start].rstrip("\r\n")
    return AddedLine(row.number - 1, above[1:], start) if above[:1] == "+" and "BEGIN" in above else row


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
