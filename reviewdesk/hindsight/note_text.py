"""Records in words, for recall and for prompts. The words name nobody."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from reviewdesk.comments.records import Decision, Experience
from reviewdesk.comments.wording import cut_to, without_addresses
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.pieces import pieces
from reviewdesk.diff.skips import never_sent, skip_reason
from reviewdesk.diff.target import Target
from reviewdesk.secrets import mask
from reviewdesk.secrets.diff import MaskedFile, masked
from reviewdesk.text import one_line

_REJECTED = {"wrong": "Rejected as wrong there", "once": "Rejected just that once"}


def note_text(record: Decision | Experience) -> str:
    comment = record.comment
    kind = f"{comment.category} comment" if comment.category else "comment"
    place = f" in {brief(comment.path, 100)}" if comment.path else ""
    about = f'{kind}{place}: "{brief(comment.message, 220)}"'
    if isinstance(record, Experience):
        verdict = "Fixed"
    else:
        verdict = "Accepted" if record.verdict == "accept" else _REJECTED.get(record.why or "", "Rejected")
    return f"{verdict}, {about}{_details(record)}"


def fix_text(record: Experience) -> str:
    """What recall compares with a new problem. Any framing would make all fixes look alike."""
    return brief(record.comment.message, 400) + _details(record)


def bears_on_others(record: Decision | Experience) -> bool:
    """Whether a prompt may learn from it. What the model never writes, the gate cannot show."""
    if isinstance(record, Experience) or record.verdict == "accept":
        return True
    if record.why == "kind":  # Its rule is in the prompt already, under the words that exempt vital problems.
        return True
    return record.why != "once" and not record.comment.as_comment().is_vital


def topic(target: Target) -> str:
    """What a change is about: its title, its files and the words that it adds most often."""
    files = (file for file in target.diff.files if not (never_sent(file) or skip_reason(file, target.policy)))
    sample = list(islice(files, 12))
    changed = "\n".join(line for file in sample for line in _opening(file, masked(target).skim(file)))
    # Only hunks of code are searched here, so a quoted word may repeat a secret that stands far above.
    changed = re.sub(r"""(["'`])[^\s"'`]++\1(?!:)""", " ", changed)
    words = Counter(re.findall(r"\b[A-Za-z_]{4,30}\b", without_addresses(changed))).most_common(30)
    title = target.title and masked(target).prose(target.title)
    parts = [title, *(file.path for file in sample), *(word for word, _ in words)]
    return " ".join(brief(part, 200) for part in parts if part)


def brief(text: str, length: int) -> str:
    # Masking comes first: a secret that has been cut in two is no longer recognised.
    return cut_to(one_line(without_addresses(mask(text)[: length * 4])), length)


def _opening(file: FileDiff, text: MaskedFile) -> Iterator[str]:
    """The changed lines at the start of its first hunks."""
    for hunk in islice(file.hunks, 5):
        for piece in islice(pieces(hunk), 1):
            yield from (text.line(line)[:400] for line in piece.lines()[:100] if line.sign != " ")


def _details(record: Decision | Experience) -> str:
    if isinstance(record, Experience):
        details = {"Cause": record.comment.cause, "Fix": record.fix, "Lesson": record.lesson}
    else:
        details = {"Reason": record.reason}
    return "".join(f" {label}: {brief(text, 160)}" for label, text in details.items() if text)
