"""Reviews through the real pipeline, but in this process, for stories with many steps."""

import asyncio

from reviewdesk import config
from reviewdesk.app import App, AppOptions


class Reviewer:
    def __init__(self, repo):
        self.repo = repo
        self.latest = None

    def __call__(self, *findings, spec=None, staged=False, check=(), **options):
        """Review, with these findings unless there is a check, and return the comments."""
        files = [] if check else [self.repo.findings(*findings)]
        options = {
            "findings": files,
            "check": check,
            "no_analyzers": True,
            "cwd": str(self.repo.path),
        } | options
        app = App(config.load(), AppOptions(**options))
        self.latest = app.open(app.load_whole(spec, staged))

        async def run():
            async for _ in self.latest.run():
                pass
            await app.aclose()

        asyncio.run(run())
        return sorted(self.latest.comments.values(), key=lambda comment: (comment.path, comment.line or 0))

    def accept(self, *comments):
        for comment in comments:
            self.latest.decide(comment.id, "accept")

    @property
    def fixes(self):
        return self.latest.log.fix_records()

    @property
    def problems(self):
        return [problem.text for problem in self.latest.problems]
