"""Which two states of the repository a target means."""

import re
from typing import NamedTuple

from reviewdesk.diff.target import ChangeDescription, Commit, describe_commits
from reviewdesk.errors import BadInput
from reviewdesk.git.objects import INDEX, ObjectReader
from reviewdesk.git.repository import LocalRepository

_COMMITS_DESCRIBED = 50


class Comparison(NamedTuple):
    label: str
    old: str
    new: str | None  # A commit, the index, or None for the working tree.
    tip: str = "HEAD"  # As the user named it.
    named: Commit | None = None  # Set when the target is one commit.

    @property
    def is_committed(self) -> bool:
        return self.new not in (None, INDEX)


class UnknownRevision(BadInput):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"'{name}' is not a revision of this repository, a file or a pull request. "
            "Check its spelling, or run 'git fetch' if it is new."
        )


class Revisions:
    def __init__(self, repository: LocalRepository) -> None:
        self._repository = repository
        self._git = repository.git
        self.objects = ObjectReader(self._git)
        self._branch_call = self._git.start("symbolic-ref", "--quiet", "HEAD")
        self._branch: str | None = None
        self.head = self.objects.commit("HEAD")

    @property
    def branch(self) -> str:
        """Empty when HEAD is detached."""
        if self._branch is None:
            self._branch = self._branch_call.text().removeprefix("refs/heads/")
        return self._branch

    def uncommitted(self, *, staged: bool = False) -> Comparison:
        old = self.head.id if self.head else self._repository.empty_tree
        return (
            Comparison("staged changes", old, INDEX)
            if staged
            else Comparison("uncommitted changes", old, None)
        )

    def against_base(self) -> Comparison | None:
        """None if the branch is not ahead of its base. Raises `BaseNotFound`."""
        from reviewdesk.git.base_branch import BaseFinder  # Uncommitted changes open without it.

        if not self.head or not (base := BaseFinder(self._repository, self.branch).find()):
            return None
        fork, *others = base.forks
        old = self.named(f"{base.ref}...HEAD").old if others else fork
        return Comparison(f"{base.name}...HEAD", old, self.head.id)

    def named(self, spec: str) -> Comparison:
        first, dots, second = spec.partition("..." if "..." in spec else "..")
        if not dots or spec.startswith(":/"):
            name = spec.removesuffix("^!")
            commit = self._commit(name)
            return Comparison(spec, self._parent(commit), commit.id, name, commit)
        if not (first or second):
            raise UnknownRevision(spec)
        old, new = self._commit(first or "HEAD").id, self._commit(second or "HEAD").id
        if dots == "..." and not (old := self._git.start("merge-base", old, new).text()):
            raise BadInput(
                f"The two ends of '{spec}' share no history here. "
                "Use two dots to compare them directly, or run 'git fetch --unshallow' in a shallow clone."
            )
        return Comparison(spec, old, new, second or "HEAD")

    def identity(self, comparison: Comparison) -> str:
        """Whatever is named by its branch belongs to the branch, and so follows an amend or a rebase."""
        tip, branch = comparison.tip, ""
        if tip in ("HEAD", "@", self.branch):
            branch = self.branch
        elif not tip.startswith("-"):
            ref = self._git.start("rev-parse", "--verify", "--quiet", "--symbolic-full-name", tip).text()
            branch = ref.split("/", 2)[2] if ref.startswith(("refs/heads/", "refs/remotes/")) else ""
        if branch:
            return f"branch:{branch}"
        return f"commits:{comparison.old}..{comparison.new if comparison.is_committed else ''}"

    def description(self, comparison: Comparison) -> ChangeDescription:
        head = self.head.id if self.head else comparison.old
        if not comparison.is_committed and comparison.old == head:
            return ChangeDescription(author=self._repository.person)
        if comparison.named and len(comparison.named.parents) < 2:
            return describe_commits([comparison.named])
        span = f"{comparison.old}..{comparison.new or head}"
        # The oldest, so that a new commit takes nothing away from what a model has seen.
        ids = self._git.start("rev-list", "--reverse", span, "--").text().split()[:_COMMITS_DESCRIBED]
        return describe_commits(
            [commit for commit in map(self.objects.commit, ids) if commit], comparison.named
        )

    def holds(self, comparison: Comparison) -> bool:
        """Whether the tracked files on disk are exactly the comparison's new side."""
        if comparison.new is None:
            return True
        if not self._repository.root:
            return False
        if comparison.new == INDEX:
            return self._has_no_diff("diff-files")
        return (
            self.head is not None
            and self.head.id == comparison.new
            and self._has_no_diff("diff-index", self.head.id)
        )

    def _has_no_diff(self, *command: str) -> bool:
        # Only a patch tells a changed file from one that was merely touched.
        options = ("--patch", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
        # Without its filter, an encrypted file always differs.
        filters = (name for name in self._repository.own_filters if re.fullmatch(r"[\w-]+", name, re.ASCII))
        encrypted = (f":(exclude,attr:filter={name})" for name in filters)
        only = (f":(literal){path}" for path in self._repository.only)
        process = self._git.start("--no-literal-pathspecs", *command, *options, "--", *only, *encrypted)
        return not process.read() and not process.failure()

    def _commit(self, name: str) -> Commit:
        if commit := self.objects.commit(name):
            return commit
        if name == "HEAD":
            raise BadInput("This branch has no commit yet. Run 'reviewdesk' alone to review the new files.")
        raise UnknownRevision(name)

    def _parent(self, commit: Commit) -> str:
        if not commit.parents:
            return self._repository.empty_tree
        if parent := self.objects.commit(commit.parents[0]):
            return parent.id
        raise BadInput(
            f"The parent of {commit.id[:7]} is not in this shallow clone. Run 'git fetch --deepen=1' first."
        )
