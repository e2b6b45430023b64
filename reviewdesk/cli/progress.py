"""One line of progress for someone who watches a command. Pipes and logs get none."""

import os
import time
from typing import Self, TextIO

from reviewdesk.core.events import Event, Progress
from reviewdesk.core.text import one_line


class ProgressLine:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._shown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._write("")

    def show(self, event: Event) -> None:
        if isinstance(event, Progress) and self._stream.isatty():
            count = f" {event.done}/{event.total}" if event.total else ""
            wait = f" ({max(0, event.until - time.monotonic()):.0f} s)" if event.until else ""
            width = os.get_terminal_size(self._stream.fileno()).columns or 80
            self._write(one_line(f"{event.source}{count}: {event.text}{wait}")[: width - 1])
            self._shown = True

    def _write(self, text: str) -> None:
        self._stream.write(f"\r{text}\x1b[K")
        self._stream.flush()
