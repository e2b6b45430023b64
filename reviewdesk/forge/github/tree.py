"""Whole files of a pull request, fetched as they are needed and kept, masked, for use offline."""

import base64
import contextlib
from functools import cached_property
from urllib.parse import quote

from reviewdesk.diff.hunks import Diff, FileDiff, Side
from reviewdesk.diff.pull_request import Pull
from reviewdesk.diff.skips import ATTRIBUTES_FILE, POLICY_FILE, never_sent
from reviewdesk.errors import DeskError
from reviewdesk.forge.github.api import GitHubApi
from reviewdesk.forge.github.refusals import Refused
from reviewdesk.forge.github.shapes import CommitComparison, Content
from reviewdesk.git.disk import is_notebook, is_plain_path, text_of
from reviewdesk.secrets import has_mask, mask_file
from reviewdesk.store.cache import Cache

_CACHED = "github-file-1"
_CACHED_CELLS = "github-notebook-1"


class PullTree:
    def __init__(self, api: GitHubApi, cache: Cache, pull: Pull, diff: Diff) -> None:
        self._api = api
        self._cache = cache
        self._pull = pull
        self._links = {file.path for file in diff.files if _may_be_link(file)}
        self._changed = {file.old_path for file in diff.files} - {POLICY_FILE, ATTRIBUTES_FILE}
        self._fetched: dict[str, str | None] = {}
        self.failure: DeskError | None = None  # After one, the files that remain are not each waited for.

    def read(self, path: str, side: Side) -> str | None:
        if path in self._links or {"", ".", ".."}.intersection(path.split("/")):
            return None
        commit = self._commit(path, side)
        key = f"{self._pull.ref.repo.team} {commit} {path}"
        if key in self._fetched:
            return self._fetched[key]
        kind = _CACHED_CELLS if is_notebook(path) else _CACHED
        kept = self._cache.get(kind, key)
        if not self._reachable or (kept is not None and not has_mask(kept)):
            return kept
        try:
            text = self._fetched[key] = text_of(self._fetch(path, commit), path)
        except DeskError as failure:
            self.failure = failure
            return kept
        if text is not None and not never_sent(FileDiff(path, path)):
            self._cache.put(kind, key, mask_file(path, text))
        return text

    def content(self, path: str, side: Side) -> bytes | None:
        """The very bytes of a changed file, which are never kept."""
        if not (self._reachable and is_plain_path(path)):
            return None
        try:
            return self._fetch(
                path, self._pull.head if side == "new" else self._fork_point or self._pull.base
            )
        except DeskError as failure:
            self.failure = failure
            return None

    @property
    def _reachable(self) -> bool:
        return not self._pull.offline and self.failure is None

    def _commit(self, path: str, side: Side) -> str:
        if side == "new":
            return self._pull.head
        if path in self._changed and self._fork_point:
            return self._fork_point
        return self._pull.base

    def _fetch(self, path: str, commit: str) -> bytes | None:
        address = f"/repos/{self._pull.ref.repo}/contents/{quote(path, errors='replace')}"
        try:
            found: Content | list[object] = self._api.get(Content | list[object], address, ref=commit)  # type: ignore[arg-type]
        except Refused:
            return None
        if isinstance(found, list) or not _is_whole_file(found, path):  # A folder is a list.
            return None
        try:
            return base64.b64decode(found.content)
        except ValueError:
            raise self._api.rubbish() from None

    @cached_property
    def _fork_point(self) -> str | None:
        """The diff's old side is where the branch left its base, which may have moved on."""
        key = f"{self._pull.base}...{self._pull.head}"
        if not (commit := self._cache.get(_CACHED, key)) and self._reachable:
            with contextlib.suppress(DeskError):
                address = f"/repos/{self._pull.ref.repo}/compare/{key}"
                commit = self._api.get(CommitComparison, address, per_page=1).merge_base_commit.sha
                self._cache.put(_CACHED, key, commit)
        return commit


def _is_whole_file(found: Content, path: str) -> bool:
    """A file over 1 MB has no encoding, and a link may answer as its target."""
    return found.type == "file" and found.encoding == "base64" and (found.path or path) == path


def _may_be_link(file: FileDiff) -> bool:
    """The list of files has no modes. There a link is one line with no end, which the diff shows anyway."""
    if file.is_link or len(file.hunks) != 1 or file.hunks[0].line_count > 2:
        return file.is_link
    return file.hunks[0].lines()[-1].end == ""
