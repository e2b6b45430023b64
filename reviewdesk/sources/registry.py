"""The sources that need no key: the built-in analyzers, and other tools' findings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from reviewdesk.config import Config
from reviewdesk.errors import BadInput
from reviewdesk.llm.interface import Assistant
from reviewdesk.llm.providers import _server
from reviewdesk.secrets import without_secrets
from reviewdesk.sources.checks.explain import Explainer
from reviewdesk.sources.checks.shell import Shell
from reviewdesk.sources.checks.source import Checks
from reviewdesk.sources.source import Source
from reviewdesk.store.cache import Cache

if TYPE_CHECKING:
    pass


def analyzer_sources() -> list[Source]:
    from reviewdesk.sources.analyzers.source import ANALYZERS

    return [*ANALYZERS]


def findings_source(paths: Sequence[str]) -> Source:
    """Read the files at once, so that a bad one stops the review before anything is spent."""
    from reviewdesk.sources.findings.source import FindingsFiles

    return FindingsFiles(paths)


def check_source(
    commands: Sequence[str], config: Config, assistant: Assistant | None, cache: Cache, cwd: str = "."
) -> Source:
    if not all(command.strip() for command in commands):
        raise BadInput("--check needs a command, such as --check 'pytest -x'.")
    explainer = Explainer(assistant, cache) if assistant else None
    return Checks(commands, Shell(cwd, config.check.timeout), without_secrets, explainer)


def model_source(
    config: Config, cache: Cache, *, fresh: bool = False, dry_run: bool = False
) -> Source | None:
    if not (server := _server(config)):
        return None
    from reviewdesk.sources.model.source import ModelSource

    return ModelSource(server, cache, fresh=fresh, dry_run=dry_run)
