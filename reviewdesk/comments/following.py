"""Following a comment from the version of a file that it was made on to the one that is reviewed now."""

from collections.abc import Sequence
from functools import cache, lru_cache
from heapq import nsmallest

from reviewdesk.comments.comment import PARTIAL, Comment, Lifecycle
from reviewdesk.comments.file_lines import FileLines, line_key
from reviewdesk.comments.pinning import Pinner, may_stand
from reviewdesk.diff.hunks import Side
from reviewdesk.diff.line_map import LineMap
from reviewdesk.diff.symbols import opens_definition
from reviewdesk.text import without_spacing

_MAPS_KEPT = 4
_NEAR = 3  # Lines on either side of a comment.


class Follower:
    """Quickest when given one file's comments together."""

    def __init__(self, pinner: Pinner) -> None:
        self._pinner, self._target = pinner, pinner.target
        self._line_map = lru_cache(_MAPS_KEPT)(self._map_from)
        self._on_disk = lru_cache(1)(self._read_disk)
        self._path_now = lru_cache(1)(self._find_path)

    def follow(self, comment: Comment) -> Comment | None:
        """The comment on its own lines, or else marked as changed. None if this target does not show it."""
        # What a check says is about all the code that it ran on.
        is_stale = bool(comment.report.diff_digest) and comment.report.diff_digest != self._pinner.digest
        kept = Lifecycle.WITHDRAWN if comment.lifecycle is Lifecycle.WITHDRAWN else Lifecycle.ACTIVE
        lifecycle = Lifecycle.CHANGED if is_stale else kept
        path = self._path_now(comment.path, comment.anchor.version, comment.side)
        if path != comment.path:
            comment = comment._replace(
                anchor=comment.anchor._replace(
                    path=path, former_path=comment.anchor.former_path or comment.path
                )
            )
        if comment.line is None and not (comment.code or comment.anchor.version):
            shown = not comment.traits.is_model or self._pinner.concerns(path)
            return comment._replace(lifecycle=lifecycle) if shown else None
        if not (self._pinner.concerns(path) or comment.report.diff_digest):
            return None
        listing = self._pinner.listing(path, comment.side)
        index, replacement = self._index(comment, listing)
        if index is None:
            line = None if replacement is None else listing.number(replacement)
            changed = comment._replace(
                lifecycle=Lifecycle.CHANGED, anchor=comment.anchor._replace(line=line, end_line=None)
            )
            return None if self._is_only_on_disk(comment) else changed
        # A model's comment on a line that has since been committed is no comment on its context.
        source = (
            ""
            if comment.traits.is_model and (comment.anchor.on_change or not comment.anchor.version)
            else comment.source
        )
        if not may_stand(listing, index, source):
            return None
        return self._moved(comment, listing, index)._replace(lifecycle=lifecycle)

    def with_body(self, comment: Comment) -> Comment:
        """As if its source had raised it again on the code as it is."""
        if comment.changed or comment.line is None:
            return comment
        symbols = self._pinner.listing(comment.path, comment.side).symbols
        return comment._replace(
            anchor=comment.anchor._replace(body=symbols.body_digest(comment.anchor.start, comment.code))
        )

    def _moved(self, comment: Comment, listing: FileLines, index: int) -> Comment:
        now = listing.version, listing.number(index), listing.code(index, _length(comment))
        if now == (comment.anchor.version, comment.line, comment.code) and _length(comment) == _span(comment):
            return comment
        moved = self._pinner.on_lines(comment, listing, index, _length(comment))
        if not listing.whole and comment.anchor.symbol is not None:  # Hunks know less than was known.
            moved = moved._replace(
                anchor=moved.anchor._replace(
                    symbol=comment.anchor.symbol,
                    copies=comment.anchor.copies,
                    neighbours=comment.anchor.neighbours,
                )
            )
        return moved._replace(
            anchor=moved.anchor._replace(
                context_changed=comment.anchor.context_changed
                or bool(_edited_around(comment, listing, index))
            ),
            report=moved.report._replace(
                suggestion=_reindented(comment.suggestion, comment.code, moved.code)
            ),
        )

    def _index(self, comment: Comment, listing: FileLines) -> tuple[int | None, int | None]:
        """Where its code starts now; or else where the lines start that replaced it."""
        length, start, index = _length(comment), comment.anchor.start, None
        if listing.version == comment.anchor.version:
            index, line_map = start, None
        elif line_map := self._line_map(comment.anchor.version, listing):
            index = line_map.follow(start, length)
        elif (index := _unmoved(comment, listing)) is None:
            above, below = _remembered(comment)
            remembered = [line_key(line) for line in (*above, *comment.code.split("\n"), *below)]
            line_map, start = LineMap(remembered, listing.keys, finds_moves=False), len(above)
            index = line_map.follow(start, length)
        if index is None:
            return None, line_map.replacement(start) if line_map else None
        if _is_another_function(comment, listing, index):
            # A diff may match the first or last lines of a function that moved with its old neighbour's.
            moves = line_map.moves(start, length) if line_map else ()
            index = next((at for at in moves if not _is_another_function(comment, listing, at)), None)
            if index is None:
                return None, None
        if listing.reach(index, length) != length or _is_another_secret(comment, listing, index):
            return None, index
        return index, None

    def _map_from(self, version: str | None, listing: FileLines) -> LineMap | None:
        keys = self._pinner.versions.keys(version)
        return None if keys is None else LineMap(keys, listing.keys)

    def _is_only_on_disk(self, comment: Comment) -> bool:
        """The index or a commit may be older than the comment's code, which nobody has edited then."""
        if self._target.checked_out or self._target.pull or comment.side == "old":
            return False
        listing = self._on_disk(comment.path)
        return listing is not None and self._index(comment, listing)[0] is not None

    def _read_disk(self, path: str) -> FileLines | None:
        text = self._target.checkout.read(path, "new")
        return FileLines.of_text(text, "new", path) if text else None

    def _find_path(self, path: str, version: str | None, side: Side) -> str:
        """The diff shows no rename of a file that the change has added or rewritten. Its lines tell."""
        if path in self._pinner.renamed and not self._pinner.concerns(path):
            return self._pinner.renamed[path]
        if not path or any(side == "old" or file.status != "deleted" for file in self._target.diff.at(path)):
            return path
        arrived = [file for file in self._target.diff.files if file.status in ("added", "renamed")]
        if not arrived or not (keys := self._pinner.versions.keys(version)):
            return path
        if any(tree.read(path, "new") is not None for tree in (self._target.tree, self._target.checkout)):
            return path
        sizes = range(len(keys) // 2, 2 * len(keys) + 1)
        alike = [file.path for file in arrived if file.status == "renamed" or file.added in sizes]
        alike = [other for other in alike if _mostly_same(keys, self._pinner.listing(other, side).keys)]
        return alike[0] if len(alike) == 1 else path


def _unmoved(comment: Comment, listing: FileLines) -> int | None:
    """Without its version: the one copy of its code that has all that is remembered around it."""

    def fits(index: int) -> bool:
        is_same_symbol = comment.anchor.symbol in (None, listing.symbol(index)) or not listing.whole
        return is_same_symbol and not _edited_around(comment, listing, index)

    # A whole file must have those lines too, and is searched by them: the code may have thousands of copies.
    above, below = _remembered(comment) if listing.whole else ([], [])
    above, below = above[-_NEAR:], below[:_NEAR]
    starts = [at + len(above) for at in listing.occurrences("\n".join([*above, comment.code, *below]))]
    if (old := listing.index_of(comment.line)) is not None and old in starts and fits(old):
        return old
    fitting = list(filter(fits, starts))
    if len(fitting) > 1:
        fitting = [index for index in fitting if listing.neighbours(index) == comment.anchor.neighbours]
    return fitting[0] if len(fitting) == 1 else None


def _remembered(comment: Comment) -> tuple[list[str], list[str]]:
    above, below = (text.split("\n") if text else [] for text in (comment.anchor.above, comment.anchor.below))
    return above, below


def _is_another_secret(comment: Comment, listing: FileLines, index: int) -> bool:
    """Masked, two secrets read the same. The analyzer's bits are of the secret, and it tells for itself."""
    now = listing.secret(index, _length(comment))
    return (
        not comment.traits.finds_secrets
        and bool(now and comment.anchor.secret)
        and now != comment.anchor.secret
    )


def _is_another_function(comment: Comment, listing: FileLines, index: int) -> bool:
    """A function that was only renamed, or whose line was wrapped in a closure, is no other."""
    then = comment.anchor.symbol
    if not then or not listing.whole or then.startswith(PARTIAL) or listing.version == comment.anchor.version:
        return False
    now = listing.symbol(index)
    shorter, longer = sorted((f"{then}.", f"{now}."), key=len)
    if longer.startswith(shorter):
        return False
    if then in listing.symbols.names or len(_edited_around(comment, listing, index)) > 1:
        return True
    # Functions that follow one pattern share lines, so for such a line only the header may differ.
    is_common = len(listing.occurrences(comment.code)) > 1 or comment.history.former_id is not None
    return is_common and not all(map(opens_definition, _edited_around(comment, listing, index, None)))


def _edited_around(comment: Comment, listing: FileLines, index: int, reach: int | None = _NEAR) -> list[str]:
    """The new lines among the nearest on either side, as far as both versions have them."""

    def differing(then: str, now: str, step: int) -> list[str]:
        pairs = zip(then.split("\n")[::step][:reach], now.split("\n")[::step], strict=False)
        return [
            other.strip()
            for one, other in pairs
            if then and now and without_spacing(one) != without_spacing(other)
        ]

    above, below = listing.surroundings(index, _length(comment))
    return differing(comment.anchor.above, above, -1) + differing(comment.anchor.below, below, 1)


def _reindented(suggestion: str | None, then: str, now: str) -> str | None:
    old, new = (code[: len(code) - len(code.lstrip(" \t"))] for code in (then, now))
    if not suggestion or old == new or (old and not suggestion[0].isspace()):
        return suggestion
    lines = suggestion.split("\n")
    if not all(line.startswith(old) for line in lines if line.strip()):
        return None
    return "\n".join(new + line.removeprefix(old) if line.strip() else line for line in lines)


def _mostly_same(one: Sequence[int], other: Sequence[int]) -> bool:
    ours, theirs = set(one) - {0}, set(other) - {0}
    return 2 * len(ours & theirs) > max(len(ours), len(theirs))


def _span(comment: Comment) -> int:
    """A changed comment stands on one line, however long its code is."""
    return (comment.last_line or 0) - (comment.line or 0) + 1


def _length(comment: Comment) -> int:
    return comment.code.count("\n") + 1


_LINES_KEPT = 20
_TELLING_KEY = 8 << 32  # A line's key starts with its length. A line such as "}" is in every change.


class OwnChanges:
    def __init__(self, pinner: Pinner) -> None:
        self._pinner, self._follower = pinner, Follower(pinner)
        self._changed_lines = cache(self._find_changed_lines)

    def marked(self, comment: Comment) -> Comment:
        """With the changed lines nearest to it. One on the whole review takes the first file's."""
        path = comment.path or next((file.path for file in self._pinner.target.diff.files if file.hunks), "")
        lines = self._changed_lines(path)
        keys = [key for key in lines if abs(key) >= _TELLING_KEY] or lines
        nearest = nsmallest(_LINES_KEPT, keys, key=lambda key: abs(lines[key] - (comment.line or 0)))
        return comment._replace(anchor=comment.anchor._replace(change_lines=tuple(nearest), change_path=path))

    def shown(self, written: Comment, *, at_home: bool) -> Comment | None:
        """`at_home` says whether it was written in this review."""
        if not (at_home or written.anchor.change_lines) or not (comment := self._follower.follow(written)):
            return None
        if not self._pinner.concerns(comment.path):
            return None
        if comment.anchor.on_change and not comment.changed:
            listing = self._pinner.listing(comment.path, comment.side)
            lines = range(comment.anchor.start, comment.anchor.start + comment.code.count("\n") + 1)
            is_same = at_home or comment.anchor.symbol == written.anchor.symbol or self._continues(comment)
            return comment if is_same and any(map(listing.is_changed, lines)) else None
        return comment if at_home or self._continues(comment) else None

    def _continues(self, comment: Comment) -> bool:
        """Whether this target makes at least half of the change that the comment was written on."""
        lines = self._changed_lines(comment.path or comment.anchor.change_path)
        return 2 * sum(key in lines for key in comment.anchor.change_lines) >= len(
            comment.anchor.change_lines
        )

    def _find_changed_lines(self, path: str) -> dict[int, int]:
        """Each one's number by its key, which is negative for a removed line."""
        sides: dict[Side, int] = {"new": 1, "old": -1}
        listings = (self._pinner.listing(path, side) for side in sides if self._pinner.target.diff.at(path))
        return {
            sides[listing.side] * key: listing.number(index)
            for listing in listings
            for index, key in enumerate(listing.keys)
            if key and listing.is_changed(index)
        }
