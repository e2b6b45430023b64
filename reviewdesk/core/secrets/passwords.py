"""Values that are secret because of where they stand: after a telling name, or inside an address.

The hard part is to leave code alone. `password = form.password` and `password: str` hide nothing, and a
suggestion that holds a mask can never be applied.
"""

import re
from collections.abc import Iterator

from reviewdesk.core.secrets.secret import (
    CERTAIN,
    LIKELY,
    MASK,
    POSSIBLE,
    Secret,
    looks_made_up,
    looks_random,
)

_CUES = ("pass", "pwd", "secret", "token", "key", "credential", "auth")
_CUE = rf"(?:{'|'.join(_CUES)})[\w.-]{{0,40}}+(?=[\\\"'\]\[ \t:=(>?])"

# Names are compared in snake case. Any literal is secret under the first kind; under the second, a long one.
_SUFFIX = r"(?:_?\d+|_(?:prod|production|live|dev|staging|value|base|str|string|b64|base64))?$"
_PASSWORD_NAME = (
    r"(?:passw(?:or)?d|pass_?phrase|passcode|(?:^|_)pass|(?<!old)pwd|requirepass|secret"
    rf"|(?:api|secret|access|private|signing|encryption|master|account|license|auth|app)_?key){_SUFFIX}"
)
_TOKEN_NAME = rf"(?:token|credentials?|(?:^|_)auth|authorization){_SUFFIX}"
_HARMLESS_NAME = r"public|_(?:url|uri|path|file|name|id|hash|sha\d*|digest|fingerprint)$|author(?!iz)|keyword"

_QUOTED = r"""(?:[bruBRUL@]{1,2}|\[\]byte\(|String::from\()?(?P<q>\\?["'`])(?P=q){0,2}?(?!(?P=q))(?P<value>(?:(?!(?P=q))(?:\\.|[^\n\\])){1,4000}+)(?P=q)"""
_CLOSING = r"""(?:\\?["'])?\]?"""
_TYPE = r"(?:\??: ?[&\w][\w.\[\]|&' ]{0,30}?| +string|\[\d*\])?"
# What may follow a name. The first form that fits decides.
_AFTER_NAME = (
    rf"{_CLOSING}{_TYPE}[ \t]{{0,40}}(?:[=!]==?|:=|=>|[=:]|\)? ?(?:\|\||\?\?|or\b))[ \t]{{0,40}}{_QUOTED}",
    rf"(?:\\?[\"'])?(?P<sign>[ \t]{{0,40}}(?::=|[=:])[ \t]{{0,40}})(?P<value>[^\s\"'`=]\S{{0,4000}}+)",
    r">(?P<value>[^<\n]{1,4000}+)</",
    r"""["']?\r?\n[^\n:]{0,80}value: *["']?(?P<value>[^\s"']{1,4000}+)""",
    rf"""["'] value={_QUOTED}""",
)
# Forms that prove nothing without the right words before the name: those words, and what follows it.
_AROUND_NAME = (
    (r"(?i:env\w*|environ\.\w+|define|set\w*|put)\([\"']$", rf"[\"'], ?(?:default=)?{_QUOTED}"),
    (r"(?:\.(?=set|with)|\.(?=password\())", rf"\({_QUOTED}\)"),
    (r"(?:#define|(?i:with|encrypted|login)) +$", rf" +{_QUOTED}"),
    (
        r"(?:ENV +|(?<!\S)--|login \S+ |^[-+ ]?(?=requirepass))",
        r""" +["']?(?P<value>[^\s"'-][^\s"']{0,4000}+)""",
    ),
)
_IN_PROSE = r""" (?:is|was|to|of) ["'`]?(?P<value>(?=\S{0,40}?[\d@#!$%^&*]\w|\S{0,40}?\d)[^\s"'`]{5,200}[^\s"'`.,;)])"""

