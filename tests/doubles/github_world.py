"""What a forge's double holds: pull requests, with their files, reviews and threads."""

import difflib
import hashlib
import itertools
from dataclasses import dataclass, field

_ids = itertools.count(3_000_000_000)  # Past 32 bits, like GitHub's.


def sha(content):
    return hashlib.sha1(repr(content).encode()).hexdigest()


def moment(number):
    return f"2026-03-01T{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}Z"


@dataclass
class File:
    path: str
    before: str | bytes | None
    after: str | bytes | None
    old_path: str | None = None

    def __post_init__(self):
        self.binary = bytes in (type(self.before), type(self.after))
        sides = [[] if self.binary else (text or "").splitlines(True) for text in (self.before, self.after)]
        self.lines = list(difflib.unified_diff(*sides))[2:]
        self.additions, self.deletions = (sum(line[0] == sign for line in self.lines) for sign in "+-")
        self.patch = "".join(self.lines)

    @property
    def status(self):
        if self.before is None or self.after is None:
            return "added" if self.before is None else "removed"
        return "renamed" if self.old_path else "modified"

    @property
    def diff(self):
        old = self.old_path or self.path
        header = {
            "added": "new file mode 100644\n",
            "removed": "deleted file mode 100644\n",
            "renamed": f"rename from {old}\nrename to {self.path}\n",
        }.get(self.status, "")
        a = "/dev/null" if self.before is None else f"a/{old}"
        b = "/dev/null" if self.after is None else f"b/{self.path}"
        body = f"Binary files {a} and {b} differ\n" if self.binary else self.patch and f"--- {a}\n+++ {b}\n"
        return f"diff --git a/{old} b/{self.path}\n{header}{body}{self.patch}"

    def hunk_up_to(self, side, number):
        """The hunk that shows a line, cut off after it; None if the diff does not show the line."""
        hunk, at = [], 0
        for line in self.lines:
            if line.startswith("@@"):
                hunk, at = [line], abs(int(line.split()[1 if side == "LEFT" else 2].split(",")[0])) - 1
                continue
            hunk.append(line)
            if line[0] != ("+" if side == "LEFT" else "-") and (at := at + 1) == number:
                return "".join(hunk).removesuffix("\n")
        return None


@dataclass
class Remark:
    author: str
    body: str
    reactions: list = field(default_factory=list)  # Of (login, content).
    id: int = field(default_factory=lambda: next(_ids))


@dataclass
class Thread:
    path: str
    line: int
    hunk: str
    comments: list
    side: str = "RIGHT"
    start_line: int | None = None
    resolved_by: str | None = None
    outdated: bool = False
    commit: str | None = None  # The head that it was opened on.
    position: dict | None = None  # As it was sent to GitLab.

    @property
    def id(self):
        return f"PRRT_{self.comments[0].id}"

    def say(self, author, body):
        self.comments.append(Remark(author, body))
        return self

    def react(self, login, content):
        self.comments[0].reactions.append((login, content))
        return self


@dataclass
class Review:
    author: str
    state: str
    commit: str
    body: str = ""
    comments: list = field(default_factory=list)  # As they were sent.
    id: int = field(default_factory=lambda: next(_ids))


class Pull:
    def __init__(
        self, number, files, title="Retry failed webhooks", author="author", body="", unchanged=None
    ):
        self.number, self.title, self.author, self.body = number, title, author, body
        self.unchanged = unchanged or {}
        self.state = "open"
        self.requested = set()
        self.checks, self.statuses = {}, {}
        self.reviews, self.threads, self.conversation = [], [], []
        self.base = sha(("base", number))
        self.commits = {}
        self.push(files)

    def push(self, files, force=False):
        """`files` maps a path to its new text, or to (old text, new text), or to those and its old path."""
        self.head = sha((self.number, files))
        self.files = [
            File(path, *(it if isinstance(it, tuple) else (None, it))) for path, it in files.items()
        ]
        self.commits = {**({} if force else self.commits), self.head: self.files}

    def tree(self, commit):
        if commit == self.base:
            return self.unchanged | {file.old_path or file.path: file.before for file in self.files}
        if commit in self.commits:
            return self.unchanged | {file.path: file.after for file in self.commits[commit]}
        return {}

    def hunk(self, path, side, line, commit=None):
        files = self.commits[commit or self.head]
        return next((file.hunk_up_to(side, line) for file in files if file.path == path), None)

    def thread(self, path, line, author, body, side="RIGHT", commit=None, **more):
        thread = Thread(path, line, self.hunk(path, side, line, commit), [Remark(author, body)], side, **more)
        thread.commit = commit or self.head
        assert thread.hunk, f"{path}:{line} is not in the diff"
        self.threads.append(thread)
        return thread
