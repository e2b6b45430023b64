"""The adapters behind one run of the program. Each is imported when it is first wanted."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from reviewdesk.comments.traits import MODEL
from reviewdesk.diff.target import ALL
from reviewdesk.errors import DeskError
from reviewdesk.git.repository import LocalRepository
from reviewdesk.review.targets import load_target
from reviewdesk.review.teams import offer_for

if TYPE_CHECKING:
    import argparse
    from collections.abc import Iterator, Sequence

    from reviewdesk.config import Config
    from reviewdesk.diff.target import Target
    from reviewdesk.events import Confirm
    from reviewdesk.forge.interface import Forge
    from reviewdesk.hindsight.memory import Memory
    from reviewdesk.llm.assistant import Assistant
    from reviewdesk.review.consent import Consent
    from reviewdesk.review.session import Review
    from reviewdesk.review.working_tree import WorkingTree
    from reviewdesk.sources.source import Source
    from reviewdesk.store.cache import Cache
    from reviewdesk.store.drafts import Drafts
    from reviewdesk.store.log.log import Log
    from reviewdesk.store.reviews import ReviewStore


class AppOptions(NamedTuple):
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
    def of(cls, args: argparse.Namespace) -> AppOptions:
        return cls(**{name: value for name, value in vars(args).items() if name in cls._fields})


class App:
    def __init__(self, config: Config, options: AppOptions) -> None:
        self.config = config
        self.options = options
        self._findings_for: str | None = None
        self._teams: dict[str, tuple[Log, Memory, Consent]] = {}

    @cached_property
    def cache(self) -> Cache:
        from reviewdesk.store.cache import Cache

        return Cache(self.config.home)

    @cached_property
    def findings(self) -> Source | None:
        """Read once, and early: a bad file is refused before any work, and a pipe cannot be read twice."""
        if not self.options.findings:
            return None
        from reviewdesk.sources.registry import findings_source

        return findings_source(self.options.findings)

    def load(self, spec: str | None, staged: bool = False) -> Iterator[Target]:
        """Block, yielding the target again each time that more of it has come."""
        if spec is None and not staged and self.options.fail_on:
            spec = ALL  # A stray file must not stand in for the branch that a hook is to guard.
        return load_target(spec, self.config, staged=staged, team=self.options.team, cwd=self.options.cwd)

    def load_whole(self, spec: str | None, staged: bool = False) -> Target:
        *_, target = self.load(spec, staged)
        return target

    def store(self, target: Target) -> ReviewStore:
        from reviewdesk.store.reviews import ReviewStore

        return ReviewStore(self.config.home, self.cache, target)

    def drafts(self, target: Target) -> Drafts:
        from reviewdesk.store.drafts import Drafts

        return Drafts(self.config.home, target, self.store(target))

    def review(self, target: Target, confirm: Confirm) -> Review:
        from reviewdesk.review.session import Review, ReviewOptions
        from reviewdesk.sources.registry import analyzer_sources

        options, analyzers = self.options, analyzer_sources()
        muted = {source.name for source in analyzers if options.no_analyzers}
        if options.no_model:
            muted.add(MODEL)
        sources = self._model_sources()
        if not options.dry_run:
            sources += [*analyzers, *self._other_sources(target)]
        log, memory, consent = self._team(target.team, confirm)
        consent.forget_refusals()
        repository = LocalRepository(options.cwd)
        return Review(
            target.with_warning(offer_for(target.team, self.config, options.team, repository)),
            [source for source in sources if source.name not in muted],
            log=log,
            memory=memory,
            store=self.store(target),
            person=repository.person,
            may_send=consent.may_send,
            confirm=confirm,
            options=ReviewOptions(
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
        from reviewdesk.llm.assistant import open_assistant

        return None if self.options.no_model else open_assistant(self.config)

    def forge(self, host: str) -> Forge:
        from reviewdesk.forge.registry import open_forge

        return open_forge(self.config, host)

    def working_tree(self, target: Target) -> WorkingTree:
        from reviewdesk.review.working_tree import WorkingTree

        if target.root is None:
            raise DeskError("There is no working tree here. Open this review from a clone of its repository.")
        return WorkingTree(target.root, target.diff, target.tree)

    def scrub(self, text: str) -> None:
        """Drop whatever the cache holds of a text that was erased from the log."""
        self.cache.drop_containing(text)

    def edit(self, path: str, line: int | None = None) -> None:
        """Block while the user's editor has the terminal."""
        from reviewdesk.desktop.editor import edit_file

        edit_file(path, line)

    def edit_text(self, text: str) -> str:
        from reviewdesk.desktop.editor import edit_text

        return edit_text(text)

    def copy(self, text: str) -> None:
        """Reach the clipboard in the ways that a terminal's own escape sequence cannot."""
        from reviewdesk.desktop.clipboard import copy

        copy(text)

    def _team(self, team: str, confirm: Confirm) -> tuple[Log, Memory, Consent]:
        """One log and one memory for each team, however often the target changes."""
        from reviewdesk.hindsight.memory import open_memory
        from reviewdesk.review.consent import Consent
        from reviewdesk.store.log.log import open_log
        from reviewdesk.store.teams import AllowedHosts

        if team not in self._teams:
            consent = Consent(team, AllowedHosts(self.config.home, team), self.options.allow_host, confirm)
            log = open_log(self.config, team)
            may_send = refuse if self.options.dry_run else consent.may_send
            self._teams[team] = log, open_memory(self.config, team, log, may_send), consent
        return self._teams[team]

    def _model_sources(self) -> list[Source]:
        if self.options.no_model:
            return []
        from reviewdesk.sources.registry import model_source

        source = model_source(self.config, self.cache, fresh=self.options.fresh, dry_run=self.options.dry_run)
        return [source] if source else []

    def _other_sources(self, target: Target) -> Iterator[Source]:
        # Findings are about the target that they were named with, not one that the desk moves on to.
        self._findings_for = self._findings_for or target.review
        if self.findings and self._findings_for == target.review:
            yield self.findings
        if self.options.check:
            from reviewdesk.sources.registry import check_source

            yield check_source(
                self.options.check, self.config, self.assistant(), self.cache, self.options.cwd
            )
        if target.pull:
            from reviewdesk.forge.registry import threads_source

            yield threads_source()


async def refuse(question: str) -> bool:
    """The answer to every question when there is no screen to ask on."""
    return False
