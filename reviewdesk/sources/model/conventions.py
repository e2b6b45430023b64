"""What a contributors' guide says about code. Most of one is about forks, issues and conduct."""

import re

GUIDE = "CONTRIBUTING.md"
_MAX_CHARACTERS = 700
_READ_AT_MOST = 50_000
_HEADING = re.compile(r"(?m)^(?:(#{1,6}) +(.+)|(\S.*)\n(={3,}|-{3,})[ \t]*$)")
_ABOUT_CODE = re.compile(
    r"(?i)\bstyle|convention|\bnaming|error handling|\breview check|best practices"
    r"|\bcod(?:e|ing) (?:standard|guideline|rule|quality)"
)
_ABOUT_PROCESS = re.compile(
    r"(?i)\bcommit|\bbranch|pull request|\bPRs?\b|\bissues?\b|\bfork|conduct|\blicen[cs]e|\bCLA\b"
    r"|\bthank|welcome|\bcontribut|\binstall|https?://|\brun\b"
)


def coding_rules(guide: str) -> str:
    """The sections on style and conventions. A guide of a few lines needs no such heading."""
    text = re.sub(r"(?ms)^```.*?^```|<!--.*?-->", "", guide[:_READ_AT_MOST].replace("\r\n", "\n"))
    lines = _HEADING.sub("", text).split("\n") if len(text) <= _MAX_CHARACTERS else _sections_on_code(text)
    kept, room = [], _MAX_CHARACTERS
    for line in lines:
        if line.strip() and not _ABOUT_PROCESS.search(line):
            if (room := room - len(line)) < 0:
                break
            kept.append(line)
    return "\n".join(kept)


def _sections_on_code(text: str) -> list[str]:
    lines: list[str] = []
    inside: int | None = None  # The level of the heading that is about code.
    headings = list(_HEADING.finditer(text))
    for heading, stop in zip(headings, [*(it.start() for it in headings[1:]), len(text)], strict=False):
        level = len(heading[1]) if heading[1] else 1 + heading[4].startswith("-")
        title = heading[2] or heading[3]
        if inside is None or level <= inside:
            inside = level if _ABOUT_CODE.search(title) else None
        if inside and not _ABOUT_PROCESS.search(title):
            # A paragraph or an item of a list becomes one line.
            lines += re.sub(r"(?<=\S)\n *(?![-*\d\s])", " ", text[heading.end() : stop]).split("\n")
    return lines
