"""Which branch the current one was cut from.

A base that is too far only makes the review longer. One that is too near leaves commits unreviewed,
so a branch that holds some of this one's work is no base.
"""

import os
import re
from functools import cached_property
from typing import NamedTuple

from reviewdesk.errors import BadInput
from reviewdesk.git.process import GitProcess
from reviewdesk.git.repository import LocalRepository

_LOCAL = "refs/heads/"
_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_LONG_LIVED = (
    r"main|master|trunk|dev(?:el(?:op(?:ment)?)?)?|next|canary|beta|integration|qa|uat|stag(?:e|ing)"
    r"|prod(?:uction)?|(?:releases?|stable|support|maint(?:enance)?)(?:/.+|[-_]v?\d.*)?"
    r"|(?:v\d+|v?\d+(?:\.(?:\d+|x))+)(?:-stable)?"
)
# Where CI services name the branch that a pull request is for.
_CI_VARIABLES = (
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "CHANGE_TARGET",
)
_MOST_GUESSES = 12  # Each takes a git process, and a project may have hundreds of release branches.


class BaseNotFound(BadInput):
    """The history here does not tell where the branch starts."""


class BaseNotFetched(BaseNotFound):
    """The clone lacks the base, and fetching brings it."""


class BaseBranch(NamedTuple):
    ref: str
    commits: list[list[str]]  # Those of HEAD that it lacks, each followed by its parents.
    forks: set[str]  # Its own commits that those grew from.

    @property
    def name(self) -> str:
        return self.ref.split("/", 2)[2]


