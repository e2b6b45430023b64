"""The adapters behind one run of the program. Each is imported when it is first wanted."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from reviewdesk.adapters.git.repository import Repository
from reviewdesk.cli.wiring.targets import load_target, offer_for
from reviewdesk.core.comment import MODEL
from reviewdesk.core.errors import DeskError
from reviewdesk.core.target import ALL

if TYPE_CHECKING:
    import argparse
    from collections.abc import Iterator, Sequence

    from reviewdesk.adapters.cache import SqliteCache
    from reviewdesk.adapters.reviews import StoredReview
    from reviewdesk.config import Config
    from reviewdesk.core.target import Target
    from reviewdesk.services.consent import Consent
    from reviewdesk.services.memory.memory import Memory
    from reviewdesk.services.ports.drafts import Drafts
    from reviewdesk.services.ports.forge import Forge
    from reviewdesk.services.ports.log import Log
    from reviewdesk.services.ports.model import Assistant
    from reviewdesk.services.ports.source import Confirm, Source
    from reviewdesk.services.ports.workbench import WorkingTree
    from reviewdesk.services.review import Review


class Options(NamedTuple):
    findings: Sequence[str] = ()
    check: Sequence[str] = ()
    no_model: bool = False
    no_analyzers: bool = False
    no_memory: bool = False
    fresh: bool = False
    dry_run: bool = False
    allow_host: Sequence[str] = ()
    team: str | None = None
    cwd: str = "."
    fail_on: str | None = None

    @classmethod
    def of(cls, args: argparse.Namespace) -> Options:
        return cls(**{name: value for name, value in vars(args).items() if name in cls._fields})


class Bench:
    def __init__(self, config: Config, options: Options) -> None:
        self.config = config
        self.options = options
        self._findings_for: str | None = None
        self._teams: dict[str, tuple[Log, Memory, Consent]] = {}

    @cached_property
    def cache(self) -> SqliteCache:
        from reviewdesk.adapters.cache import SqliteCache

        return SqliteCache(self.config.home)

    @cached_property
    def findings(self) -> Source | None:
        """Read once, and early: a bad file is refused before any work, and a pipe cannot be read twice."""
        if not self.options.findings:
            return None
        from reviewdesk.cli.wiring.analyzers import findings_source

        return findings_source(self.options.findings)

    def load(self, spec: str | None, staged: bool = False) -> Iterator[Target]:
        if spec is None and not staged and self.options.fail_on:
            spec = ALL  # A stray file must not stand in for the branch that a hook is to guard.
        return load_target(spec, self.config, staged=staged, team=self.options.team, cwd=self.options.cwd)

    def load_whole(self, spec: str | None, staged: bool = False) -> Target:
        *_, target = self.load(spec, staged)
        return target

    def store(self, target: Target) -> StoredReview:
        from reviewdesk.adapters.reviews import StoredReview

        return StoredReview(self.config.home, self.cache, target)

    def drafts(self, target: Target) -> Drafts:
        from reviewdesk.adapters.drafts import DraftFiles

        return DraftFiles(self.config.home, target, self.store(target))

    def review(self, target: Target, confirm: Confirm) -> Review:
        from reviewdesk.cli.wiring.analyzers import analyzer_sources
        from reviewdesk.services.review import Manner, Review

        options, analyzers = self.options, analyzer_sources()
        muted = {source.name for source in analyzers if options.no_analyzers}
        if options.no_model:
            muted.add(MODEL)
        sources = self._model_sources()
        if not options.dry_run:
            sources += [*analyzers, *self._other_sources(target)]
        log, memory, consent = self._team(target.team, confirm)
        consent.forget_refusals()
        repository = Repository(options.cwd)
        return Review(
            target.with_warning(offer_for(target.team, self.config, options.team, repository)),
            [source for source in sources if source.name not in muted],
            log=log,
            memory=memory,
            store=self.store(target),
            person=repository.person,
            may_send=consent.may_send,
            confirm=confirm,
            manner=Manner(
                rules=not options.no_memory,
                recall=not options.no_memory,
                fresh=options.fresh,
                dry_run=options.dry_run,
                muted=muted,
            ),
        )

    async def aclose(self) -> None:
        for _, memory, _ in self._teams.values():
            await memory.aclose()

    def assistant(self) -> Assistant | None:
        from reviewdesk.cli.wiring.model import open_assistant

        return None if self.options.no_model else open_assistant(self.config)

    def forge(self, host: str) -> Forge:
        from reviewdesk.cli.wiring.github import open_forge

        return open_forge(self.config, host)

    def working_tree(self, target: Target) -> WorkingTree:
        from reviewdesk.adapters.worktree import WorkingTree

        if target.root is None:
            raise DeskError("There is no working tree here. Open this review from a clone of its repository.")
        return WorkingTree(target.root, target.diff, target.tree)

    def scrub(self, text: str) -> None:
        self.cache.drop_containing(text)

    def edit(self, path: str, line: int | None = None) -> None:
        from reviewdesk.adapters.editor import edit_file

        edit_file(path, line)

    def edit_text(self, text: str) -> str:
        from reviewdesk.adapters.editor import edit_text

        return edit_text(text)

    def copy(self, text: str) -> None:
        from reviewdesk.adapters.clipboard import copy

        copy(text)

    def _team(self, team: str, confirm: Confirm) -> tuple[Log, Memory, Consent]:
        """One log and one memory for each team, however often the target changes."""
        from reviewdesk.adapters.hosts import StoredHosts
        from reviewdesk.cli.wiring.log import open_log
        from reviewdesk.cli.wiring.memory import open_memory
        from reviewdesk.services.consent import Consent

        if team not in self._teams:
            consent = Consent(team, StoredHosts(self.config.home, team), self.options.allow_host, confirm)
            log = open_log(self.config, team)
            may_send = refuse if self.options.dry_run else consent.may_send
            self._teams[team] = log, open_memory(self.config, team, log, may_send), consent
        return self._teams[team]

    def _model_sources(self) -> list[Source]:
        if self.options.no_model:
            return []
        from reviewdesk.cli.wiring.model import model_source

        source = model_source(self.config, self.cache, fresh=self.options.fresh, dry_run=self.options.dry_run)
        return [source] if source else []

    def _other_sources(self, target: Target) -> Iterator[Source]:
        # Findings are about the target that they were named with, not one that the desk moves on to.
        self._findings_for = self._findings_for or target.review
        if self.findings and self._findings_for == target.review:
            yield self.findings
        if self.options.check:
            from reviewdesk.cli.wiring.checks import check_source

            yield check_source(
                self.options.check, self.config, self.assistant(), self.cache, self.options.cwd
            )
        if target.pull:
            from reviewdesk.cli.wiring.github import threads_source

            yield threads_source()


async def refuse(question: str) -> bool:
    """The answer to every question when there is no screen to ask on."""
    return False
