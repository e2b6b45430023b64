"""Shallow clones of pull requests' repositories, in our cache. Nothing in them is checked out or run."""

import atexit
import base64
import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from reviewdesk.debug_log import debug
from reviewdesk.diff.pull_request import RepoRef
from reviewdesk.errors import Unavailable
from reviewdesk.forge.interface import CloneAccess
from reviewdesk.git.process import Git
from reviewdesk.git.team_names import slug
from reviewdesk.limits import MB
from reviewdesk.network import authority_file, network_settings
from reviewdesk.secrets import mask
from reviewdesk.store.files import cannot_write, make_private_folder
from reviewdesk.store.locks import locked, open_locked
from reviewdesk.text import one_line

CLONE_BYTES = 500 * MB
ALL_CLONES_BYTES = 2 * CLONE_BYTES
KEPT_SECONDS = 14 * 24 * 3600  # After a clone's last use.
FETCH_SECONDS = 180.0

# The system stops a file at its limit, so nothing has to watch the download.
_WITH_FILE_LIMIT = (
    "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2);"
    "os.execvp('git', ['git', *sys.argv[2:]])"
)
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "fetch.unpackLimit": "1",  # One pack, to which the limit on a file's size applies.
    "gc.auto": "0",
    "maintenance.auto": "false",
    "http.followRedirects": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "20",
}


class _BareGit(Git):
    def __init__(self, folder: str) -> None:
        super().__init__(folder, may_fetch=False)
        # In a hook, these name the user's repository.
        for name in ("GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE"):
            self._environment.pop(name, None)
        self._environment["GIT_DIR"] = self.folder


class CachedClone:
    """A bare repository, which all pull requests of one repository share."""

    def __init__(self, home: str, repo: RepoRef) -> None:
        self.folder = os.path.join(_clones_folder(home), slug(repo.team))
        self.git = _BareGit(self.folder)
        self._home = home

    def open(self) -> bool:
        """Whether it exists. Using it keeps it from being pruned."""
        try:
            os.utime(self.folder)
        except OSError:
            return False
        return True

    def fetch(self, access: CloneAccess, commit: str, depth: int) -> None:
        """Block. Raises `Unavailable`, and then leaves no part of the download behind."""
        if not re.fullmatch(r"[\da-f]{40}|[\da-f]{64}", commit):
            raise Unavailable("The head is not a commit's id.")
        environment = _environment(access)
        try:
            make_private_folder(os.path.dirname(self.folder))
            with locked(f"{self.folder}.lock"):
                if depth == 1 and os.path.exists(f"{self.folder}/refs/pulls/{commit}"):
                    return  # Another process has just fetched it.
                if depth == 1 and _size(self.folder) > CLONE_BYTES / 2:  # Earlier heads must leave room.
                    shutil.rmtree(self.folder)
                make_private_folder(self.folder)
                self._clear_leftovers()
                hashing = f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}"
                self._run(environment, "init", "--bare", "--template=", hashing)
                options = ("--quiet", "--no-tags", "--no-recurse-submodules", f"--depth={depth}")
                self._run(environment, "fetch", *options, "--", access.url, f"+{commit}:refs/pulls/{commit}")
                self.open()
                prune_clones(self._home)
        except OSError as error:
            raise cannot_write(self.folder, error) from error

    def _run(self, environment: dict[str, str], *words: str) -> None:
        debug("git %s in %s", words[0], self.folder)
        room = max(CLONE_BYTES - _size(self.folder), 0)
        with subprocess.Popen(
            [sys.executable, "-ISc", _WITH_FILE_LIMIT, str(room), *words],
            cwd=self.folder,
            env=environment | {"GIT_DIR": self.folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
            umask=0o077,
        ) as process:
            stop = atexit.register(partial(_kill, process.pid))
            try:
                said = process.communicate(timeout=FETCH_SECONDS)[1].decode(errors="replace")
            except subprocess.TimeoutExpired:
                _kill(process.pid)
                said = f"fatal: it took over {FETCH_SECONDS:g} seconds"
            finally:
                atexit.unregister(stop)
        if process.returncode:
            is_full = _size(self.folder) >= CLONE_BYTES
            self._clear_leftovers()
            raise Unavailable(f"It is over {CLONE_BYTES // MB} MB." if is_full else _cause(said))

    def _clear_leftovers(self) -> None:
        """Of a fetch that was stopped. Nobody else is fetching, because we hold the lock."""
        for pattern in ("objects/pack/tmp_*", "*.lock", "refs/pulls/*.lock"):
            for path in Path(self.folder).glob(pattern):
                path.unlink()


def prune_clones(home: str) -> None:
    """Delete the clones that were not used lately, and the oldest ones past the limit for all."""
    used = 0
    with contextlib.suppress(OSError):
        clones = [entry for entry in os.scandir(_clones_folder(home)) if entry.is_dir(follow_symlinks=False)]
        for clone in sorted(clones, key=lambda entry: -entry.stat().st_mtime):
            used += _size(clone.path)
            if used > ALL_CLONES_BYTES or clone.stat().st_mtime < time.time() - KEPT_SECONDS:
                with contextlib.suppress(BlockingIOError):  # It is being fetched into.
                    os.close(open_locked(f"{clone.path}.lock", wait=False))
                    shutil.rmtree(clone.path)


def _environment(access: CloneAccess) -> dict[str, str]:
    """None of the user's git settings apply: they could lead elsewhere, or ask for a password."""
    if not access.url:
        raise Unavailable("The forge gives no address to clone it from.")
    if not (origin := _origin(access.url)) or origin not in map(_origin, access.own_addresses):
        raise Unavailable("Its clone address is not on the forge's own host.")
    settings = _SETTINGS | {"http.proxy": network_settings(access.url).proxy or ""}
    if origin[0] == "https" and (authority := authority_file()):
        settings["http.sslCAInfo"] = authority
    if access.credentials:
        encoded = base64.b64encode(access.credentials.encode()).decode()
        settings["http.extraHeader"] = f"Authorization: Basic {encoded}"
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "LC_ALL": "C",
        "GIT_ALLOW_PROTOCOL": origin[0],
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_CONFIG_NOSYSTEM": "1",
        "HOME": os.devnull,
        "GIT_CONFIG_COUNT": str(len(settings)),
    }
    # In the environment, because other users can read a command line.
    for index, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment


def _origin(url: str) -> tuple[str, str, int] | None:
    """None for all but a plain web address, which git and Python read alike."""
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[\w./%~+-]*)?", url, re.ASCII):
        return None
    address = urlsplit(url)
    try:
        return address.scheme, address.hostname or "", address.port or (443 if "s" in address.scheme else 80)
    except ValueError:
        return None


def _cause(said: str) -> str:
    if "could not read Username" in said or "Authentication failed" in said:
        return "The forge wants a token that may read the repository."
    causes = re.findall(r"(?m)^(?:fatal|error): (.*)", said) or ["git stopped without saying why"]
    return f"Git failed: {one_line(mask(causes[0]))[:300].rstrip('.')}."


def _kill(group: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)


def _clones_folder(home: str) -> str:
    return os.path.join(home, "cache", "clones")


def _size(folder: str) -> int:
    return sum(path.stat().st_size for path in Path(folder).glob("objects/pack/*"))
