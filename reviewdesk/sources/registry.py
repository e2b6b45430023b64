"""The sources that need no key: the built-in analyzers, and other tools' findings."""

from __future__ import annotations

from collections.abc import Sequence

from reviewdesk.config import Config
from reviewdesk.errors import BadInput
from reviewdesk.llm.assistant import Assistant
from reviewdesk.llm.providers import configured_provider
from reviewdesk.secrets import mask_with_env
from reviewdesk.sources.checks.explain import ErrorExplainer
from reviewdesk.sources.checks.runner import CheckSource
from reviewdesk.sources.checks.shell import Shell
from reviewdesk.sources.source import Source
from reviewdesk.store.cache import Cache


def analyzer_sources() -> list[Source]:
    from reviewdesk.sources.analyzers.analyzer import ANALYZERS

    return [*ANALYZERS]


def findings_source(paths: Sequence[str]) -> Source:
    """Read the files at once, so that a bad one stops the review before anything is spent."""
    from reviewdesk.sources.findings.files import FindingsSource

    return FindingsSource(paths)


def check_source(
    commands: Sequence[str], config: Config, assistant: Assistant | None, cache: Cache, cwd: str = "."
) -> Source:
    if not all(command.strip() for command in commands):
        raise BadInput("--check needs a command, such as --check 'pytest -x'.")
    explainer = ErrorExplainer(assistant, cache) if assistant else None
    return CheckSource(commands, Shell(cwd, config.check.timeout), mask_with_env, explainer)


def model_source(
    config: Config, cache: Cache, *, fresh: bool = False, dry_run: bool = False
) -> Source | None:
    if not (server := configured_provider(config)):
        return None
    from reviewdesk.sources.model.model_source import ModelSource

    return ModelSource(server, cache, fresh=fresh, dry_run=dry_run)