# A cue, and a pattern whose group is the password.
_PLACES = (
    (
        "://",
        r"://[^\s:/@\"'`]{0,100}+:(?!\d{1,5}[/?])([^\s\"'`]{1,200}?)@(?![^\s/@\"'`]{0,100}+@)[\w$%{\[<(/]",
    ),
    ("@tcp(", r":([^\s:\"'`]{1,200})@tcp\("),
    ("curl ", r"curl [^\n]{0,300}?(?:-u|--user)[ =]?[\"']?[^\s:\"']{1,100}+:([^\s\"']{1,200}+)"),
    ("mysql", r"mysql\w{0,8} (?:[^\n|;&]{0,200}? )?-p[\"']?([^\s\"']{3,200}+)"),
    ("sshpass", r"sshpass -p ?[\"']?([^\s\"']{1,200}+)"),
    ("identified by", r"(?i)identified by [\"']([^\n\"']{1,200}+)"),
    ("basic ", r"(?i:authorization)\W{1,6}(?i:basic) ([A-Za-z0-9+/]{8,}+=*)"),
    ("token ", r"(?i:authorization)\W{1,6}(?i:token) ([\w.-]{12,}+)"),
    ("sig=", r"[?&]sig=([\w%+/]{30,}+=*)"),
    ("auth", r"""(?:auth ?= ?|Auth)\( ?["'][^\n"']{1,100}+["'], ?["']([^\n"']{1,200}+)["'] ?\)"""),
)

# A variable, a template or a row of stars, where the secret itself would be.
_STAND_IN = (
    r"\$\{.*|\$\(.*|\$[A-Za-z_]\w*(?:[./]\w+)*|\$\d|.*\{\{.*|.*[$#]?\{[\w.\[\]()'\"]*\}.*|<.*>|%\(?\w*\)?[sdvq%]"
    r"|@\w+@|[\W_]*|[xX]+"
)
_NOT_A_VALUE = frozenset(
    "none null nil undefined true false yes no on off str string bytes int bool boolean any text number unknown "
    "object await new not lambda function async self this required optional include omit inherit read write "
    "same-origin the a an if".split()
)
_CODE = r"[-&*!~@:]?[A-Za-z_][\w]*(?:[(\[<{]|->|::|[?!]?\.[A-Za-z_(#]).*|[-&*!~:|>(\[{/\\.].*"


def find_passwords(text: str) -> Iterator[Secret]:
    lowered = text.encode("ascii", "replace").lower().decode()  # Unlike `str.lower`, it keeps offsets.
    for cue, pattern in _PLACES:
        if cue in lowered:
            for match in re.finditer(pattern, text):
                if not _stands_in(match[1]):
                    yield Secret(*match.span(1), "password", "password", _confidence(match[1]))
    if any(cue in lowered for cue in _CUES):
        cues, position = re.compile(_CUE.replace(">?]", r">?\r\n]")), 0
        while match := cues.search(lowered, position):
            secret = _named(text, match.start(), match.end())
            position = secret.end if secret else match.end()
            if secret:
                yield secret


def _named(text: str, cue: int, name_end: int) -> Secret | None:
    """The secret that follows the name around a cue, if one does."""
    lead = text[max(0, cue - 100) : cue].rpartition("\n")[2]
    before = lead.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
    written = (lead[len(before) :] + text[cue:name_end]).lstrip("-")
    before = (lead + text[cue:name_end]).removesuffix(written)
    match = _value_after(text, name_end, before, written)
    if not match:
        return None
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[.-]", "_", written).lower()
    value: str | None = match["value"]
    if sign := match.groupdict().get("sign"):
        value = _bare(match["value"], sign, before, written, text[match.end() : match.end() + 40])
    if not value or _stands_in(value) or _only_names(value, name):
        return None
    start, end = match.start("value"), match.start("value") + len(value)
    if re.search(_PASSWORD_NAME, name):
        is_password = "pass" in name or "pwd" in name
        kind = "password" if is_password else "secret"
        return Secret(start, end, kind, kind, _confidence(value))
    if re.search(_HARMLESS_NAME, name):
        return None
    if re.search(_TOKEN_NAME, name) and re.fullmatch(r"\S{16,}|(?=.*\d)\S{8,}", value):
        return Secret(start, end, "secret", "secret", LIKELY if looks_random(value) else POSSIBLE)
    return Secret(start, end, "secret", "secret", POSSIBLE) if looks_random(value) else None


