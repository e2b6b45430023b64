"""Which function a line stands in, told from indentation, so that it is cheap and fits any language."""

import re
from collections.abc import Sequence

REACH = 2000  # Lines to look back. It keeps the cost of a call the same in a file of any length.

_CONTROL = (
    r"(?:if|else|elif|elsif|for|foreach|while|do|switch|case|default|when|match|select|try|catch|except|finally"
    r"|with|using|lock|loop|unless|until|return|yield|throw|raise|await|assert|new|synchronized|defer|go)\b"
)
_OPENS = (
    r"(?:(?:[\w-]+|pub\(\w+\)|\"C\") +){0,4}"
    r"(?:def|defp|fn|fun|func|function|sub|class|struct|enum|interface|trait|impl|module|object)[ *(<]"
    r"|.*(?:=>|\bfunction *\*? *\(.*\)) *\{$"
    # A signature with no keyword, as in C or Java: it opens a block, or a type stands before its name.
    r"|[\w:<>\[\]*&~@,.? -]+\((?:.*\{$|.*\)$(?<!;))"
    r"|(?:[\w:<>\[\].?]++[ *&]++)+[\w:~]++\([^;]*$"
)


def enclosing(lines: Sequence[str], index: int) -> int | None:
    """The line that opens the function or class around `lines[index]`; a line that opens one is its own."""
    depth: int | None = None
    for at in range(min(index, len(lines) - 1), max(index - REACH, -1), -1):
        text = lines[at].strip()
        if says_nothing(text):
            # A closing bracket belongs to the block that it closes.
            if depth is None and text.startswith(("}", ")")):
                depth = indent_of(lines[at]) + 1
            continue
        indent = indent_of(lines[at])
        if depth is not None and indent >= depth:
            continue
        if opens_definition(text) and (depth is not None or has_body(lines, at)):
            return at
        if indent == 0:
            return None
        depth = indent
    return None


def block_end(lines: Sequence[str], opening: int) -> int:
    """The index just past the last line of the block that `lines[opening]` opens."""
    depth, end = indent_of(lines[opening]), opening + 1
    for at in range(opening + 1, min(opening + REACH, len(lines))):
        text = lines[at].strip()
        if text and indent_of(lines[at]) <= depth and not text.startswith((")", "{", "#")):
            return at + 1 if text.startswith("}") or text == "end" else end
        end = at + 1 if text else end
    return end


def says_nothing(text: str) -> bool:
    return not text or text.startswith(("#", "//", "/*", "* ", "*/", "}", ")", "{"))


def opens_definition(text: str) -> bool:
    return not re.match(_CONTROL, text) and re.match(_OPENS, text[:200]) is not None


def has_body(lines: Sequence[str], at: int) -> bool:
    following = next((line for line in lines[at + 1 : at + 4] if line.strip()), "")
    return indent_of(following) > indent_of(lines[at]) or following.strip() == "{"


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
