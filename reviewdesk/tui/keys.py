"""The one key table. The bindings, the hints, the help, the command palette and the docs all read it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reviewdesk.config import unknown_name_message
from reviewdesk.errors import BadInput

_NAMED = (
    *("up", "down", "left", "right", "home", "end", "pageup", "pagedown", "insert", "delete"),
    *("enter", "escape", "space", "tab", "backspace", *(f"f{number}" for number in range(1, 13))),
)
_MODIFIERS = ("alt", "ctrl", "shift")
_SHORT = {"escape": "esc", "up": "↑", "down": "↓", "pageup": "pgup", "pagedown": "pgdn"}


class KeyBinding(NamedTuple):
    name: str  # What the config file calls it.
    keys: str  # Separated by spaces.
    action: str  # "module:function[:argument]" below `reviewdesk.tui.actions`, imported at the first press.
    does: str
    while_loading: bool = False  # It can act on a target that is still loading.


TABLE: Mapping[str, Sequence[KeyBinding]] = {
    "Move": (
        KeyBinding("down", "j down", "moving:down", "move down", True),
        KeyBinding("up", "k up", "moving:up", "move up", True),
        KeyBinding("half_down", "ctrl+d", "moving:half_down", "half a page down", True),
        KeyBinding("half_up", "ctrl+u", "moving:half_up", "half a page up", True),
        KeyBinding("page_down", "pagedown ctrl+f", "moving:page_down", "a page down", True),
        KeyBinding("page_up", "pageup ctrl+b", "moving:page_up", "a page up", True),
        KeyBinding("top", "g home", "moving:top", "the top", True),
        KeyBinding("bottom", "G end", "moving:bottom", "the end"),
        KeyBinding("next", "n", "moving:next_stop", "next comment, or match"),
        KeyBinding("previous", "N", "moving:previous_stop", "previous comment"),
        KeyBinding("next_hunk", "]", "moving:hunk_after", "next hunk", True),
        KeyBinding("previous_hunk", "[", "moving:hunk_before", "previous hunk", True),
        KeyBinding("next_file", "}", "moving:file_after", "next file", True),
        KeyBinding("previous_file", "{", "moving:file_before", "previous file", True),
        KeyBinding("next_new", "+", "moving:new_hunk", "next hunk new to you"),
    ),
    "Decide": (
        KeyBinding("accept", "a", "deciding:accept", "accept"),
        KeyBinding("reject", "r", "deciding:reject", "reject"),
        KeyBinding("accept_with_reason", "A", "reasons:accept_with_reason", "accept with a reason"),
        KeyBinding("reject_with_reason", "R", "reasons:reject_with_reason", "reject, and say why"),
        KeyBinding("undo", "u", "deciding:undo", "undo a decision"),
        KeyBinding("held", "h", "deciding:toggle_held", "show held comments, and why"),
        KeyBinding("repeats", "#", "stats:show_repeats", "the times it was seen before"),
        KeyBinding("discuss", "d", "discuss:discuss", "discuss with the model"),
    ),
    "Act": (
        KeyBinding("write", "c", "writing:write", "write a comment, or reply"),
        KeyBinding("select", "v", "reading:select", "select a range", True),
        KeyBinding("edit", "e", "writing:edit", "edit a comment or its category"),
        KeyBinding("apply_fix", "f", "fixing:apply_fix", "apply the fix; again to undo"),
        KeyBinding("open_editor", "o", "fixing:open_editor", "open $EDITOR at the line"),
        KeyBinding("copy", "y", "fixing:copy", "copy"),
        KeyBinding("copy_accepted", "Y", "fixing:copy_accepted", "copy accepted as Markdown"),
        KeyBinding("resolve", "x", "posting:resolve", "resolve or reopen a thread"),
        KeyBinding("done", "X", "addressed:mark_done", "mark your comment done"),
        KeyBinding("addressed", "=", "addressed:show", "changed and fixed comments"),
        KeyBinding("post", "P", "posting:post", "post the review"),
    ),
    "Read": (
        KeyBinding("expand", "enter", "reading:expand", "more context, or unfold"),
        KeyBinding("whole_file", "E", "reading:whole_file", "the whole file, or less"),
        KeyBinding("fold", "z", "reading:fold", "fold or unfold the file", True),
        KeyBinding("viewed", "space", "reading:mark_viewed", "mark the file viewed"),
        KeyBinding("summary", "T", "overview:show_summary", "the model's summary"),
        KeyBinding("reading_order", "W", "overview:toggle_order", "the summary's order of files"),
        KeyBinding("split", "s", "reading:toggle_split", "split or unified", True),
        KeyBinding("whitespace", "w", "reading:toggle_whitespace", "hide whitespace changes", True),
        KeyBinding("tree", "b", "reading:toggle_tree", "show or hide the file tree", True),
    ),
    "Find": (
        KeyBinding("search", "/", "finding:search", "search the diff"),
        KeyBinding("pick_file", "p", "finding:pick_file", "jump to a file"),
        KeyBinding("list", "l", "finding:list_comments", "list comments by severity"),
        KeyBinding("filter", "F", "filtering:filter_comments", "filter comments"),
        KeyBinding("commands", "ctrl+p :", "finding:pick_command", "command palette", True),
    ),
    "History": (
        KeyBinding("next_commit", ")", "history:next_commit", "next commit"),
        KeyBinding("previous_commit", "(", "history:previous_commit", "previous commit"),
        KeyBinding("commits", "C", "history:list_commits", "list the commits"),
        KeyBinding("last_look", "L", "history:last_look", "changes since my last look"),
        KeyBinding("blame", "B", "history:blame", "blame this line"),
    ),
    "Repository": (
        KeyBinding("definition", "D", "code:definition", "go to a name's definition"),
        KeyBinding("uses", "*", "code:uses", "list a name's uses"),
        KeyBinding("search_repository", "S", "code:search_repository", "search the repository"),
        KeyBinding("open_file", "O", "code:open_file", "open any file"),
        KeyBinding("back", "ctrl+o", "code:back", "go back"),
    ),
    "Desk": (
        KeyBinding("switch", "t", "targets:switch", "another target", True),
        KeyBinding("inbox", "I", "targets:inbox", "the pull request inbox", True),
        KeyBinding("reload", "ctrl+r", "general:reload", "reload; retry what failed", True),
        KeyBinding("details", "!", "general:details", "problems, skips and cost", True),
        KeyBinding("memory", "m", "memory:show", "rules, notes and history"),
        KeyBinding("model", "M", "models:choose", "choose the model"),
        KeyBinding("insights", "i", "stats:show", "insights"),
        KeyBinding("next_step", ">", "general:next_step", "next step of the demo", True),
        KeyBinding("cancel", "escape", "general:cancel", "end a search, range or view", True),
        KeyBinding("repaint", "ctrl+l", "general:repaint", "draw the screen afresh", True),
        KeyBinding("suspend", "ctrl+z", "general:suspend", "suspend to the shell", True),
        KeyBinding("help", "?", "general:show_help", "help", True),
        KeyBinding("quit", "q ctrl+c", "general:leave", "quit", True),
    ),
}


class Keymap:
    """The table with the user's own keys in it. A key that they give to one action leaves any other."""

    def __init__(self, own: Mapping[str, Sequence[str]]) -> None:
        self.rows = {key.name: key for group in TABLE.values() for key in group}
        chosen: dict[str, KeyBinding] = {}
        for name, keys in own.items():
            if (row := self.rows.get(name.lower())) is None:
                raise BadInput(f"In [keys] of the config file, {unknown_name_message(name, self.rows)}.")
            for key in map(_normalized, keys):
                if chosen.setdefault(key, row) != row:
                    raise BadInput(f"In [keys], '{key}' is given to {chosen[key].name} and {name}. Keep one.")
        remapped = {name.lower() for name in own}
        usual = {
            key: row for row in self.rows.values() if row.name not in remapped for key in row.keys.split()
        }
        self.pressed = {key: row for key, row in usual.items() if key not in chosen} | chosen
        self.all_labels: dict[str, list[str]] = {}
        for key, row in self.pressed.items():
            self.all_labels.setdefault(row.name, []).append(_SHORT.get(key, key))
        self.labels = {name: labels[0] for name, labels in self.all_labels.items()}

    def label(self, name: str) -> str:
        """How a message names the key of an action."""
        return self.labels.get(name, f"'{name}' in the command palette")


def _normalized(key: str) -> str:
    if len(key) == 1:
        return "space" if key == " " else key
    *modifiers, last = key.lower().replace(" ", "").split("+")
    last = {short: name for name, short in _SHORT.items()}.get(last, last)
    if modifiers == ["shift"] and len(last) == 1:
        return last.upper()
    if not set(modifiers) <= set(_MODIFIERS) or not (last in _NAMED or len(last) == 1):
        raise BadInput(f"In [keys], '{key}' is not a key. Write one like 'x', 'ctrl+x', 'f2' or 'pagedown'.")
    return "+".join([*sorted(modifiers), last])
