"""What the user named, resolved."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from reviewdesk.diff.hunks import Diff, Side
from reviewdesk.diff.pull_request import Pull

# Targets that name outright what no target at all would choose between. No revision looks like these.
UNCOMMITTED = ":uncommitted"
BRANCH = ":branch"
ALL = ":all"  # Both of them as one diff, which is what --fail-on guards.


class Tree(Protocol):
    """Whole files on either side of a diff."""

    def read(self, path: str, side: Side) -> str | None:
        """Block, and return the text; None for what is missing, binary, huge or a symbolic link."""


class NoTree:
    """A bare patch has no files behind it."""

    def read(self, path: str, side: Side) -> str | None:
        return None


class Policy(NamedTuple):
    """What the repository asks of a review, read from the base so that no change exempts itself."""

    ignored: tuple[str, ...] = ()  # Patterns as in .gitignore.
    generated: tuple[str, ...] = ()
    vendored: tuple[str, ...] = ()
    binary: tuple[str, ...] = ()
    marked: frozenset[str] = frozenset()  # Paths whose old side says that it is generated.
    rules: tuple["RepositoryRule", ...] = ()
    warnings: tuple[str, ...] = ()  # What was left unused, and why. The review is still complete.


class RepositoryRule(NamedTuple):
    text: str
    category: str | None = None
    effect: str = "hold"
    paths: tuple[str, ...] = ()


def _no_files(folder: str) -> list[str]:
    return []


def _never(path: str) -> bool:
    return False


class Target(NamedTuple):
    """Loaders yield a series of these, each with more of the diff, so that reading can start early."""

    label: str  # Such as "main...HEAD", "uncommitted changes" or "acme/shop#412".
    team: str
    review: str  # The review's identity within the team.
    diff: Diff
    complete: bool = True  # False while more of the diff is on its way.
    title: str = ""
    description: str = ""
    author: str | None = None  # Who wrote the change.
    tree: Tree = NoTree()
    policy: Policy = Policy()
    root: str | None = None  # The working tree of the same repository, if the user is in one.
    checkout: Tree = NoTree()  # The files under `root` as they are now, whichever side is asked for.
    checked_out: bool = False  # Whether that working tree holds exactly the reviewed code.
    pull: Pull | None = None
    problems: tuple[str, ...] = ()  # What could not be loaded, which makes the review incomplete.
    first_team: str | None = None  # The team's name before a rename or merge, which comment ids keep.
    # Blocks, and lists the paths under a folder on the old side, as far as they can be known.
    base_files: Callable[[str], list[str]] = _no_files
    encrypted: Callable[[str], bool] = _never  # Whether git keeps this path encrypted. It may block.

    def with_warning(self, text: str | None) -> "Target":
        if not text:
            return self
        return self._replace(policy=self.policy._replace(warnings=(*self.policy.warnings, text)))
