"""Reporting the secrets that a change adds."""

from collections.abc import Iterator, Sequence

from reviewdesk.comments.comment import Finding
from reviewdesk.diff.file_types import is_illustration, is_test
from reviewdesk.diff.hunks import FileDiff, Line, split_hunk
from reviewdesk.diff.target import Target
from reviewdesk.secrets import Secret, find_secrets
from reviewdesk.secrets.diff import MaskedFile, masked
from reviewdesk.secrets.known import fingerprint
from reviewdesk.secrets.private_keys import PRIVATE_KEY
from reviewdesk.secrets.secret import CERTAIN, LIKELY
from reviewdesk.sources.analyzers.analyzer import Steps

_HEADERS = 5  # Lines that may lie between a key's first line and its rows.


def check(files: Sequence[FileDiff], target: Target) -> Steps:
    for file in files:
        findings = list(_in_outputs(file))
        if file.added and (text := masked(target).skim(file)).secrets("new"):
            added = _added_lines(file, text)
            findings += [*_values(file.path, text, added), *_private_keys(file.path, text, added)]
        yield findings


def _in_outputs(file: FileDiff) -> Iterator[Finding]:
    """One comment for each kind, on the whole notebook, since its outputs have no lines."""
    found = (secret for secret in find_secrets(file.unshown) if secret.confidence >= LIKELY)
    for secret in {secret.code: secret for secret in found}.values():
        yield _finding(file.path, secret, file.unshown[secret.start : secret.end], None)._replace(
            message=f"This notebook's outputs or metadata hold a secret ({secret.name}): whoever can read "
            "this change or its history can use it. Revoke it, and clear the outputs."
        )


def _added_lines(file: FileDiff, text: MaskedFile) -> dict[int, Line]:
    """Those that hold a secret, or stand just above one."""
    wanted = {number - above for number in text.secrets("new") for above in range(_HEADERS + 1)}
    return {
        line.new: line
        for hunk in file.hunks
        for piece in split_hunk(hunk)
        if not wanted.isdisjoint(range(piece.new_start, piece.new_start + piece.new_count))
        for line in piece.lines()
        if line.sign == "+" and line.new and line.new in wanted
    }


def _values(path: str, text: MaskedFile, added: dict[int, Line]) -> Iterator[Finding]:
    """Each distinct token or password, once."""
    is_example = is_test(path) or is_illustration(path)
    reported: set[object] = set()
    for number, line in added.items():
        floor = LIKELY if _is_plain_code(line.text) and not is_example else CERTAIN
        for secret, value in text.secrets("new").get(number, ()):
            # Comments of one kind on one line would be the same comment.
            is_new = reported.isdisjoint((value, (number, secret.code)))
            if secret.code != PRIVATE_KEY and secret.confidence >= floor and is_new:
                reported |= {value, (number, secret.code)}
                yield _finding(path, secret, value, number)


def _private_keys(path: str, text: MaskedFile, added: dict[int, Line]) -> Iterator[Finding]:
    """The rows of one key make one comment."""
    keys: list[list[tuple[int, Secret, str]]] = []
    for number in added:
        for secret, value in text.secrets("new").get(number, ()):
            if secret.code == PRIVATE_KEY and secret.confidence == CERTAIN:
                if not keys or number > keys[-1][-1][0] + 1:
                    keys.append([])
                keys[-1].append((number, secret, value))
    for rows in keys:
        number, secret, _ = rows[0]
        number = _heading(added, number)
        yield _finding(path, secret, "".join(row for *_, row in rows), number)


def _is_plain_code(line: str) -> bool:
    """Neither minified, nor an example in a documentation comment."""
    return len(line) < 2000 and not line.lstrip().startswith(("* ", ">>> ", "/// "))


def _heading(added: dict[int, Line], row: int) -> int:
    """A key's first line says more than a row of masks does."""
    for number in range(row, row - _HEADERS - 1, -1):
        if number not in added:
            break
        if "-----" in added[number].text and (number < row or "BEGIN" in added[row].text):
            return number if "BEGIN" in added[number].text else row
    return row


def _finding(path: str, secret: Secret, value: str, line: int | None) -> Finding:
    return Finding(
        path,
        f"Hard-coded {secret.name}: whoever can read this change or its history can use it. "
        "Revoke it, and load it from the environment or a secret store.",
        line,
        category="security",
        severity="critical" if secret.confidence == CERTAIN else "high",
        rule_code=secret.code,
        fingerprint=fingerprint(value),
    )
