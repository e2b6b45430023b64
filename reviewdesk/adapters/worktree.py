"""Applying a suggestion to a file on disk, and taking it back."""

import codecs
import contextlib
import os
import stat
import tempfile
from typing import NamedTuple

from reviewdesk.adapters.disk import inside, read_inside
from reviewdesk.core.comment import Comment
from reviewdesk.core.diff import Diff
from reviewdesk.core.errors import DeskError, Unavailable
from reviewdesk.core.fix import Applied, Spot, find
from reviewdesk.core.patches.whole import ended_lines
from reviewdesk.core.pieces import each_line
from reviewdesk.core.secrets import has_mask, mask

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class _File(NamedTuple):
    """A file's lines with their ends, from which its very bytes can be made again."""

    mark: bytes
    encoding: str
    lines: list[str]

    @classmethod
    def of(cls, data: bytes) -> "_File":
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        encoding = _MARKS.get(mark, "utf-8")
        return cls(mark, encoding, ended_lines(data[len(mark) :].decode(encoding, "surrogateescape")))

    def content(self) -> bytes:
        return self.mark + "".join(self.lines).encode(self.encoding, "surrogateescape")

    def as_reviewed(self) -> list[str]:
        """As a diff shows them: masked, without line ends, and with U+FFFD for what is not UTF-8."""
        text = "".join(self.lines).encode(errors="surrogateescape").decode(errors="replace")
        return _bare(mask(text))[: len(self.lines)]

    def is_unicode(self) -> bool:
        text = "".join(self.lines)
        return text.encode(errors="ignore").decode() == text


class WorkingTree:
    def __init__(self, root: str, diff: Diff | None = None) -> None:
        """With the reviewed diff, lines are also found after they have moved."""
        self._root = os.path.realpath(root)
        self._diff = diff or Diff()

    def locate(self, path: str) -> str:
        place = inside(self._root, path)
        if place is None:
            raise DeskError(
                f"{path} is a symbolic link or lies outside the working tree, so it is left alone."
            )
        if not os.path.isfile(place):
            raise DeskError(f"{path} is not in the working tree. Check out the reviewed code first.")
        return place

    def apply(self, comment: Comment) -> Applied:
        if comment.suggestion is None:
            raise DeskError("This comment suggests no fix.")
        if comment.line is None or comment.side != "new" or comment.outdated:
            raise DeskError("This fix is not on lines of the new code. Make the change by hand.")
        if has_mask(comment.suggestion):
            raise DeskError(
                "This fix holds a masked secret, which would overwrite the real one. Edit by hand."
            )
        file = self._read(comment.path)
        if "\ufffd" in comment.suggestion or not (comment.suggestion.isascii() or file.is_unicode()):
            raise DeskError(
                f"This fix has letters that would damage the encoding of {comment.path}. Edit by hand."
            )
        spot = self._spot(comment, comment.line)
        start = find(spot, file.as_reviewed())
        if start is None:
            raise DeskError(f"{comment.where} has changed since it was reviewed. Reload, or edit by hand.")
        stop = start + len(spot.lines)
        replaced = "".join(file.lines[start:stop])
        written = _ended_like(_bare(comment.replacement or ""), replaced, around=file.lines[0])
        file.lines[start:stop] = written
        self._write(comment.path, file)
        return Applied(comment.path, Spot.within(file.as_reviewed(), start, start + len(written)), replaced)

    def standing(self, comment: Comment) -> Applied | None:
        """The comment's fix, if the file has it already."""
        wanted = _bare(comment.replacement or "")
        if not wanted or comment.line is None or comment.side != "new" or has_mask(comment.code):
            return None
        file, spot = self._read(comment.path), self._spot(comment, comment.line)
        lines = file.as_reviewed()
        start = find(spot._replace(lines=wanted), lines)
        if (kept := find(spot, lines)) is not None:  # Then only a fix that adds lines around them can be in.
            around = range(max(kept + len(spot.lines) - len(wanted), 0), kept + 1)
            start = next((at for at in around if lines[at : at + len(wanted)] == wanted), None)
        if start is None or wanted == spot.lines:
            return None
        stop = start + len(wanted)
        replaced = _ended_like(list(spot.lines), "".join(file.lines[start:stop]), around=file.lines[0])
        return Applied(comment.path, Spot.within(lines, start, stop), "".join(replaced))

    def revert(self, applied: Applied) -> None:
        file = self._read(applied.path)
        start = find(applied.spot, file.as_reviewed())
        if start is None:
            raise DeskError(f"{applied.path}:{applied.line} has changed since the fix. Undo it by hand.")
        file.lines[start : start + len(applied.spot.lines)] = ended_lines(applied.replaced)
        self._write(applied.path, file)

    def _spot(self, comment: Comment, line: int) -> Spot:
        code = comment.code.removeprefix("\ufeff").split("\n")
        for hunk in (hunk for file in self._diff.at(comment.path)[-1:] for hunk in file.hunks):
            if 0 <= (offset := line - hunk.new_start) < hunk.new_count:
                shown = _bare(mask("".join(f"{row.text}\n" for row in each_line([hunk]) if row.new)))
                return Spot.within(shown, offset, offset + len(code))._replace(start=line - 1, lines=code)
        return Spot(line - 1, code)

    def _read(self, path: str) -> _File:
        self.locate(path)
        data = read_inside(self._root, path)
        with contextlib.suppress(UnicodeError):
            if data is not None:
                return _File.of(data)
        raise DeskError(f"{path} is unreadable or too large to change from here. Edit it by hand.")

    def _write(self, path: str, file: _File) -> None:
        """Whole or not at all. Replacing the file also leaves any other hard link to it untouched."""
        place = self.locate(path)
        try:
            status = os.stat(place)
            if not status.st_mode & stat.S_IWUSR:
                raise DeskError(f"{path} is read-only. Make it writable first.")
            with tempfile.TemporaryDirectory(dir=os.path.dirname(place), prefix=".reviewdesk-") as folder:
                with open(part := os.path.join(folder, "part"), "wb") as new:
                    new.write(file.content())
                    new.flush()
                    with contextlib.suppress(PermissionError):
                        os.chown(part, status.st_uid, status.st_gid)
                    os.chmod(part, stat.S_IMODE(status.st_mode))
                    os.fsync(new.fileno())
                os.replace(part, place)
        except OSError as error:
            raise Unavailable(f"Cannot write {path}: {error.strerror}. The file is as it was.") from error


def _bare(text: str) -> list[str]:
    return [line.removesuffix("\n").removesuffix("\r") for line in ended_lines(text)]


def _ended_like(lines: list[str], replaced: str, around: str) -> list[str]:
    end = "\r\n" if "\r\n" in (replaced if "\n" in replaced else around) else "\n"
    ended = [line + end for line in lines]
    return ended if replaced.endswith("\n") else ended[:-1] + lines[-1:]
