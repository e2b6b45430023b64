"""The host behind a name in the user's SSH settings.

`ssh -G` would tell, but it runs the commands of `Match exec` and would delay the desk's first frame.
"""

import os
from collections.abc import Iterator

_MOST_DEPTH = 16  # Of files that include each other, as in ssh.


def host_name(alias: str) -> str:
    """The first `HostName` that applies, or else the name itself."""
    for folder, name in ((os.path.expanduser("~/.ssh"), "config"), ("/etc/ssh", "ssh_config")):
        for found in _host_names(alias, os.path.join(folder, name), folder, 0):
            return found.lower().replace("%h", alias)
    return alias


def _host_names(alias: str, path: str, folder: str, depth: int) -> Iterator[str]:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            lines = file.readlines() if depth < _MOST_DEPTH else []
    except OSError:
        return
    applies = True
    for line in lines:
        keyword, *values = _words(line) or [""]
        match keyword.lower(), values:
            case "host", _:
                applies = _matches(alias, values)
            case "match", [kind, patterns] if kind.lower() in ("host", "originalhost"):
                applies = _matches(alias, patterns.split(","))
            case "match", _:
                applies = values == ["all"]
            case "hostname", [name] if applies:
                yield name
            case "include", _ if applies:
                for included in _expanded(values, folder):
                    yield from _host_names(alias, included, folder, depth + 1)


def _words(line: str) -> list[str]:
    """As in `Keyword = value "another value" # comment`."""
    pieces = line.partition("#")[0].replace("=", " ", 1).split('"')
    return [word for index, piece in enumerate(pieces) for word in ([piece] if index % 2 else piece.split())]


def _matches(alias: str, patterns: list[str]) -> bool:
    def fits(pattern: str) -> bool:
        if "*" not in pattern and "?" not in pattern:
            return pattern == alias
        from fnmatch import fnmatchcase

        return fnmatchcase(alias, pattern)

    fitting = [pattern for pattern in patterns if fits(pattern.lower().removeprefix("!"))]
    return bool(fitting) and not any(pattern.startswith("!") for pattern in fitting)


def _expanded(patterns: list[str], folder: str) -> Iterator[str]:
    for pattern in patterns:
        path = os.path.join(folder, os.path.expanduser(pattern))
        if any(sign in pattern for sign in "*?["):
            from glob import glob

            yield from sorted(glob(path))
        else:
            yield path
