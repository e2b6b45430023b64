"""Values that are secret because of the name that they are given.

The hard part is to leave code alone. `password = form.password` and `password: str` hide nothing, and a
suggestion that holds a mask can never be applied.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewdesk.core.secrets.secret import (
    LIKELY,
    POSSIBLE,
    Secret,
    confidence_in,
    looks_made_up,
    looks_random,
    stands_in,
)
from reviewdesk.core.secrets.unquoted import literal_in

_CUES = ("pass", "pw", "psw", "psk", "secret", "token", "key", "credential", "auth")
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

# Names are compared in snake case. Any literal is secret under the first kind; under the second, a long one.
_PASSWORD_NAME = (
    r"(?:passw(?:or)?d|pass_?phrase|passcode|(?:^|_|db|store|key|require)pass|(?<!old)pwd|secret"
    r"|(?:^|_|root|bind)(?:pw|pswd?|psk)|masterauth"
    r"|(?:api|secret|access|private|signing|encryption|master|account|license|auth|app)_?key)$"
)
_TOKEN_NAME = r"(?:token|credentials?|(?:^|_)auth|authorization)$"
_HARMLESS_NAME = r"public|author|keyword|path$|_(?:url|uri|file|name|id|hash|sha|digest|fingerprint)$"
_IDLE_ENDING = r"(?:_?\d+|_(?:prod|production|live|dev|staging|value|base|base64|b64|str|string))$"

_QUOTED = (
    r"""(?:[bruBRUL@]{1,2}|\[\]byte\(|String::from\(|Secret\w{0,3}\()?(?P<quote>"{3}|'{3}|\\?["'`])"""
    r"(?P<value>(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,4000}+)(?P=quote)"
)
_GAP = r"[ \t]{0,40}+"
_CLOSING = r"""(?:\\?["'])?"""
_TYPE = r"(?:\??: ?[&\w][\w.\[\]|&' ]{0,30}?| +string|\[\d*\])?"
_OPERATOR = r"(?:[=!]==?|:=|=>|<-|[=:]|\)? ?(?:\|\||\?\?|(?<![\"'] )or\b))"
_ASSIGNED = rf"{_CLOSING}\]?{_TYPE}{_GAP}{_OPERATOR}{_GAP}(?:\(?\r?\n[-+ \t]{{1,80}}+)?{_QUOTED}"
_UNQUOTED = rf"{_CLOSING}(?P<sign>(?:{_GAP}(?:[:?]?=|: )|:-|:(?!:)){_GAP})(?P<value>[^\s\"'`=]\S{{0,4000}}+)"
# A YAML block, whose rows follow the name.
_BLOCK = r"""["']?: [|>][-+\d]{0,2} *+\r?\n[-+ ]{1,80}+(?P<value>\S[^\r\n]{0,4000}+)"""
_LINE_START = r"^[-+]?[ \t]*"
# As in a description or a reason.
_IN_PROSE = (
    r""" \w+ ["'`]?(?!(?i:base|sha|utf|md)-?\d)(?P<value>(?=\S{0,40}?\d)[^\s"'`]{5,200}[^\s"'`.,;)])"""
)


class _Form(NamedTuple):
    starts: tuple[str, ...]  # What follows the name starts with one of these.
    pattern: str
    lead: str = ""  # What must stand before the name.


# The first that fits decides.
_FORMS = (
    _Form((*"\\\"'[] \t:=!?)|<",), _ASSIGNED),
    _Form((*"\"':",), _BLOCK),
    _Form((*"\\\"' \t:=?",), _UNQUOTED),
    _Form((">",), r">(?P<value>[^<>\n]{1,4000}+)</"),
    _Form(('">',), r"\">(?P<value>[^<>\n]{1,4000}+)</", r"<(?:string|property|entry|param) (?:name|key)=\""),
    _Form(('" {',), rf"\" \{{[^{{}}]{{0,300}}?default *= {_QUOTED}", r"variable \""),
    _Form(
        ("\n", "\r", '"\n'), r"""\"?\r?\n[-+ \d]*+value: *["']?(?P<value>[^\s"']{1,4000}+)""", r"name: \"?"
    ),
    _Form(('" value=',), rf"\" value={_QUOTED}"),
    _Form(
        ('",', "',"),
        rf"., ?(?:default=)?{_QUOTED}\)",
        r"(?i:env|environ\.\w+|define|property|put|\.set|\.get)\(.",
    ),
    _Form(("(",), rf"\({_QUOTED}\)", r"\.(?=set|with|password$)\w*"),
    _Form(
        (" ",), rf" +{_QUOTED}", rf"(?:(?:#define|\(def|(?i:with|encrypted|login)) +|{_LINE_START}|[ {{]:)"
    ),
    # A directive, as in redis.conf or .netrc.
    _Form((*" \t",), r"(?P<sign>[ \t]++)(?P<value>[^\s\"'`]{4,200}+)(?=[ \t]*+(?:[\r\n]|$))", _LINE_START),
    _Form(
        (" ",),
        r""" +(?!(?:options?|flag|argument|and|or|is|to)\b)["']?(?P<value>[^\s"'-][^\s"']{0,4000}+)""",
        r"(?:(?:ENV|setenv|setx|set -g?x) +|(?<!\S)--|keytool .* -|machine .* login \S+ )",
    ),
    _Form((" is ", " was ", " to "), _IN_PROSE),
)
# Spares most names in ordinary code a try of each form.
_NAME_END = (
    rf"(?:{'|'.join(_CUES)})(?:[\w-]|\.(?=key)){{0,40}}+"
    r"""(?=[\\"'>]|[ \t]*+[:=!?|"'<]|\(["']|\[\d*\]|\r?\n[-+ \d]*+value|[ \t]++\S|\) ?[|?o])"""
)


def find_assignments(text: str, lowered: str) -> Iterator[Secret]:
    if not any(cue in lowered for cue in _CUES):
        return
    names, position = re.compile(_NAME_END), 0
    while match := names.search(lowered, position):
        secret = _after_name(text, match.start(), match.end())
        position = secret.end if secret else match.end()
        if secret:
            yield secret
            if re.compile(_BLOCK).match(text, match.end()):
                for row in _further_rows(text, secret):
                    position = row.end
                    yield row


def _further_rows(text: str, first: Secret) -> Iterator[Secret]:
    indent = first.start - text.rfind("\n", 0, first.start) - 1
    rows, end = re.compile(rf"\r?\n[-+ ] {{{indent - 1},}}+(\S[^\r\n]*+)"), first.end
    while row := rows.match(text, end):
        end = row.end()
        yield first._replace(start=row.start(1), end=end, confidence=POSSIBLE)


def _after_name(text: str, cue: int, name_end: int) -> Secret | None:
    line = text[max(0, cue - 100) : name_end].rpartition("\n")[2]
    name = line[len(line[: cue - name_end].rstrip(_NAME_CHARACTERS)) :].lstrip("-")
    before = line.removesuffix(name)
    match = _first_form(text, name_end, before, name)
    if match is None or before.endswith(("::", "typeof ")):
        return None
    value = match["value"]
    if "sign" in match.re.groupindex:
        value = literal_in(before, name, match["sign"], value, text[match.end() : match.end() + 40])
    if not value or stands_in(value):
        return None
    name = re.sub(_IDLE_ENDING, "", re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[.-]", "_", name).lower())
    confidence = _confidence(name, value)
    if confidence is None or _only_names(value, name):
        return None
    if match.re.pattern == _IN_PROSE or (match.groupdict().get("sign", "").isspace() and value.isalpha()):
        confidence = POSSIBLE
    kind = "password" if "pass" in name or "pw" in name else "secret"
    return Secret(match.start("value"), match.start("value") + len(value), kind, kind, confidence)


def _first_form(text: str, position: int, before: str, name: str) -> re.Match[str] | None:
    for form in _FORMS:
        if not text.startswith(form.starts, position):
            continue
        match = re.compile(form.pattern).match(text, position)
        if not match:
            continue
        lead = before + name if "(" in form.starts else before  # A method is told by its own name too.
        if not form.lead or re.search(f"{form.lead}$", lead):
            return match
    return None


def _confidence(name: str, value: str) -> int | None:
    """None if the value is no secret under that name."""
    if re.search(_PASSWORD_NAME, name):
        return confidence_in(value)
    if value.startswith(("./", "http")):
        return None
    if re.search(_TOKEN_NAME, name) and re.fullmatch(r"\S{16,}|(?=.*\d)\S{8,}", value):
        return LIKELY if looks_random(value) and not looks_made_up(value) else POSSIBLE
    return POSSIBLE if looks_random(value) and not re.search(_HARMLESS_NAME, name) else None


def _only_names(value: str, name: str) -> bool:
    """Whether it is a field's name, a variable's name or a label, as in `PASSWORD = "password"`."""
    letters = re.sub(r"[\W_]", "", value).lower()
    is_name_or_label = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[A-Z][A-Za-z]*(?: [A-Za-z']+)+[.:!?]? ?", value)
    is_between_strings = re.match(r" ?[+.,%] | ?\+\w+\+|[,)]", value)
    return bool(
        name.replace("_", "").endswith(letters)
        or is_between_strings
        or (" " in value and not value.isascii())
        or (is_name_or_label and any(cue in letters for cue in _CUES))
    )
