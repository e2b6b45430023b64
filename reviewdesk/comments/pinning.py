"""Putting a finding on its code."""

import re
import zlib
from functools import cached_property, lru_cache

from reviewdesk.comments.comment import PARTIAL, Anchor, Comment, Finding, Report
from reviewdesk.comments.file_lines import FileLines, FileVersions, QuoteMatch
from reviewdesk.comments.ids import anchored_id, finding_key_of, text_id
from reviewdesk.comments.quotes import best_match, readings
from reviewdesk.comments.suggestions import usable_suggestion
from reviewdesk.comments.traits import traits_of
from reviewdesk.diff.hunks import Side
from reviewdesk.diff.target import Target
from reviewdesk.secrets.diff import masked
from reviewdesk.text import short_hash, without_spacing

_LISTINGS_KEPT = 2  # A file's two sides.


class Pinner:
    """Quickest when given one file's findings together, since it keeps only one file's lines."""

    def __init__(self, target: Target, versions: FileVersions | None = None) -> None:
        self.target = target
        self.versions = versions or FileVersions()
        self.listing = lru_cache(_LISTINGS_KEPT)(self._load)

    def pin(self, finding: Finding, source: str) -> Comment:
        quote = (finding.quote or "").strip()
        path = self._path_meant(finding.path, guess=bool(quote) and not traits_of(source).runs_code)
        if self.target.encrypted(path):  # A tool may quote its plain text.
            finding, quote = finding._replace(suggestion=None, cause=None), ""
        hidden = masked(self.target)
        about = path if self.concerns(path) or traits_of(source).reach == "anywhere" else ""
        report = Report(
            source=source,
            message=hidden.prose(finding.message, about).strip(),
            category=finding.category,
            severity=finding.severity,
            suggestion=finding.suggestion and hidden.code(path, finding.suggestion),
            author=hidden.prose(finding.author, about)
            if finding.author and traits_of(source).runs_code
            else finding.author,
            rule_code=finding.rule_code,
            cause=finding.cause and hidden.prose(finding.cause, about),
            thread=finding.thread,
            finding_key=finding_key_of(finding),
            diff_digest=self.digest if traits_of(source).runs_code else None,
        )
        comment = Comment("", report, Anchor(path))
        team = self.target.first_team or self.target.team
        if not (spot := self._spot(finding, source, path, quote and hidden.code(path, quote))):
            invented = traits_of(source).is_model and not self.concerns(path)
            comment = comment._replace(
                anchor=comment.anchor._replace(
                    unplaced=invented or (bool(quote) and not traits_of(source).runs_code)
                )
            )
            comment = comment._replace(
                id=text_id(team, comment),
                report=comment.report._replace(suggestion=usable_suggestion(comment)),
            )
            is_outside_hunks = finding.line and path and self.concerns(path) and not comment.anchor.unplaced
            return self._told_apart(comment, finding) if is_outside_hunks and comment.is_serious else comment
        listing, match = spot
        wanted = max(match.length, _length(finding))
        length = listing.reach(match.start, wanted)
        while length > 1 and not may_stand(listing, match.start + length - 1, source):
            length -= 1
        comment = self.on_lines(comment, listing, match.start, length)
        # A suggestion for more lines than can be shown would replace the wrong ones.
        comment = comment._replace(
            anchor=comment.anchor._replace(
                body=listing.symbols.body_digest(match.start, comment.code),
                secret=finding.fingerprint or listing.secret(match.start, length),
                on_change=any(map(listing.is_changed, range(match.start, match.start + length))),
            ),
            report=comment.report._replace(suggestion=comment.suggestion if length == wanted else None),
        )
        comment = comment._replace(report=comment.report._replace(suggestion=usable_suggestion(comment)))
        if comment.anchor.secret or len(listing.occurrences(comment.code)) > 1:
            return comment._replace(
                id=anchored_id(team, comment),
                history=comment.history._replace(former_id=text_id(team, comment)),
            )
        return comment._replace(id=text_id(team, comment))

    def on_lines(self, comment: Comment, listing: FileLines, index: int, length: int) -> Comment:
        line, code = listing.number(index), listing.code(index, length)
        above, below = listing.surroundings(index, length)
        return comment._replace(
            anchor=comment.anchor._replace(
                line=line,
                end_line=line + length - 1 if length > 1 else None,
                side=listing.side,
                code=code,
                above=above,
                below=below,
                occurrence=listing.occurrence(index, length),
                version=self.versions.add(listing),
                start=index,
                symbol=listing.symbol(index),
                copies=listing.copies(index, code),
                neighbours=listing.neighbours(index),
            )
        )

    def concerns(self, path: str) -> bool:
        return not path or bool(self.target.diff.at(path))

    @cached_property
    def renamed(self) -> dict[str, str]:
        return {file.old_path: file.path for file in self.target.diff.files if file.status == "renamed"}

    @cached_property
    def digest(self) -> str:
        files = "".join(f"{file.path} {file.digest()}\n" for file in self.target.diff.files)
        return f"{zlib.crc32(files.encode(errors='replace')):08x}"

    def _told_apart(self, comment: Comment, finding: Finding) -> Comment:
        """It is shown on the file, but a decision on it must not hide the same words about another line."""
        listing = self.listing(comment.path, finding.side)
        if (index := listing.index_of(finding.line)) is None:
            comment = comment._replace(
                anchor=comment.anchor._replace(symbol=PARTIAL, neighbours=short_hash(finding.line))
            )
        else:
            code = listing.code(index, 1)
            copy = listing.neighbours(index) if listing.copies(index, code) > 1 else ""
            comment = comment._replace(
                anchor=comment.anchor._replace(
                    symbol=listing.symbol(index),
                    body=listing.symbols.body_digest(index, code),
                    neighbours=short_hash(without_spacing(code), copy),
                )
            )
        own_id = short_hash(comment.id, comment.anchor.symbol, comment.anchor.neighbours)
        return comment._replace(id=own_id, history=comment.history._replace(former_id=comment.id))

    def _spot(
        self, finding: Finding, source: str, path: str, quote: str
    ) -> tuple[FileLines, QuoteMatch] | None:
        if (
            not path
            or not (quote or finding.line)
            or not (self.concerns(path) or traits_of(source).reach == "anywhere")
        ):
            return None
        listing = self.listing(path, finding.side)
        hinted = listing.index_of(finding.line)
        is_named = hinted is not None and without_spacing(quote) in (
            "",
            without_spacing(listing.code(hinted, 1)),
        )
        if hinted is not None and is_named and may_stand(listing, hinted, source):
            return listing, QuoteMatch(hinted, 1, whole=True)
        sides: tuple[Side, Side] = finding.side, "old" if finding.side == "new" else "new"
        for reading in readings(quote) if quote else ():
            for side in sides:
                if match := self._match(self.listing(path, side), reading, finding.line, source):
                    return self.listing(path, side), match
        return None

    def _match(self, listing: FileLines, quote: str, hint: int | None, source: str) -> QuoteMatch | None:
        return best_match(listing, quote, hint, lambda index: may_stand(listing, index, source))

    def _load(self, path: str, side: Side) -> FileLines:
        return FileLines.of_target(self.target, path, side)

    def _path_meant(self, path: str, guess: bool) -> str:
        diff = self.target.diff
        if not path or diff.at(path):
            return path
        if renamed := self.renamed.get(path):
            return renamed
        if not guess:
            return path
        # The quote will tell whether the guess was right.
        tail = "/" + re.sub(r"^(\./|[ab]/|/)", "", path).lower()
        alike = {file.path for file in diff.files if f"/{file.path}".lower().endswith(tail)}
        return alike.pop() if len(alike) == 1 else path


def may_stand(listing: FileLines, index: int, source: str) -> bool:
    """A check or a person may point anywhere, and a model at the functions that it was shown."""
    if listing.in_hunks(index) or traits_of(source).reach == "anywhere":
        return True
    return traits_of(source).reach == "functions" and listing.side == "new" and listing.is_near_hunks(index)


def _length(finding: Finding) -> int:
    return finding.end_line - finding.line + 1 if finding.line and finding.end_line else 1
