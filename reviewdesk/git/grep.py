"""Searching one commit with `git grep`. It needs no working tree and keeps no index."""

from collections.abc import Iterator

from reviewdesk.diff.headers import path_text
from reviewdesk.diff.repo import MATCH_WIDTH, Match, Query
from reviewdesk.git.process import Git, GitProcess

_ROW_BYTES = 10 * MATCH_WIDTH  # Enough of a row to see that it is too long.
# Each of these overrides a setting that the user may have.
_OPTIONS = (
    *("--no-literal-pathspecs", "grep", "-I", "-z", "--line-number", "--no-column", "--full-name"),
    *("--no-color", "--no-textconv", "--no-recurse-submodules", "--threads=1"),
)


def grep(git: Git, commit: str, query: Query) -> Iterator[Match]:
    """Git is ended when the caller stops reading."""
    where = [commit, "--", *(f":(top)*{ending}" for ending in query.endings or [""])]
    # One expression is many times faster than a list of texts, but git may be built without PCRE.
    process = git.start_offline(*_OPTIONS, "-P", "-e", query.pattern, *where)
    yield from _matches(process, f"{commit}:".encode())
    if "Perl" in (process.failure() or ""):
        mode = "-F" + "w" * query.whole_words + "i" * query.ignore_case
        texts = [word for text in (*query.texts, *query.defined) for word in ("-e", text)]
        yield from _matches(git.start_offline(*_OPTIONS, mode, *texts, *where), f"{commit}:".encode())


def _matches(process: GitProcess, prefix: bytes) -> Iterator[Match]:
    paths: dict[bytes, str] = {}
    pending = b""
    while data := process.read():
        *rows, pending = (pending[:_ROW_BYTES] + data).split(b"\n")
        for fields in (row.split(b"\0") for row in rows):
            if len(fields) == 3 and len(fields[2]) <= MATCH_WIDTH and fields[0].startswith(prefix):
                name, number, text = fields
                path = paths.get(name) or paths.setdefault(name, path_text(name.removeprefix(prefix)))
                yield Match(path, int(number), text.decode(errors="replace").removesuffix("\r"))
