"""One line of progress for someone who watches a command. Pipes and logs hear only of long waits."""

import os
import time
from typing import Self, TextIO

from reviewdesk.events import Event, Progress
from reviewdesk.text import one_line

_LONG_WAIT = 5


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
        if not isinstance(event, Progress):
            return
        count = f" {event.done}/{event.total}" if event.total else ""
        wait = max(0, event.until - time.monotonic()) if event.until else 0
        text = one_line(f"{event.source}{count}: {event.text}" + (f" ({wait:.0f} s)" if wait else ""))
        if self._stream.isatty():
            self._write(text[: (os.get_terminal_size(self._stream.fileno()).columns or 80) - 1])
            self._shown = True
        elif wait >= _LONG_WAIT:
            print(text, file=self._stream)

    def _write(self, text: str) -> None:
        self._stream.write(f"\r{text}\x1b[K")
        self._stream.flush()
