"""Times as forges write them, each in its own zone."""

from datetime import UTC, datetime


def time_of(written: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(written)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
