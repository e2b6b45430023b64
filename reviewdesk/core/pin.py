"""Putting a finding on its code, and following that code when the diff changes."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice

from reviewdesk.core.comment import CHECK, MODEL, OWN, Comment, Finding
from reviewdesk.core.diff import Side
from reviewdesk.core.listing import Listing, Match, squeezed
from reviewdesk.core.secrets import mask
from reviewdesk.core.target import Target

# A shorter piece of a line, such as "x" or "None", could stand anywhere.
_TELLING_FRAGMENT = 8
_LISTINGS_KEPT = 2  # A file's two sides.
# Models copy the prompt's line numbers and signs, or wrap the code in backticks.
_DECORATION = r"(?m)^\s*```\w*$|^\s*`|`\s*$|^\s*(?:-?\d+\s*[:|]?\s*[-+]?|[-+])"


def identity(team: str, comment: Comment) -> str:
    """A comment's id. No line number goes into it, so it outlasts a move."""
    code = squeezed(comment.code) if comment.side == "new" else "-\n" + squeezed(comment.code)
    return _hash((team, comment.path, code, comment.occurrence, comment.source, comment.message))


def claim_of(finding: Finding) -> str | None:
    """Names a finding that is read again from the same file, whose line numbers are as old as that file."""
    said = (finding.written, finding.path, finding.line, finding.side, finding.message, finding.quote)
    return _hash(said) if finding.written else None


def _hash(parts: tuple[object, ...]) -> str:
    from hashlib import blake2s

    return blake2s("\0".join(map(str, parts)).encode(errors="replace"), digest_size=5).hexdigest()