class BaseFinder:
    def __init__(self, repository: LocalRepository, branch: str) -> None:
        self._git = repository.git
        self._repository = repository
        self._branch = branch
        self._tracked_remote = repository.settings.get(f"branch.{branch}.remote", "")
        self._tracked = repository.settings.get(f"branch.{branch}.merge", "").removeprefix(_LOCAL)
        self._remotes = {
            f"refs/remotes/{name}/": name
            for rank, name in enumerate(repository.remotes)
            if rank < 2 or name == self._tracked_remote
        }
        self._prefixes = [_LOCAL, *self._remotes]
        options = ("--format=%(refname) %(symref)", *self._prefixes)
        listing = self._git.start("for-each-ref", *options)
        self._reflog_call = self._start_reflog(_LOCAL + branch) if branch else None
        self._refs = dict(_pairs(listing))
        self._names = {self._name_of(ref) for ref in self._refs} - {"HEAD"}

    def find(self) -> BaseBranch | None:
        """The nearest base. None if the branch is not ahead of it, or is the main branch itself."""
        named_by_ci = next(filter(None, map(os.environ.get, _CI_VARIABLES)), "") if self._remotes else ""
        trunk = named_by_ci.removeprefix(_LOCAL) or self._trunk()
        refs = self._refs_named(trunk)
        bases = self._walk(refs)
        if not named_by_ci and self._branch != trunk and self._names - {trunk, self._branch}:
            bases += self._recorded_bases(trunk)
            bases += self._guessed_bases(bases)
        # Commits that only a local branch shares with this one have not reached the remote's.
        if any(base.commits and base.ref in refs and base.ref != _LOCAL + trunk for base in bases):
            bases = [base for base in bases if base.commits or not base.ref.startswith(_LOCAL)]
        if bases:
            nearest = min(bases, key=lambda base: len(base.commits))
            return nearest if nearest.commits else None
        if trunk and trunk == self._branch and not named_by_ci and not self._may_be_any_commit():
            return None
        raise self._not_found(trunk, refs)

    def _trunk(self) -> str:
        """The name of the repository's main branch, or nothing."""
        hosted, folders = [], []
        for prefix, remote in self._remotes.items():
            head = self._refs.get(f"{prefix}HEAD", "").removeprefix(prefix)
            # The HEAD of a folder is only the branch that happens to be checked out there.
            if not os.path.isabs(self._repository.remotes[remote]) or _is_long_lived(head):
                hosted.append(head)
            elif not self._is_shallow and not self._is_single_branch(remote):
                folders.append(head)
        names = [*hosted, self._repository.settings.get("init.defaultbranch", ""), *_USUAL_TRUNKS, *folders]
        if self._branch == "develop" and self._is_single_branch(self._tracked_remote):
            names.remove("develop")  # It is the main branch only if there is no other, which is not known.
        if not self._remotes and len(self._names) == 1:
            names += self._names
        if self._branch in names and not self._refs_named(self._branch) and self._may_be_any_commit():
            names.sort(key=lambda name: name == self._branch)
        return next((name for name in names if name in self._names), "") or self._first_branch()

    def _first_branch(self) -> str:
        """The one on which the repository was started, if it is this one or this was cut from it."""
        for name in (self._branch, self._name_of(self._created_from())):
            moves = _pairs(self._start_reflog(_LOCAL + name)) if _LOCAL + name in self._refs else []
            if moves and moves[-1][1].startswith("commit (initial)") and not self._has_other_roots(name):
                return name
        return ""

    def _has_other_roots(self, name: str) -> bool:
        """An orphan branch starts as a repository does."""
        options = ("--max-parents=0", "--branches", "--remotes", "--not", _LOCAL + name, "--")
        return bool(self._git.start("rev-list", *options).text())

    def _may_be_any_commit(self) -> bool:
        """CI may run `git init` and fetch one branch, which then goes by the name "master"."""
        has_fetched = any(not ref.startswith(_LOCAL) for ref in self._refs)
        return self._is_shallow or (has_fetched and bool(self._reflog) and not self._own_commits)

    def _recorded_bases(self, trunk: str) -> list[BaseBranch]:
        """The branches that git's records name: the one that this was created from, and its upstream."""
        start = self._created_from()
        name = self._name_of(start)
        is_other = name not in (self._branch, trunk)
        sure = self._refs_named(name) if is_other and _is_long_lived(name) else []
        doubtful = [prefix + name for prefix in self._remotes if is_other]
        if self._tracked_remote == ".":  # A stacked branch tracks the one below it.
            sure += self._refs_named(self._tracked) if self._tracked != self._branch else []
        elif self._tracked not in (self._branch, trunk):
            doubtful.append(f"refs/remotes/{self._tracked_remote}/{self._tracked}")
        # What was pushed from here is the user's own work, perhaps this very branch by another name.
        renames = (message.split() for _, message in self._reflog if message.startswith("Branch: renamed "))
        former_names = {self._name_of(words[2]) for words in renames}
        doubtful = [
            ref
            for ref in dict.fromkeys(doubtful)
            if ref in self._refs and ref not in sure and (ref == start or not self._was_pushed(ref))
            if self._name_of(ref) not in former_names or _is_long_lived(self._name_of(ref))
        ]
        # One that has all of this branch is this branch, checked out under another name.
        others = [
            base for base in self._walk(doubtful) if base.commits and not base.forks & self._own_commits
        ]
        return self._walk(sure) + others

    def _guessed_bases(self, known: list[BaseBranch]) -> list[BaseBranch]:
        """Long-lived branches, by their names, that are nearer than the known ones."""
        # A release branch is cut from `develop`, never the reverse.
        fits = _USUAL_TRUNKS.__contains__ if _is_long_lived(self._branch) else _is_long_lived
        names = set(filter(fits, self._names - {self._branch}))
        refs = {ref for name in names for ref in self._refs_named(name)} - {base.ref for base in known}
        commits = min((base.commits for base in known), key=len, default=None)
        if not refs or commits == []:
            return []
        ahead = {commit for commit, *_ in commits or ()}
        oldest = [f"--contains={commit}" for commit, *parents in commits or () if ahead.isdisjoint(parents)]
        options = ("--format=%(refname)", "--sort=-committerdate", *oldest[-_MOST_GUESSES:])
        nearer = self._git.start("for-each-ref", *options, *refs).text().split()
        nearer.sort(key=lambda ref: self._name_of(ref) not in _USUAL_TRUNKS)
        return [
            base
            for base in self._walk(nearer[:_MOST_GUESSES])
            if base.commits and not base.forks & self._own_commits and self._is_on_mainline(base)
        ]

    def _walk(self, refs: list[str]) -> list[BaseBranch]:
        """Those that have history in common with HEAD."""
        options = ("--boundary", "--parents")
        walks = {ref: self._git.start("rev-list", *options, f"{ref}..HEAD", "--") for ref in refs}
        bases = []
        for ref, walk in walks.items():
            rows = [line.split() for line in walk.text().splitlines()]
            forks = {row[0][1:] for row in rows if row[0].startswith("-")}
            if (forks or not rows) and not walk.failure():
                bases.append(BaseBranch(ref, [row for row in rows if not row[0].startswith("-")], forks))
        return bases

    def _is_on_mainline(self, base: BaseBranch) -> bool:
        """False if the two only meet because this branch was merged there, as into `staging`."""
        options = ("--first-parent", "--boundary", base.ref, "--not", *base.forks, "--")
        listed = self._git.start("rev-list", "--parents", *options).text().splitlines()
        later = [line.split() for line in listed if not line.startswith("-")]
        return not later or not base.forks.isdisjoint(later[-1][1:2])

    def _created_from(self) -> str:
        """The ref that the branch was created from, while the reflog remembers it."""
        commit, message = self._reflog[-1] if self._reflog else ("", "")
        start = message.partition("branch: Created from ")[2]
        if start == "HEAD":
            moves = (
                message.split()[3]
                for at, message in reversed(_pairs(self._start_reflog("HEAD")))
                if at == commit
                and message.startswith("checkout: ")
                and message.endswith(f" to {self._branch}")
            )
            start = next(moves, "")
        spellings = (start, _LOCAL + start, f"refs/{start}", f"refs/remotes/{start}")
        return next((self._refs[ref] or ref for ref in spellings if ref in self._refs), "")

    @cached_property
    def _own_commits(self) -> set[str]:
        """The commits that were made on this branch."""
        moves = ("branch:", "Branch:", "clone:", "reset:", "initial pull")
        return {
            at
            for at, message in self._reflog
            if not message.startswith(moves) and "Fast-forward" not in message
        }

    @cached_property
    def _reflog(self) -> list[tuple[str, str]]:
        return _pairs(self._reflog_call) if self._reflog_call else []

    def _was_pushed(self, ref: str) -> bool:
        return any(message == "update by push" for _, message in _pairs(self._start_reflog(ref)))

    def _start_reflog(self, ref: str) -> GitProcess:
        """Each commit that the ref was at, and why; the newest first."""
        options = ("--walk-reflogs", "--no-show-signature", "--max-count=1000", "--format=%H %gs")
        return self._git.start("log", *options, ref, "--")

    def _refs_named(self, name: str) -> list[str]:
        """A branch's local and remote refs, without the one that is checked out."""
        refs = (prefix + name for prefix in self._prefixes)
        return [ref for ref in refs if ref in self._refs and ref != _LOCAL + self._branch]

    def _name_of(self, ref: str) -> str:
        return next((ref.removeprefix(prefix) for prefix in self._prefixes if ref.startswith(prefix)), "")

    @property
    def _is_shallow(self) -> bool:
        return os.path.exists(os.path.join(self._repository.common or "", "shallow"))

    def _is_single_branch(self, remote: str) -> bool:
        """Made with --single-branch, and no other branch was fetched since."""
        prefix = f"refs/remotes/{remote}/"
        fetched = [ref for ref in self._refs if ref.startswith(prefix) and ref != f"{prefix}HEAD"]
        return len(fetched) == 1 and "*" not in self._repository.settings.get(f"remote.{remote}.fetch", "")

    def _not_found(self, trunk: str, refs: list[str]) -> BaseNotFound:
        if refs and not self._is_shallow:
            return BaseNotFound(
                f"This branch shares no history with {trunk}. "
                f"To compare the two directly, name the target '{refs[0].split('/', 2)[2]}..HEAD'."
            )
        if not self._remotes and self._is_shallow:
            return BaseNotFound(
                "This clone is shallow and has no remote, so the branch's base is not here. "
                "Run 'git fetch --unshallow URL main:base', and name the target 'base...HEAD'."
            )
        if not self._remotes:
            return BaseNotFound("There is no main branch here. Name the base, as in 'release...HEAD'.")
        remotes = list(self._remotes.values())
        remote = next(name for name in (self._tracked_remote, "origin", *remotes) if name in remotes)
        prefix = f"refs/remotes/{remote}/"
        fetched = {self._name_of(ref) for ref in self._refs if ref.startswith(prefix)} - {"HEAD"}
        if not trunk and len(fetched) > 2 and not self._is_shallow:
            return BaseNotFetched(
                f"Nothing here says which branch of {remote} is the main one. "
                f"Run 'git remote set-head {remote} --auto', or name the base, as in 'release...HEAD'."
            )
        # A clone for CI has a narrow refspec or none, so a plain `git fetch` would not bring the base.
        fetch = f'git fetch {"--unshallow " * self._is_shallow}{remote} "+refs/heads/*:{prefix}*"'
        unusual = f" If the main branch has an unusual name, then run 'git remote set-head {remote} --auto'."
        return BaseNotFetched(
            f"Cannot find where this branch left {trunk or 'the main branch'}: "
            f"{'this clone is shallow' if self._is_shallow else 'that branch was not fetched'}. "
            f"Run '{fetch}'.{'' if trunk else unusual} To review only the last commit, name the target HEAD."
        )


def _pairs(listing: GitProcess) -> list[tuple[str, str]]:
    """Each line's first word, and the rest of it."""
    return [line.partition(" ")[::2] for line in listing.text().split("\n") if line]


def _is_long_lived(name: str) -> bool:
    return re.fullmatch(_LONG_LIVED, name, re.IGNORECASE) is not None
