"""A message and its suggested code as one text, written as on GitHub."""

import re

_BLOCK = r"(?ms)^(`{3,})suggestion[ \t]*\n(.*?)^\1`*[ \t]*$"


def fenced(code: str, info: str = "") -> str:
    """A code block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return "\n".join([fence + info, *([code] if code else []), fence])


def join_suggestion(message: str, suggestion: str | None) -> str:
    if suggestion is None:
        return message
    return f"{message.rstrip()}\n\n{fenced(suggestion, 'suggestion')}".lstrip("\n")


def split_suggestion(text: str) -> tuple[str, str | None]:
    """The message, and the code of its last suggestion block. An empty block deletes the lines."""
    blocks = list(re.finditer(_BLOCK, text))
    if not blocks:
        return text.strip(), None
    block = blocks[-1]
    message = "\n\n".join(filter(None, (text[: block.start()].strip(), text[block.end() :].strip())))
    return message, block[2].removesuffix("\n")
