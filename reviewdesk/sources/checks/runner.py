"""The source that runs the user's own commands, and reports their errors."""

from collections.abc import AsyncIterator

from reviewdesk.background import in_thread, interleave
from reviewdesk.comments.traits import CHECK
from reviewdesk.diff.target import Target
from reviewdesk.errors import BadInput
from reviewdesk.events import Finished, Found, Problem, Progress, SourceEvent
from reviewdesk.llm.assistant import open_assistant
from reviewdesk.secrets import mask_with_env
from reviewdesk.sources.checks.diagnostics import strip_escapes
from reviewdesk.sources.checks.explain import MAX_EXPLAINED, ErrorExplainer
from reviewdesk.sources.checks.locate import (
    MAX_ERRORS,
    CheckFinding,
    PathResolver,
    describe_exit,
    placed_errors,
    whole_failure,
)
from reviewdesk.sources.checks.shell import Shell
from reviewdesk.sources.source import SourceContext, SourceSetup
from reviewdesk.text import one_line

_DID_NOT_RUN = range(126, 160)  # The shell's statuses for a program that is missing, or ended by a signal.


class CheckSource:
    name = CHECK

    def __init__(self, setup: SourceSetup) -> None:
        if not all(command.strip() for command in setup.check):
            raise BadInput("--check needs a command, such as --check 'pytest -x'.")
        self._commands = list(dict.fromkeys(setup.check))
        self._shell = Shell(setup.cwd, setup.config.check.timeout)
        assistant = None if setup.no_model else open_assistant(setup.config)
        self._explainer = ErrorExplainer(assistant, setup.cache) if assistant else None

    async def review(self, context: SourceContext) -> AsyncIterator[SourceEvent]:
        target = context.target
        if not (target.checked_out and target.root):
            raise BadInput(
                f"The check was not run: the checkout is not the reviewed code ({target.label}). "
                "Check that code out with no other changes, or review the uncommitted changes."
            )
        reports: list[CheckFinding] = []
        # One at a time, since a later command may need what an earlier one builds.
        for done, command in enumerate(self._commands):
            named = one_line(mask_with_env(command))
            yield Progress(CHECK, f"running {named}", done, len(self._commands))
            status, output = await self._shell.run(command, target.root)
            found = (
                await in_thread(self._read, target, target.root, named, status, output) if status != 0 else []
            )
            yield Found([report.finding for report in found[:MAX_ERRORS]])
            reports += found[:MAX_ERRORS]
            if status is None:
                yield Problem(
                    CHECK,
                    f"`{named}` was stopped at its time limit of {self._shell.timeout:g} s. "
                    "Raise timeout under [check] in config.toml.",
                )
            elif len(found) > MAX_ERRORS:
                yield Problem(
                    CHECK, f"Only the first {MAX_ERRORS} errors of `{named}` are shown.", incomplete=False
                )
            elif status >= 0 and status not in _DID_NOT_RUN:
                yield Finished(f"{CHECK}: {named}")
        if self._explainer:
            explanations = [self._explainer.explain(report, context) for report in reports[:MAX_EXPLAINED]]
            async for event in interleave(explanations):
                yield event

    def _read(
        self, target: Target, root: str, command: str, status: int | None, raw: str
    ) -> list[CheckFinding]:
        output = mask_with_env(strip_escapes(raw))
        resolver = PathResolver(target, self._shell.files(root), self._shell.folder(root), command, output)
        errors = placed_errors(command, output, resolver, root)
        if status is None:  # How far it got differs from run to run, so its output is no part of the message.
            return [whole_failure(command, "did not finish in time", "", root), *errors]
        # A compiler's warnings do not say why the command failed.
        if any(not report.finding.message.startswith("warning") for report in errors):
            return errors
        return [*errors, whole_failure(command, describe_exit(status), output, root)]
