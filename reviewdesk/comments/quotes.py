"""Finding the lines that a source's quote means, also when it is only nearly right."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import islice

from reviewdesk.comments.file_lines import FileLines, QuoteMatch
from reviewdesk.text import without_spacing

# A shorter piece of a line, such as "x" or "None", could stand anywhere.
_TELLING_FRAGMENT = 8
# Models copy the prompt's line numbers and signs, or wrap the code in backticks.
_DECORATION = r"(?m)^\s*```\w*$|^\s*`|`\s*$|^\s*(?:-?\d+\s*[:|]?\s*[-+]?|[-+])"
_ANNOTATION = r"(?m)(?<=\S) +(?:#|//) .*$"
# A mask is one too: a quote may hide a secret of another file, which the listing has in full.
_ELLIPSIS = r"(?m)(?:^\s*(?:#|//))?\s*(?:/\*\s*\.\.\.\s*\*/|\[\.\.\.\]|\[MASKED\]|\.\.\.|…)"


def readings(quote: str) -> Iterator[str]:
    """As it stands, and then with less and less of what a model may have added."""
    bare = re.sub(_DECORATION, "", quote)
    unescaped = re.sub(r"""\\(["'])""", r"\1", bare)
    plain = re.sub(_ANNOTATION, "", unescaped)
    yield from dict.fromkeys((quote, bare, unescaped, plain, plain.rstrip(" ;,:{}")))


def best_match(
    listing: FileLines, quote: str, hint: int | None, allowed: Callable[[int], bool]
) -> QuoteMatch | None:
    """`hint` is the line that the source named, and `allowed` says on which indexes it may comment."""

    def distance(match: QuoteMatch) -> int:
        return abs(listing.number(match.start) - hint) if hint else 0

    def rank(match: QuoteMatch) -> tuple[object, ...]:
        at_hint, shown = bool(hint) and not distance(match), listing.in_hunks(match.start)
        unchanged = not listing.is_changed(match.start)
        return not at_hint, not match.whole, not shown, match.length, distance(match), unchanged

    telling = len(without_spacing(re.sub(_ELLIPSIS, "", quote))) >= _TELLING_FRAGMENT

    def best(found: Iterator[QuoteMatch]) -> QuoteMatch | None:
        matches = (match for match in found if match.whole or telling or (hint and not distance(match)))
        return min((match for match in matches if allowed(match.start)), key=rank, default=None)

    pieces = re.split(_ELLIPSIS, quote)
    return (
        best(_whole_lines(listing, quote, hint))
        or best(listing.search(quote))
        or (best(listing.search_pieces(pieces)) if len(pieces) > 1 else None)
    )


def _whole_lines(listing: FileLines, quote: str, hint: int | None) -> Iterator[QuoteMatch]:
    """The usual case, without the search of the whole file that each of its findings would need."""
    hinted = listing.index_of(hint)
    if "\n" in quote or not without_spacing(quote) or (hinted is not None and listing.has(hinted, quote)):
        return
    starts = listing.occurrences(quote)
    after = bisect_left(starts, hint or 0, key=listing.number)
    for order in (range(after, len(starts)), range(after - 1, -1, -1)):
        for wanted in (listing.in_hunks, listing.is_changed):
            nearest = islice((starts[at] for at in order if wanted(starts[at])), 1)
            yield from (QuoteMatch(start, 1, whole=True) for start in nearest)
