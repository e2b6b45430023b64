"""Which files git keeps encrypted, as with git-crypt or transcrypt. On the disk they are plain text."""

import os
from _thread import allocate_lock
from collections.abc import Callable

from reviewdesk.diff.hunks import FileDiff
from reviewdesk.git.disk import is_plain_path, path_inside, read_inside
from reviewdesk.git.objects import INDEX, ObjectReader
from reviewdesk.git.process import GitProcess
from reviewdesk.git.repository import LocalRepository

_HARMLESS = ("lfs", "nbstripout")
_CIPHER_WORDS = ("crypt", "secret", "vault", "sops", "gpg", "agenix", "git-age", "seal", "cipher")


class GitFilters:
    """Any filter may be a cipher, and what one does cannot be learned without running it."""

    def __init__(
        self, repository: LocalRepository, objects: ObjectReader | None = None, base: str = "HEAD"
    ) -> None:
        self._repository = repository
        self._objects = objects
        self._base = base
        keys = (key for key in repository.settings if key.startswith("filter."))
        self._defined = {key[7:].rpartition(".")[0] for key in keys}.difference(_HARMLESS)
        self._folders: dict[str, bool] = {}
        self._names: dict[str, str] = {}
        self._lock = allocate_lock()
        self._process: GitProcess | None = None

    def hides(self, path: str) -> bool:
        """Whether git may keep the file encrypted, while the disk has its plain text."""
        if not (name := self._filter_of(path)):
            return False
        # A change cannot exempt its code by naming a filter: the base must set it, or it must be in use.
        if _is_cipher(name) and self._base_sets_filter(name, path):
            return True
        return name in self._defined and not self._is_stored_as_it_is(path)

    def is_encrypted_in_diff(self, path: str) -> bool:
        """The same for what git prints, which has been through the user's global filters."""
        name = self._filter_of(path)
        return bool(name) and (name in self._repository.own_filters or _is_cipher(name)) and self.hides(path)

    def is_untouched(self, file: FileDiff) -> bool:
        """Git also compares a file that is merely as new as the index. Without its filter, it differs."""
        listing = self._repository.git.start("ls-files", "--debug", "--", file.path).text()
        try:
            status = os.lstat(os.path.join(self._repository.root or "", file.path))
        except OSError:
            return False
        seconds, nanoseconds = divmod(status.st_mtime_ns, 10**9)
        return (
            f"mtime: {seconds}:{nanoseconds}\n" in listing
            and f"size: {status.st_size}\t" in listing
            and (file.status, file.old_mode) == ("modified", file.new_mode)
            and self._stored(INDEX, file.path) == self._stored(self._base, file.path) is not None
        )

    def is_same_in_lfs(self, file: FileDiff) -> bool:
        """After `git lfs install --local`, git compares a touched file's content with its pointer."""
        root = self._repository.root or ""
        if "lfs" not in self._repository.own_filters or not (place := path_inside(root, file.path)):
            return False
        if (file.status, file.old_mode) != ("modified", file.new_mode):
            return False
        pointer = self._stored(self._base, file.path) or b""
        if not pointer.startswith(b"version https://git-lfs."):
            return False
        from hashlib import file_digest

        try:
            with open(place, "rb") as content:
                return f"\noid sha256:{file_digest(content, 'sha256').hexdigest()}\n".encode() in pointer
        except OSError:
            return False

    def _filter_of(self, path: str) -> str:
        """The path's filter, if it has one that counts."""
        if not (self._repository.root and (self._defined or self._may_set_cipher(path.rpartition("/")[0]))):
            return ""
        if path not in self._names:
            name = self._ask_git(path) if is_plain_path(path) else ""
            self._names[path] = name if name in self._defined or _is_cipher(name) else ""
        return self._names[path]

    def _may_set_cipher(self, folder: str) -> bool:
        """Reads the attributes of a folder and those above it. That spares most repositories a process."""
        if folder not in self._folders:
            files = _attribute_files(f"{folder}/" if folder else "")
            text = (read_inside(self._repository.root or "", files[-1]) or b"").decode(errors="replace")
            self._folders[folder] = any(
                _is_cipher(word) for word in text.split() if word.startswith("filter=")
            ) or (len(files) > 1 and self._may_set_cipher(files[-2].rpartition("/")[0]))
        return self._folders[folder]

    def _ask_git(self, path: str) -> str:
        with self._lock:
            process = self._process or self._repository.git.start("check-attr", "--stdin", "-z", "filter")
            self._process, answer = None, b""
            process.write(path.encode(errors="surrogateescape") + b"\0")
            while answer.count(b"\0") < 3:
                if not (more := process.read()):
                    process.check()
                    return ""
                answer += more
            self._process = process
        return os.fsdecode(answer.split(b"\0")[2])

    def _base_sets_filter(self, name: str, path: str) -> bool:
        """Whether every line that sets this filter above the path is in the base too."""

        def lines(content: bytes | None) -> set[tuple[bytes, ...]]:
            split = (line.split() for line in (content or b"").splitlines())
            return {tuple(words) for words in split if os.fsencode(f"filter={name}") in words}

        files, root = _attribute_files(path), self._repository.root or ""
        now = {(file, line) for file in files for line in lines(read_inside(root, file))}
        then = {(file, line) for file in files for line in lines(self._stored(self._base, file))}
        if now <= then:
            return True
        from reviewdesk.diff.skips import matches

        # One more pattern does not uncover the files that the others name.
        return any(matches((os.fsdecode(line[0]),), path[file.rfind("/") + 1 :]) for file, line in now & then)

    def _is_stored_as_it_is(self, path: str) -> bool:
        stored = self._stored(INDEX, path)
        return stored is not None and stored == read_inside(self._repository.root or "", path)

    def _stored(self, revision: str, path: str) -> bytes | None:
        self._objects = self._objects or ObjectReader(self._repository.git)
        return self._objects.file(revision, path)


def withheld_if(is_encrypted: Callable[[str], bool], file: FileDiff) -> FileDiff:
    if is_encrypted(file.path) or is_encrypted(file.old_path):
        return file._replace(hunks=(), added=0, removed=0, binary=False, withheld="encrypted")
    return file


def _is_cipher(name: str) -> bool:
    return any(word in name.lower() for word in _CIPHER_WORDS)


def _attribute_files(path: str) -> list[str]:
    folders = path.split("/")[:-1][:40]
    return ["/".join([*folders[:depth], ".gitattributes"]) for depth in range(len(folders) + 1)]
