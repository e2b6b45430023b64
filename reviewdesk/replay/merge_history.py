"""The pull requests that a repository has merged, as its commit messages tell them."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from reviewdesk.errors import BadInput
from reviewdesk.git.process import Git
from reviewdesk.replay.scores import SIZES, MergedPull, is_chore, merged


class MergeHistory:
    def __init__(self, git: Git) -> None:
        self._git = git

    def latest(self, limit: int) -> list[MergedPull]:
        """The latest that are worth a review, in merge order. Without pull requests, commits stand in."""
        candidates = list(self._numbered("HEAD").values()) or self._log("--first-parent", "HEAD")
        fitting = (one for one in candidates if not is_chore(one.title) and self._size(one.commit) in SIZES)
        return list(islice(fitting, limit))[::-1]

    def named(self, entries: Sequence[tuple[int | None, str | None]]) -> list[MergedPull]:
        numbered = {} if all(commit for _, commit in entries) else self._numbered("--all")
        found: dict[str, MergedPull] = {}
        for number, commit in entries:
            matches: Iterable[MergedPull | None] = (
                self._log("-1", commit) if commit else [numbered.get(number)]
            )
            if not (one := next(iter(matches), None)):
                raise BadInput(
                    f"{commit or f'A merge of #{number}'} is not in this repository. "
                    "Run 'git fetch', with --unshallow in a shallow clone, or correct the --prs file."
                )
            found.setdefault(one.commit, one._replace(number=number or one.number))
        return list(found.values())

    def _numbered(self, start: str) -> dict[int | None, MergedPull]:
        """Newest first. A backport repeats a number, and the merge that came last is kept."""
        numbered: dict[int | None, MergedPull] = {}
        for one in self._log("--date-order", start):
            if one.number:
                numbered.setdefault(one.number, one)
        return numbered

    def _log(self, *selection: str) -> list[MergedPull]:
        output = self._git.start(
            "log", "-z", "--no-show-signature", "--format=%H %B", *selection, "--"
        ).output()
        entries = (entry.partition(" ") for entry in output.decode(errors="replace").split("\0") if entry)
        return [merged(commit, message) for commit, _, message in entries]

    def _size(self, commit: str) -> int:
        summary = self._git.start(
            "diff-tree",
            "-r",
            "-M",
            "--shortstat",
            "--no-ext-diff",
            "--no-textconv",
            f"{commit}^",
            commit,
            "--",
        )
        return sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", summary.text())))