class Pinner:
    """Quickest when given one file's findings together, since it keeps only one file's lines."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._loaded = lru_cache(_LISTINGS_KEPT)(self._load)

    def pin(self, finding: Finding, source: str) -> Comment:
        quote = mask(finding.quote or "").strip()
        path = self._path_meant(finding.path, guess=bool(quote) and source != CHECK)
        comment = Comment(
            id="",
            source=source,
            path=path,
            message=mask(finding.message).strip(),
            category=finding.category,
            severity=finding.severity,
            suggestion=finding.suggestion and mask(finding.suggestion),
            author=finding.author,
            rule_code=finding.rule_code,
            cause=finding.cause and mask(finding.cause),
            thread=finding.thread,
            claim=claim_of(finding),
            basis=self._digest if source == CHECK else None,
        )
        if spot := self._spot(finding, source, path, quote):
            listing, match = spot
            comment = _on_lines(comment, listing, match.start, max(match.length, _length(finding)))
        elif source == MODEL:
            comment = comment._replace(unplaced=bool(quote) or not self.concerns(path))
        else:
            comment = comment._replace(unplaced=bool(quote) and source != CHECK)
        return comment._replace(id=identity(self._target.first_team or self._target.team, comment))

    def follow(self, comment: Comment) -> Comment | None:
        """Return the comment where its code stands now, or None if that code is gone."""
        if comment.basis and comment.basis != self._digest:
            return None
        if comment.line is None:
            return comment if comment.source != MODEL or self.concerns(comment.path) else None
        listing = self._listing(comment.path, comment.side, comment.source)
        starts = listing.occurrences(comment.code)
        if comment.occurrence >= len(starts):
            return None
        moved = _on_lines(comment, listing, starts[comment.occurrence], comment.code.count("\n") + 1)
        return moved._replace(stirred=True) if _neighbours(moved) != _neighbours(comment) else moved

    def concerns(self, path: str) -> bool:
        return not path or bool(self._target.diff.at(path))

    def _spot(self, finding: Finding, source: str, path: str, quote: str) -> tuple[Listing, Match] | None:
        listing = self._listing(path, finding.side, source)
        hinted = listing.index_of(finding.line)
        if hinted is not None and (not quote or squeezed(quote) == squeezed(listing.code(hinted, 1))):
            return listing, Match(hinted, 1, whole=True)
        if not quote:
            return None
        other = self._listing(path, "old" if finding.side == "new" else "new", source)
        for reading in _readings(quote):
            for side in (listing, other):
                if match := _best_match(side, reading, finding.line):
                    return side, match
        return None

    def _listing(self, path: str, side: Side, source: str) -> Listing:
        # A check or a person may point at code that the diff does not show.
        return self._loaded(path, side, source in (CHECK, OWN))

    def _load(self, path: str, side: Side, whole: bool) -> Listing:
        text = self._target.tree.read(path, side) if path and whole else None
        return Listing.of_text(text, side) if text else Listing.of_diff(self._target.diff.at(path), side)

    def _path_meant(self, path: str, guess: bool) -> str:
        diff = self._target.diff
        if not path or diff.at(path):
            return path
        if renamed := self._renamed.get(path):
            return renamed
        if not guess:
            return path
        # The quote will tell whether the guess was right.
        tail = "/" + re.sub(r"^(\./|[ab]/|/)", "", path).lower()
        alike = {file.path for file in diff.files if f"/{file.path}".lower().endswith(tail)}
        return alike.pop() if len(alike) == 1 else path

    @cached_property
    def _renamed(self) -> dict[str, str]:
        return {file.old_path: file.path for file in self._target.diff.files if file.status == "renamed"}

    @cached_property
    def _digest(self) -> str:
        files = "".join(f"{file.path} {file.digest()}\n" for file in self._target.diff.files)
        return f"{zlib.crc32(files.encode(errors='replace')):08x}"


def _readings(quote: str) -> Iterator[str]:
    yield quote
    if (bare := re.sub(_DECORATION, "", quote)) != quote:
        yield bare


def _best_match(listing: Listing, quote: str, hint: int | None) -> Match | None:
    def distance(match: Match) -> int:
        return abs(listing.number(match.start) - hint) if hint else 0

    def rank(match: Match) -> tuple[bool, bool, int, bool]:
        unchanged = listing.signs(match.start, 1) == " "
        return not hint or distance(match) > 0, not match.whole, distance(match), unchanged

    telling = len(squeezed(quote)) >= _TELLING_FRAGMENT
    found = _whole_lines(listing, quote, hint) or listing.search(quote)
    matches = (match for match in found if match.whole or telling or (hint and not distance(match)))
    return min(matches, key=rank, default=None)


def _whole_lines(listing: Listing, quote: str, hint: int | None) -> list[Match]:
    """The usual case, without the search of the whole file that each of its findings would need."""
    hinted = listing.index_of(hint)
    if "\n" in quote or (hinted is not None and squeezed(quote) in squeezed(listing.code(hinted, 1))):
        return []
    starts = listing.occurrences(quote) if squeezed(quote) else ()
    if hint:
        after = bisect_left(starts, hint, key=listing.number)
        nearest = list(starts[max(after - 1, 0) : after + 1])
    else:
        changed = (start for start in starts if listing.signs(start, 1) != " ")
        nearest = [*starts[:1], *islice(changed, 1)]
    return [Match(start, 1, whole=True) for start in nearest]


def _neighbours(comment: Comment) -> str:
    """The lines that any diff shows around a change."""
    return squeezed("".join([*comment.above.split("\n")[-3:], *comment.below.split("\n")[:3]]))


def _length(finding: Finding) -> int:
    return finding.end_line - finding.line + 1 if finding.line and finding.end_line else 1


def _on_lines(comment: Comment, listing: Listing, index: int, wanted: int) -> Comment:
    length = listing.reach(index, wanted)
    line = listing.number(index)
    above, below = listing.surroundings(index, length)
    return comment._replace(
        line=line,
        end_line=line + length - 1 if length > 1 else None,
        side=listing.side,
        code=listing.code(index, length),
        above=above,
        below=below,
        occurrence=listing.occurrence(index, length),
        # Written for more lines than can be shown, it would replace the wrong ones.
        suggestion=comment.suggestion if length == wanted else None,
    )
