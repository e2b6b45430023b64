"""Locks between processes."""

import fcntl

from reviewdesk.errors import Busy
from reviewdesk.key_thread import is_key_thread


def lock(descriptor: int, mode: int = fcntl.LOCK_EX) -> None:
    """Wait for the lock, which lasts until the descriptor is closed. The key thread gets `Busy` instead."""
    try:
        fcntl.flock(descriptor, mode | (fcntl.LOCK_NB if is_key_thread() else 0))
    except BlockingIOError:
        raise Busy("Another reviewdesk process is writing this team's records. Try again.") from None
