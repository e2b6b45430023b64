"""The user's check commands as a source."""

from collections.abc import Sequence

from reviewdesk.adapters.shell import LocalShell
from reviewdesk.cli.crash import without_secrets
from reviewdesk.config import Config
from reviewdesk.core.errors import BadInput
from reviewdesk.services.lessons.checks import Checks
from reviewdesk.services.lessons.explain import Explainer
from reviewdesk.services.ports.model import Assistant
from reviewdesk.services.ports.source import Source
from reviewdesk.services.ports.store import Cache


def check_source(
    commands: Sequence[str], config: Config, assistant: Assistant | None, cache: Cache, cwd: str = "."
) -> Source:
    if not all(command.strip() for command in commands):
        raise BadInput("--check needs a command, such as --check 'pytest -x'.")
    explainer = Explainer(assistant, cache) if assistant else None
    return Checks(commands, LocalShell(cwd, config.check.timeout), without_secrets, explainer)
