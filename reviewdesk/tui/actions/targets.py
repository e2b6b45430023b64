"""Moving on to another target."""

from reviewdesk.diff.target import ALL, BRANCH, UNCOMMITTED
from reviewdesk.errors import BadInput
from reviewdesk.tui.app import Desk
from reviewdesk.tui.dialogs.switch import TargetDialog

_STAGED, _INBOX = "--staged", ":inbox"
_USUAL = {
    UNCOMMITTED: "uncommitted changes",
    _STAGED: "staged changes",
    BRANCH: "the branch against its base",
    ALL: "the branch and the uncommitted changes",
    "HEAD": "the last commit",
    _INBOX: "a pull request from the inbox",
}


async def switch(desk: Desk) -> None:
    spec = await desk.ask(TargetDialog(desk, _USUAL))
    if spec == "-":
        raise BadInput("The desk's input is the keyboard now. Save the patch to a file, and name that.")
    if spec == _INBOX:
        from reviewdesk.tui.actions.github import inbox

        await inbox(desk)
    elif spec == _STAGED:
        desk.open_target(None, staged=True)
    elif spec:
        desk.open_target(spec)
