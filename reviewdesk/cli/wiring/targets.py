"""From what the user typed to a target, a team and a person. Each kind of target imports only its own."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from reviewdesk.adapters.git.repository import Repository
from reviewdesk.adapters.teams import read_aliases
from reviewdesk.config import env
from reviewdesk.core.errors import BadInput
from reviewdesk.core.team import team_named

if TYPE_CHECKING:
    from collections.abc import Iterator

    from reviewdesk.config import Config
    from reviewdesk.core.pull import PullRef
    from reviewdesk.core.target import Target


def current_team(config: Config, named: str | None = None, cwd: str = ".") -> str:
    return read_aliases(config.home).team(_named_team(named) or Repository(cwd).team)


def current_person(cwd: str = ".") -> str:
    return Repository(cwd).person


def load_target(
    spec: str | None, config: Config, *, staged: bool = False, team: str | None = None, cwd: str = "."
) -> Iterator[Target]:
    """Yield the target each time that more of it has come. The last one is complete."""
    if staged and spec is not None:
        raise BadInput("--staged is a target of its own. Leave out either it or the other target.")
    repository = Repository(cwd)
    ref = _pull_ref(spec, repository)
    home_team = f"{ref.host}/{ref.owner}/{ref.name}".lower() if ref else repository.team
    name, aliases = _named_team(team) or home_team, read_aliases(config.home)
    if ref:
        targets = _pull(ref, config, aliases.team(name), repository, home_team)
    else:
        targets = _local(spec, staged, cwd, repository, aliases.team(name))
    for target in targets:
        yield target._replace(first_team=aliases.first_name(name))


def _named_team(named: str | None) -> str:
    return team_named(named or "") or team_named(env("REVIEWDESK_TEAM"))


def _pull_ref(spec: str | None, repository: Repository) -> PullRef | None:
    if not spec or ("#" not in spec and "/pull" not in spec.lower()):
        return None
    from reviewdesk.core.links import pull_ref

    return pull_ref(spec, lambda: repository.team)


def _pull(ref: PullRef, config: Config, team: str, repository: Repository, base: str) -> Iterator[Target]:
    from reviewdesk.adapters.git.revisions import Comparison, Revisions
    from reviewdesk.cli.wiring.github import load_pull

    root = repository.root if base in repository.remotes.values() else None
    for target in load_pull(ref, config, team):
        checked_out = False
        if root and target.complete and target.pull:
            checked_out = Revisions(repository).holds(
                Comparison(target.label, target.pull.base, target.pull.head)
            )
        yield target._replace(root=root, checked_out=checked_out)


def _local(spec: str | None, staged: bool, cwd: str, repository: Repository, team: str) -> Iterator[Target]:
    if spec is None:
        return _from_git(None, staged, repository, team)
    if spec == "-":
        from reviewdesk.adapters.patches import from_stdin

        return from_stdin(repository, team)
    from reviewdesk.adapters.git.revisions import UnknownRevision

    place = os.path.join(cwd, os.path.expanduser(spec))
    # A revision wins, or a file called "HEAD" could stand in for the change that it came with.
    if repository.common and not spec.startswith(("-", "/", "./", "../", "~")):
        try:
            return _from_git(spec, staged, repository, team)
        except UnknownRevision:
            if not os.path.lexists(place) and "://" not in spec:
                raise
    if not os.path.lexists(place) or os.path.isdir(place):
        raise BadInput(_why_not(spec, place, repository))
    from reviewdesk.adapters.patches import from_file

    return from_file(os.path.expanduser(spec), cwd, repository, team)


def _from_git(spec: str | None, staged: bool, repository: Repository, team: str) -> Iterator[Target]:
    from reviewdesk.adapters.git.revisions import Revisions
    from reviewdesk.adapters.git.targets import compared, default_target

    if repository.absence:
        raise BadInput(repository.absence)
    if staged and not repository.root:
        raise BadInput("There is no working tree here, so nothing is staged. Name a commit or a range.")
    revisions = Revisions(repository)
    if spec is None and not staged:
        return default_target(repository, revisions, team)
    comparison = revisions.uncommitted(staged=True) if spec is None else revisions.named(spec)
    return compared(repository, revisions, comparison, team)


def _why_not(spec: str, place: str, repository: Repository) -> str:
    if "://" in spec:
        return "That link is not a pull request's. Use one like https://github.com/OWNER/REPO/pull/12."
    if os.path.isdir(place):
        return f"'{spec}' is a folder. Run 'reviewdesk' in it to review its changes, or name one file."
    if spec.startswith("-"):
        return f"There is no file '{spec}', and no revision starts with '-'. See 'reviewdesk --help'."
    return f"There is no file '{spec}'. {repository.absence or 'Check its spelling.'}"