def _value_after(text: str, position: int, before: str, name: str) -> re.Match[str] | None:
    for pattern in _AFTER_NAME:
        if match := re.compile(pattern).match(text, position):
            return match
    for lead, pattern in _AROUND_NAME:
        if match := re.compile(pattern).match(text, position):
            if any(
                found.end() == len(before)
                for found in re.finditer(lead.removesuffix("$"), before + name + "(")
            ):
                return match
    return re.compile(_IN_PROSE).match(text, position)


def _bare(value: str, sign: str, before: str, name: str, after: str) -> str | None:
    """The part of an unquoted value that is a literal; None if it is code."""
    in_address = sign == "=" and before.endswith((";", "?", "&", "--"))
    whole, value = value, re.split(r"[\"'`;&]|\\n" if in_address else r"[\"'`]|\\n", value)[0].rstrip(",;)}")
    if value.lower() in _NOT_A_VALUE or re.fullmatch(r"-?\d{0,3}", value):
        return None
    is_variable = sign == "=" and name.isupper() and not whole.endswith((",", ")"))
    if is_variable or in_address:
        return None if re.match(r"[\w.]+[(\[]|[(\[{/]|\.+/|~/", value) else value
    if looks_random(value) and "." not in value:
        return value
    if (
        re.fullmatch(_CODE, value)
        or re.search(r"(?i)(?:^|_|[a-z](?=(?-i:[A-Z])))(?:pass|pw|secret|token|key)[a-z]*\d?$", value)
        and value.isidentifier()
    ):
        return None
    if not value.isidentifier() or re.search(r"\d\d|\d[A-Za-z]|[a-z]{5}\d", value):
        return None if re.fullmatch(r"\w+[?!:.]|[A-Za-z]+(?:8|16|32|64|128|256|512)\w*", value) else value
    # A plain word: a value in a settings file, but a variable or a type in code.
    ends_line = whole == value and re.match(r"[ \t]*(?:[\r\n#]|$)", after)
    in_yaml = sign.startswith(":") and sign != ":=" and re.fullmatch(r"[\W\d]*", before)
    in_properties = sign == "=" and re.fullmatch(r"(?:[ \d]*\d )?[-+ ]?[\w.]*", before)
    is_type = value[0].isupper() and not name.isupper()
    return value if ends_line and (in_properties or (in_yaml and not is_type)) else None


def _stands_in(value: str) -> bool:
    return MASK in value or re.fullmatch(_STAND_IN, value[:200]) is not None


def _only_names(value: str, name: str) -> bool:
    """Whether it is a field's name, a variable's name or a label, as in `PASSWORD = "password"`."""
    letters = re.sub(r"[\W_]", "", value).lower()
    if name.replace("_", "").endswith(letters):
        return True
    is_name_or_label = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[A-Z][a-z]*(?: [A-Za-z']+)+[.:!?]? ?", value)
    is_joined = re.match(r" ?[+.,%] | ?\+\w", value)  # The end of one string and the start of the next.
    return bool(is_joined or (is_name_or_label and any(cue in letters for cue in _CUES)))


def _confidence(value: str) -> int:
    if looks_random(value) and not looks_made_up(value):
        return LIKELY if len(value) < 24 else CERTAIN
    is_word = re.fullmatch(r"[A-Za-z_. /:-]{1,200}", value) and not re.fullmatch(r"[A-Za-z-]{14,}", value)
    return POSSIBLE if len(value) < 6 or is_word or looks_made_up(value) else LIKELY
