"""The entry point: picks a command, and turns failures into one line and an exit code."""

import atexit
import errno
import gc
import io
import os
import sys
from importlib import import_module

from reviewdesk.errors import BadInput, DeskError

COMMANDS = {
    "review": "review a target without a screen",
    "decide": "accept or reject a comment",
    "undo": "take back your decision on a comment",
    "history": "list the standing decisions",
    "rules": "list, add or remove rules",
    "stats": "show repeats, acceptance and cost",
    "ask": "ask the team's memory a question",
    "lesson": "list remembered fixes, or add your own line to one",
    "practice": "a checklist and a drill from your own past mistakes",
    "inbox": "list the pull requests that wait for you",
    "post": "post accepted and own comments to a pull request",
    "learn": "turn the fate of past review comments into decisions",
    "team": "show, rename or merge the team",
    "sync": "exchange records with the team's bank",
    "export": "write the team's log",
    "import": "merge an exported log",
    "forget": "erase a record's text everywhere",
    "replay": "measure the learning on a repository's history",
    "demo": "see it learn, in a throw-away repository",
    "doctor": "check what is configured and whether it answers",
    "completions": "print a shell's completion script",
}
FAILED_ON, BAD_INPUT, INCOMPLETE, INTERRUPTED, BROKEN_PIPE = 1, 2, 3, 130, 141
_OBJECTS_PER_COLLECTION = 50_000


def entry() -> None:
    """Run a command as the whole process."""

    def leave() -> None:
        # Taking the interpreter apart can crash it under a daemon thread that is still at work.
        if len(sys._current_frames()) > 1:
            try:
                sys.stdout.flush()
            finally:
                os._exit(code)

    code = INCOMPLETE
    atexit.register(leave)  # Registered first, so it runs after every other clean-up.
    try:
        code = main()
    except SystemExit as asked:  # By --help, or by a signal.
        code = int(asked.code or 0)
    sys.exit(code)


def main() -> int:
    # Records and comments come by the hundred thousand and form no cycles. By default, looking for
    # cycles among them takes a third of the time, and more the more there are.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that cannot show every letter.
    try:
        code = _dispatch(sys.argv[1:])
        sys.stdout.flush()
        return code
    except DeskError as error:
        _complain(str(error))
        return BAD_INPUT if isinstance(error, BadInput) else INCOMPLETE
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.EPIPE, errno.ENOSPC):
            return _output_refused(error)
        from reviewdesk.cli.crash import crash_report

        print(crash_report(error), file=sys.stderr)
        return INCOMPLETE


def command_module(name: str) -> str:
    return f"reviewdesk.cli.commands.{'import_' if name == 'import' else name}"


def _dispatch(words: list[str]) -> int:
    name, arguments = (words[0], words[1:]) if words and words[0] in COMMANDS else ("desk", words)
    command = import_module(command_module(name))
    if name == "desk" and len(words) <= 1 and not "".join(words).startswith("-") and command.has_screen():
        return int(command.open_plainly(*words))  # Building a parser would delay the first frame.
    from reviewdesk.cli.parser import parser_for

    parser = parser_for(name, command.configure)
    # Intermixed parsing lets options stand between a command's words, but it drops "--".
    parse = parser.parse_args if "--" in arguments else parser.parse_intermixed_args
    code: int = command.run(parse(arguments))
    return code


def _output_refused(error: OSError) -> int:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python tries again as it exits.
    if error.errno == errno.EPIPE:  # The reader, such as `head`, has had enough.
        return BROKEN_PIPE
    _complain(f"Cannot write: {error.strerror}. Free some space and try again.")
    return INCOMPLETE


def _complain(text: str) -> None:
    from reviewdesk.secrets import mask_with_env
    from reviewdesk.text import one_line

    print(f"reviewdesk: {one_line(mask_with_env(text))}", file=sys.stderr)
