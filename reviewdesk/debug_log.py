"""The debug log that REVIEWDESK_LOG asks for. Without it, `logging` is not even imported."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from reviewdesk.errors import BadInput

if TYPE_CHECKING:
    from collections.abc import Callable
    from logging import Logger

_FORMAT = "%(asctime)s [%(process)d] %(module)s: %(message)s"

_logger: Logger | None = None


def debug(message: str, *values: object, error: BaseException | None = None) -> None:
    """Log a line, with `%s` for each value. Never pass code, a prompt, a header or free text."""
    if _logger:
        _logger.debug(message, *values, exc_info=error, stacklevel=2)


def start_debug_log(path: str, mask: Callable[[str], str]) -> None:
    """Append to a file that only the user can read. Every line, tracebacks included, passes `mask`."""
    import logging
    import stat

    class MaskingFormatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return mask(super().format(record))

    try:
        descriptor = os.open(os.path.expanduser(path), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        if stat.S_ISREG(os.fstat(descriptor).st_mode):  # It may exist already, or be a terminal.
            os.fchmod(descriptor, 0o600)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Correct or unset REVIEWDESK_LOG.") from error
    handler = logging.StreamHandler(os.fdopen(descriptor, "a", encoding="utf-8", errors="backslashreplace"))
    handler.setFormatter(MaskingFormatter(_FORMAT))
    logging.raiseExceptions = False  # A full disk must not print over the desk.

    global _logger
    _logger = logging.getLogger("reviewdesk")
    _logger.handlers, _logger.propagate = [handler], False
    _logger.setLevel(logging.DEBUG)
