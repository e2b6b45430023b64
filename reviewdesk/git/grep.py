"""Searching one commit with `git grep`. It needs no working tree and keeps no index."""

from collections.abc import Iterator

from reviewdesk.diff.headers import path_text
from reviewdesk.diff.repo import MATCH_WIDTH, Match, Query
from reviewdesk.git.process import Git, GitProcess
from reviewdesk.limits import MB

_OUTPUT_BYTES = 8 * MB  # Reading stops here: so common a text says nothing.
# Each of these overrides a setting that the user may have.
_OPTIONS = (
    *("--no-literal-pathspecs", "grep", "-I", "-z", "--line-number", "--no-column", "--full-name"),
    *("--no-color", "--no-textconv", "--no-recurse-submodules"),
)


def grep(git: Git, commit: str, query: Query) -> Iterator[Match]:
    paths = [f":(top)*{ending}" for ending in query.endings] or [":(top)"]
    # One expression is many times faster than a list of texts, but git may be built without PCRE.
    process = git.start_offline(*_OPTIONS, "-P", "-e", query.pattern, commit, "--", *paths)
    if not (output := _bounded_output(process)) and "Perl" in (process.failure() or ""):
        texts = [word for text in query.texts for word in ("-e", text)]
        mode = "-F" + "w" * query.whole_words + "i" * query.ignore_case
        output = _bounded_output(git.start_offline(*_OPTIONS, mode, *texts, commit, "--", *paths))
    names: dict[bytes, str] = {}
    for row in output.split(b"\n")[:-1]:
        fields = row.split(b"\0")
        if len(fields) == 3 and len(fields[2]) <= MATCH_WIDTH and fields[0].startswith(commit.encode()):
            name, number, text = fields
            path = names.get(name) or names.setdefault(name, path_text(name[len(commit) + 1 :]))
            yield Match(path, int(number), text.decode(errors="replace").removesuffix("\r"))


def _bounded_output(process: GitProcess) -> bytes:
    output = bytearray()
    while len(output) < _OUTPUT_BYTES and (data := process.read()):
        output += data
    return bytes(output)
