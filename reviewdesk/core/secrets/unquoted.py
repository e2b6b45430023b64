"""Telling `password: hunter2` in a settings file from `password: str` in code, without knowing the file."""

import re

from reviewdesk.core.secrets.secret import looks_random

_KEYWORD = (
    r"(?i)none|null|nil|undefined|true|false|yes|no|on|off|str|string|bytes|int|bool|boolean|any|text|number"
    r"|unknown|object|required|optional|include|omit|inherit|read|write|same-origin|-?\d{0,3}"
)
# A call, an attribute, an index or a generic type; a reference or a negation; a bracket or a path.
_EXPRESSION = (
    r"[-&*!~@:$]?[A-Za-z_]\w*(?:!?[(\[<{]|->|::|[?!]?\.[A-Za-z_(#$])"
    r"|&[\[(]|[-&*!~:@][A-Za-z_]+$|[|>(\[{/\\.]|~/"
)
# As in `new_password` or `apiKey2`, which are variables.
_NAMED_ALIKE = r"(?:(?:^|_)(?i:pass|pw|secret|token|key)|[a-z](?:Pass|Pw|Secret|Token|Key))(?:[A-Za-z_]*\d?)$"
_MIXED = r"\d\d|\d[A-Za-z]|[a-z]{5}\d"
_SIZED_TYPE = r"\w+[?!:.]|[A-Za-z_]+(?:8|16|32|64|128|256|512|509)[A-Za-z_]*"
_DIRECTIVE = r"password|requirepass|masterauth|rootpw|bindpw|auth_pass"


def literal_in(before: str, name: str, sign: str, word: str, after: str) -> str:
    """The start of `word` that is a literal, if any. The five parts make up the line, in this order."""
    in_address = sign == "=" and re.search(r"(?:[;?&]|--|\w=[^\s,]+ )$", before)
    value = re.split(r"[\"'`;&]|\\n" if in_address else r"[\"'`]|\\n", word)[0].rstrip(",;:)}\\")
    if re.fullmatch(_KEYWORD, value) or re.match(r"""(?:\w{0,2}|.*=)["']\w""", word):
        return ""
    if sign.isspace():  # Go and SQL declare a field in the same way.
        is_directive = re.fullmatch(_DIRECTIVE, name) and value.islower() and value.isalpha()
        if not (is_directive or re.search(_MIXED, value)) or re.fullmatch(_SIZED_TYPE, value):
            return ""
        return "" if re.fullmatch(r"[*\[/.~].*|\w+://.*|[\w.]+\(\d+\)?|\w+\.[A-Z]\w+", value) else value
    is_setting = word == value and _is_setting(before, sign, after)
    # A strong password may hold a dot or a bracket, and so start like an expression.
    is_strong = re.search(_MIXED, value) and not re.fullmatch(rf"{_SIZED_TYPE}|[./~].*|.*[(\[\]>]", value)
    if is_setting and is_strong and not value.isidentifier():
        return value
    is_environment = sign in ("=", ":-") and name.isupper() and not word.endswith((",", ")"))
    if in_address or is_environment:
        return "" if re.match(r"[\w.]+[(\[]|[(\[{/]|\.+/|~/", value) else value
    if "." not in value and not re.match(r"[A-Za-z]+\d*_", value) and looks_random(value):
        return value
    if is_setting and re.fullmatch(r"[a-z][a-z\d]{5,}", value):
        return value
    if re.match(_EXPRESSION, value) or (value.isidentifier() and re.search(_NAMED_ALIKE, value)):
        return ""
    if not value.isidentifier() or re.search(_MIXED, value):
        return "" if re.fullmatch(_SIZED_TYPE, value) else value
    is_type = "=" not in sign and value[0].isupper() and not name.isupper()
    return value if is_setting and not is_type else ""


def _is_setting(before: str, sign: str, after: str) -> bool:
    """Whether the name and the value are alone on their line, as in YAML, INI or a properties file.

    With "=" the line must not be indented, which nearly every assignment in code is.
    """
    lead = r"[\W\d]*" if sign.rstrip() == ":" else r"(?:[ \d]*\d )?[-+ ]?(?:[#;] ?)?(?!self\.|this\.)[\w.]*"
    ends_line = re.match(r"[ \t]*(?:[\r\n#]|$)", after)
    return bool(
        ends_line and (sign.strip() in ("=", "?=") or sign.rstrip() == ":") and re.fullmatch(lead, before)
    )
