"""A review's stored parts: what a person wrote in a file of its own, and the rest in the cache."""

import fcntl
import json
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from reviewdesk.adapters.cache import SqliteCache
from reviewdesk.adapters.files import cannot_write, make_private_folder, replace_file, team_folder
from reviewdesk.core.comment import Comment
from reviewdesk.core.errors import Unavailable
from reviewdesk.core.review import Edit, Place, Reading, Writing
from reviewdesk.core.target import Target
from reviewdesk.core.team import slug

FORMAT_VERSION = 1
_DEFAULTS = [Comment._field_defaults.get(name, ...) for name in Comment._fields]


class Located(NamedTuple):
    """Where a comment was last shown."""

    team: str
    review: str
    change_author: str | None
    person: str
    comment: Comment


class StoredReview:
    def __init__(self, home: str, cache: SqliteCache, target: Target) -> None:
        self._cache = cache
        self._origin = (target.team, target.review, target.author)
        self._key = json.dumps([target.first_team or target.team, target.review])
        self._writing_path = os.path.join(
            team_folder(home, target.team), "writing", f"{slug(target.review)}.json"
        )
        self._located: dict[str, Comment] = {}

    def comments(self) -> list[Comment]:
        return [_comment(fields) for fields in self._get("comments", [])]

    def dormant(self) -> list[Comment]:
        return [_comment(fields) for fields in self._get("dormant", [])]

    def has_comments(self) -> bool:
        return self._cache.get("comments", self._key) is not None

    def save_comments(self, shown: Sequence[Comment], dormant: Sequence[Comment], person: str) -> None:
        self._put_comments("dormant", dormant)
        self._put_comments("comments", shown)
        changed = {comment.id: comment for comment in shown if self._located.get(comment.id) != comment}
        # Deciding needs nothing of the code around a comment, which is most of its size.
        bare = (_fields(comment._replace(above="", below="")) for comment in changed.values())
        self._cache.put_many(
            "located", ((each["id"], json.dumps([*self._origin, person, each])) for each in bare)
        )
        self._located |= changed

    def retired(self) -> list[Comment]:
        return [_comment(fields) for fields in self._get("retired", [])]

    def save_retired(self, comments: Sequence[Comment]) -> None:
        self._put_comments("retired", comments)

    def failed_on(self) -> dict[str, dict[str, str]]:
        return dict(self._get("failed-on", {}))

    def save_failed_on(self, files: dict[str, dict[str, str]]) -> None:
        self._put("failed-on", files)

    def prompts(self) -> list[str]:
        return list(self._get("prompts", []))

    def save_prompts(self, prompts: Sequence[str]) -> None:
        self._put("prompts", prompts)

    def reading(self) -> Reading:
        place, viewed, looked = self._get("reading", Reading())
        return Reading(place and Place(*place), viewed, tuple(looked))

    def save_reading(self, reading: Reading) -> None:
        self._put("reading", reading)

    def writing(self) -> Writing:
        try:
            with open(self._writing_path, "rb") as file:
                stored = json.load(file)
            if stored["version"] > FORMAT_VERSION:
                raise Unavailable(f"{self._writing_path} is from a newer Review Desk. Upgrade to open it.")
            edits = {key: Edit(**edit) for key, edit in stored["edits"].items()}
            own, edited = (
                tuple(map(_comment, listed)) for listed in (stored["own"], stored.get("edited", ()))
            )
            return Writing(own, edits, dict(stored["drafts"]), edited)
        except (FileNotFoundError, NotADirectoryError):
            return Writing()
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise Unavailable(
                f"Cannot read your comments in {self._writing_path} ({error}). Repair it or move it away."
            ) from error

    def change_writing(self, change: Callable[[Writing], Writing]) -> Writing:
        folder = os.path.dirname(self._writing_path)
        try:
            make_private_folder(folder)
            lock = os.open(folder, os.O_RDONLY)  # The file itself is replaced, so it cannot hold a lock.
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self.save_writing(changed := change(self.writing()))
            finally:
                os.close(lock)
        except OSError as error:
            raise cannot_write(self._writing_path, error) from error
        return changed

    def save_writing(self, writing: Writing) -> None:
        stored = {
            "version": FORMAT_VERSION,
            "own": [_fields(comment) for comment in writing.own],
            "edits": {key: edit._asdict() for key, edit in writing.edits.items()},
            "drafts": writing.drafts,
            "edited": [_fields(comment) for comment in writing.edited],
        }
        replace_file(self._writing_path, json.dumps(stored, indent=1).encode())

    def _get(self, kind: str, default: Any) -> Any:
        return _parsed(self._cache.get(kind, self._key)) or default

    def _put(self, kind: str, value: object) -> None:
        self._cache.put(kind, self._key, json.dumps(value))

    def _put_comments(self, kind: str, comments: Sequence[Comment]) -> None:
        # One at a time: all their dictionaries at once are several times the size of the text.
        self._cache.put(kind, self._key, f"[{','.join(json.dumps(_fields(each)) for each in comments)}]")


def locate(cache: SqliteCache, comment_id: str) -> Located | None:
    """Find a comment by its id alone, as `decide` must from any folder."""
    if not (stored := _parsed(cache.get("located", comment_id))):
        return None
    team, review, change_author, person, fields = stored
    return Located(team, review, change_author, person, _comment(fields))


def _parsed(text: str | None) -> Any:
    try:
        return json.loads(text or "null")
    except ValueError:  # Damage inside a value escapes SQLite's own checks.
        return None


def _fields(comment: Comment) -> dict[str, Any]:
    named = zip(Comment._fields, comment, _DEFAULTS, strict=True)
    return {name: value for name, value, default in named if value != default}


def _comment(fields: dict[str, Any]) -> Comment:
    fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    return Comment(**fields)
