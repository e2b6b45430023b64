"""A team's name, from a remote's address or an SSH alias. A team owns one log and one memory bank."""

import os
import re
import zlib
from collections.abc import Iterator

PERSONAL = "personal"
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
_MOST_DEPTH = 16  # Of files that include each other, as in ssh.


def slug(team: str) -> str:
    """A name for the team's folder and bank. The hash keeps apart teams whose slugs would agree."""
    words = re.sub(r"[^a-z0-9]+", "-", team.lower())[-60:].strip("-") or "team"
    return f"{words}-{zlib.crc32(team.encode(errors='replace')):08x}"


def team_from_url(url: str) -> str | None:
    """`host/owner/name` from any form of a remote's address; None if it is a folder."""
    scheme, found, rest = url.strip().lower().partition("://")
    if found:
        host, _, path = rest.partition("/")
        host = host.rpartition("@")[2]
        if ":" in host and not host.endswith("]"):
            host = host.rpartition(":")[0]
    else:
        place, colon, path = scheme.rpartition("@")[2].partition(":")
        host = place if colon and "/" not in place else ""
    if not host or scheme == "file":
        return None
    if host in ("www.github.com", "ssh.github.com"):
        host = "github.com"
    path = path.partition("?")[0].partition("#")[0].strip("/").removesuffix(".git")
    return f"{host}/{path}".rstrip("/")


def uses_ssh(url: str) -> bool:
    scheme, found, _ = url.lower().partition("://")
    return not found or "ssh" in scheme


def real_host(alias: str, configured: str) -> str:
    """The host that an SSH name stands for. `configured` is its `HostName`, or the name itself."""
    if alias in _PUBLIC_HOSTS:
        return alias
    host = configured.removeprefix("altssh.").removeprefix("ssh.")
    if host in _PUBLIC_HOSTS:
        return host
    # `HostName` may also be the route to a real host, which teammates know by its own name.
    is_route = "." in alias and (
        re.fullmatch(r"[\d.]+|[^.]+", configured)
        or configured.endswith(f".{alias}")
        or (re.search(r"\.(?:com|org|net|io|dev|edu|gov|[a-z]{2})$", alias) and configured not in alias)
    )
    host = alias if is_route else configured
    # The usual spellings need no settings: "github.com-work" and "github-work".
    if suffixed := re.fullmatch(r"(.+\.(?:com|org|net|io))[-_][^.]+", host):
        return suffixed[1]
    return "github.com" if re.fullmatch(r"github[-_][^.]+", host) else host


def team_named(name: str) -> str:
    """A name that a person typed. An address, with or without its scheme, means that repository's team."""
    name = name.strip()
    host, _, path = name.partition("/")
    if "://" in name or ("@" in host and ":" in host):
        return team_from_url(name) or name
    return (team_from_url(f"https://{name}") or name) if "." in host.strip(".") and "/" in path else name


def ssh_host_name(alias: str) -> str:
    """The first `HostName` that applies in the user's SSH settings, or else the name itself.

    `ssh -G` would tell, but it runs the commands of `Match exec` and would delay the desk's first frame.
    """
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
