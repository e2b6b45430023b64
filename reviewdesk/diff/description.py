"""What a change says about itself."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from reviewdesk.text import counted


class Story(NamedTuple):
    title: str = ""
    description: str = ""
    author: str | None = None


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str
    message: str


def story_of(commits: Sequence[Commit], named: Commit | None = None) -> Story:
    """From a change's commits, oldest first. A commit that the user named gives the title."""
    # Whoever pressed the merge button did not write the change.
    written = [commit for commit in commits if len(commit.parents) < 2] or commits
    if not written:
        return Story()
    lead = named or written[0]
    title, _, body = lead.message.strip().partition("\n")
    others = [commit.message.strip() for commit in written if commit.id != lead.id]
    if others and not named:
        title += f" (and {counted(len(others), 'more commit')})"
    author = Counter(commit.author for commit in written).most_common(1)[0][0]
    return Story(title, "\n\n".join([body, *others]).strip(), author or None)
