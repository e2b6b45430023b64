"""Who owns a log and a bank."""

import re
import zlib

PERSONAL = "personal"
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")


def slug(team: str) -> str:
    """A name for the team's folder and bank. The hash keeps apart teams whose slugs would agree."""
    words = re.sub(r"[^a-z0-9]+", "-", team.lower())[-60:].strip("-") or "team"
    return f"{words}-{zlib.crc32(team.encode(errors='replace')):08x}"


def team_at(url: str) -> str | None:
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
        return team_at(name) or name
    return (team_at(f"https://{name}") or name) if "." in host.strip(".") and "/" in path else name
