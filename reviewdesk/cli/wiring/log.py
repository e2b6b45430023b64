"""Opens a team's log."""

from reviewdesk.adapters.files import team_folder
from reviewdesk.adapters.log.store import JournalLog
from reviewdesk.config import Config


def open_log(config: Config, team: str) -> JournalLog:
    """It touches no disk until it is used, and several threads may use it."""
    return JournalLog(team_folder(config.home, team))
