"""Telling `password: hunter2` in a settings file from `password: str` in code, without knowing the file."""

import re

from reviewdesk.core.secrets.secret import looks_random

_KEYWORD = (
    r"(?i)none|null|nil|undefined|true|false|yes|no|on|off|str|string|bytes|int|bool|boolean|any|text|number"
    r"|unknown|object|required|optional|include|omit|inherit|read|write|same-origin|-?\d{0,3}"
)
# A call, an attribute, an index or a generic type; a reference or a negation; a bracket or a path.
_EXPRESSION = r"[-&*!~@:$]?[A-Za-z_]\w*(?:!?[(\[<{]|->|::|[?!]?\.[A-Za-z_(#$])|&[\[(]|[-&*!~:@][A-Za-z_]+$|[|>(\[{/\\.]|~/"
# As in `new_password` or `apiKey2`, which are variables.
_NAMED_ALIKE = r"(?:(?:^|_)(?i:pass|pw|secret|token|key)|[a-z](?:Pass|Pw|Secret|Token|Key))(?:[A-Za-z_]*\d?)$"
_SIZED_TYPE = r"\w+[?!:.]|[A-Za-z_]+(?:8|16|32|64|128|256|512|509)[A-Za-z_]*"


def literal_in(before: str, name: str, sign: str, word: str, after: str) -> str:
    """The start of `word` that is a literal, if any, in a line that reads as the five parts in their order."""
    in_address = sign == "=" and before.endswith((";", "?", "&", "--"))
    value = re.split(r"[\"'`;&]|\\n" if in_address else r"[\"'`]|\\n", word)[0].rstrip(",;:)}\\")
    if re.fullmatch(_KEYWORD, value) or re.match(r"""(?:\w{0,2}|.*=)["']\w""", word):
        return ""
    is_environment = sign in ("=", ":-") and name.isupper() and not word.endswith((",", ")"))
    if in_address or is_environment:
        return "" if re.match(r"[\w.]+[(\[]|[(\[{/]|\.+/|~/", value) else value
    if "." not in value and not re.match(r"[A-Za-z]+\d*_", value) and looks_random(value):
        return value
    if re.match(_EXPRESSION, value) or (value.isidentifier() and re.search(_NAMED_ALIKE, value)):
        return ""
    if not value.isidentifier() or re.search(r"\d\d|\d[A-Za-z]|[a-z]{5}\d", value):
        return "" if re.fullmatch(_SIZED_TYPE, value) else value
    ends_line = word == value and re.match(r"[ \t]*(?:[\r\n#]|$)", after)
    return value if ends_line and _is_setting(before, name, sign, value) else ""


def _is_setting(before: str, name: str, sign: str, word: str) -> bool:
    """Whether a plain word that ends its line is a value, rather than a variable or a type."""
    if sign.rstrip() == ":":
        is_type = word[0].isupper() and not name.isupper()
        return not is_type and re.fullmatch(r"[\W\d]*", before) is not None
    return sign == "=" and re.fullmatch(r"(?:[ \d]*\d )?[-+ ]?[\w.]*", before) is not None
