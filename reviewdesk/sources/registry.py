"""The list of sources. To add one, write its module and add a line to one of the two tables here."""

from collections.abc import Callable, Sequence

from reviewdesk.comments.traits import MODEL, SECRETS, traits_of
from reviewdesk.llm.providers import configured_provider
from reviewdesk.sources.analyzers.analyzer import Analyzer
from reviewdesk.sources.source import Source, SourceSetup

# Sources that only read the changed files, on this machine.
ANALYZERS = (
    Analyzer(SECRETS, "secrets:check"),
    Analyzer("conflicts", "markers:check_conflicts"),
    Analyzer("unicode", "markers:check_direction"),
    Analyzer("ruff", "ruff:check", ("Python",)),
    Analyzer("ast-grep", "ast_grep:check", ("JavaScript", "TypeScript", "Go", "Java", "Rust", "C", "Shell")),
)


# These import late, since most reviews use neither and each is slow to load.
def _open_model(setup: SourceSetup) -> list[Source]:
    if setup.no_model or not (provider := configured_provider(setup.config)):
        return []
    from reviewdesk.sources.model.model_source import ModelSource

    return [ModelSource(provider, setup.cache, fresh=setup.fresh, dry_run=setup.dry_run)]


def _open_checks(setup: SourceSetup) -> list[Source]:
    if not setup.check:
        return []
    from reviewdesk.sources.checks.runner import CheckSource

    return [CheckSource(setup)]


# Every source. A line gives none if the setup does not ask for it.
_OPENERS: tuple[Callable[[SourceSetup], Sequence[Source]], ...] = (
    _open_model,
    lambda setup: () if setup.no_analyzers else ANALYZERS,
    lambda setup: [setup.findings] if setup.findings else (),
    _open_checks,
)


def open_sources(setup: SourceSetup) -> list[Source]:
    """A dry run shows what would be sent to the model, and runs nothing else."""
    sources = [source for opener in _OPENERS for source in opener(setup)]
    return [source for source in sources if traits_of(source.name).is_model or not setup.dry_run]


def muted_sources(setup: SourceSetup) -> set[str]:
    """The names of the sources that the user turned off."""
    muted = {analyzer.name for analyzer in ANALYZERS if setup.no_analyzers}
    return muted | {MODEL} if setup.no_model else muted


def findings_source(paths: Sequence[str]) -> Source:
    """Read the files at once, so that a bad one stops the review before anything is spent."""
    from reviewdesk.sources.findings.files import FindingsSource

    return FindingsSource(paths)
