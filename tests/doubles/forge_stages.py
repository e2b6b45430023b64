"""One pull request on each forge's double, behind the calls that the contract tests make.

A stage is what other people do on the forge, and what is to be seen there.
"""

from tests.doubles.github_world import Remark, Review
from tests.doubles.server import DIE

_STATES = {"approve": "APPROVED", "request-changes": "CHANGES_REQUESTED"}


class DoubleStage:
    def __init__(self, double, files, *, bot, write_route, can_resolve=True, follows_lines=False):
        self._follows_lines = follows_lines  # Whether the forge itself moves threads after a push.
        self.double, self.bot, self.can_resolve, self._write_route = double, bot, can_resolve, write_route
        self.pull = double.add(files)
        self.pull.requested.add("reviewer")
        self.link = double.link(self.pull)
        self.repo_link = self.link.rsplit("/", 2)[0].removesuffix("/-")

    @property
    def head(self):
        return self.pull.head

    def push(self, files):
        self.pull.push(files)
        for thread in self.pull.threads if self._follows_lines else ():
            before, after = (self.pull.tree(it)[thread.path].split("\n") for it in (thread.commit, self.head))
            thread.outdated = before[thread.line - 1] not in after
            if not thread.outdated:
                thread.line = after.index(before[thread.line - 1]) + 1

    def comment(self, login, path, line, body):
        self.pull.thread(path, line, login, body)

    def answer(self, login, line, body):
        self._thread(line).say(login, body)

    def react(self, login, line, content):
        self._thread(line).react(login, content)

    def say(self, login, body):
        self.pull.conversation.append(Remark(login, body))

    def give_verdict(self, login, event, body):
        self.pull.reviews.append(Review(login, _STATES[event], self.head, body))

    def report_check(self, name, state):
        self.pull.statuses[name] = state

    def lose_next_answer(self):
        self.double.fail(self._write_route, DIE, arrives=True)

    def on_lines(self):
        """Each comment's path, side, line and body."""
        sides = {"RIGHT": "new", "LEFT": "old"}
        return sorted(
            (it.path, sides[it.side], it.line, remark.body)
            for it in self.pull.threads
            for remark in it.comments
        )

    def summaries(self):
        return [it.body for it in (*self.pull.reviews, *self.pull.conversation) if it.body]

    def verdicts(self):
        events = {state: event for event, state in _STATES.items()}
        return [events[review.state] for review in self.pull.reviews if review.state in events]

    def _thread(self, line):
        return next(thread for thread in self.pull.threads if thread.line == line)
