"""An unfinished replay's folder: the scores so far, and a home for each arm and run."""

import contextlib
import hashlib
import os
import shutil
import uuid

import msgspec

from reviewdesk.errors import Unavailable
from reviewdesk.replay.scores import Score
from reviewdesk.store.files import cannot_write, make_private_folder, replace_file
from reviewdesk.store.locks import open_locked

FORMAT_VERSION = 1


class SavedScores(msgspec.Struct):
    version: int = FORMAT_VERSION
    name: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex[:12])  # Keeps its banks its own.
    trials: dict[str, list[Score]] = {}


class ReplayFolder:
    def __init__(self, home: str, plan: str) -> None:
        """The same plan finds the same folder, and so resumes."""
        key = hashlib.sha256(f"{FORMAT_VERSION} {plan}".encode(errors="replace")).hexdigest()[:16]
        self.path = os.path.join(home, "replays", key)
        self._file = os.path.join(self.path, "scores.json")
        try:
            make_private_folder(self.path)
            self._lock = open_locked(self.path, wait=False)
        except BlockingIOError as error:
            raise Unavailable("The same replay is running already. Wait for it, or stop it.") from error
        except OSError as error:
            raise cannot_write(self.path, error) from error
        try:
            with open(self._file, "rb") as file:
                self.scores = msgspec.json.decode(file.read(), type=SavedScores)
        except (OSError, msgspec.DecodeError):
            self.start_over()

    def start_over(self) -> None:
        self.scores = SavedScores()
        self.save()

    def home(self, trial: str) -> str:
        return os.path.join(self.path, self.scores.name, trial)

    def save(self) -> None:
        replace_file(self._file, msgspec.json.encode(self.scores))

    def close(self) -> None:
        os.close(self._lock)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        with contextlib.suppress(OSError):  # Other replays may be waiting in it.
            os.rmdir(os.path.dirname(self.path))
