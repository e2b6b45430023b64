"""Whether the value that a secret's name was given is one, and how surely."""

import re
from typing import NamedTuple

from reviewdesk.secrets.names import (
    PASSWORD,
    NameStrength,
    SecretName,
    has_secret_word,
    is_auth,
    is_surely_secret,
    snake_case,
)
from reviewdesk.secrets.secret import (
    LIKELY,
    POSSIBLE,
    Secret,
    confidence_in,
    is_concatenation,
    is_placeholder,
    looks_like_example,
    looks_mixed,
    looks_random,
)

KEYWORD = (
    r"(?i:none|null|nil|undefined|true|false|yes|no|on|off|str|string|bytes|int|bool|boolean|any|text|number"
    r"|unknown|object|required|optional|include|omit|inherit|read|write|same-origin|enabled|disabled)"
)
_NOT_SECRET = (
    r"(?:required|nullable|sometimes)\|.*"  # A rule for validation.
    r"|\\(?:0?33|x1[bB]|e|u001[bB])\[.*"  # A terminal's colour.
    r"|(?:~|\.\.?)?/[a-z_.-]+(?:/[\w.-]*)*(?<![A-Z\d])"  # A path.
    r"|\d+(?:\.\d+){3,}"  # An address, or an object's identifier.
    r"|(?i:utf-?8|ascii|base64|hex|latin-?1)"
    r"|(?:arn|op|vault|env|file|classpath|ref\+\w+):[\w/].*"  # A place in a secret store.
)
_WORDS = r"[A-Za-z][a-z]+(?:[_-][a-z]+|[A-Z][a-z]{2,})*"
_SENTENCE = r"[A-Z][A-Za-z]*,?(?: [\w',]+)+[.:!?]? ?"


class NamedValue(NamedTuple):
    start: int
    end: int
    name: SecretName
    is_bare: bool = False  # It has no quotes of its own.
    is_direct: bool = True  # False if it only stands near the name, as an argument does.
    is_guess: bool = False  # It only shares a statement with the name.


def as_secret(text: str, value: NamedValue, in_settings: bool) -> Secret | None:
    written, name = text[value.start : value.end], value.name
    if is_placeholder(written) or _is_label(written, name) or is_concatenation(written):
        return None
    if re.fullmatch(_NOT_SECRET, written) or ("\n" in written and re.search(r"\S \S", written)):
        return None
    strength = name.strength if value.is_direct else min(name.strength, NameStrength.LONG)
    if strength == NameStrength.ANY:
        confidence = confidence_in(written)
    elif written.startswith(("./", "http")):
        return None
    elif strength == NameStrength.LONG and _is_long_word(written):
        is_sure = is_surely_secret(name.words) or in_settings or looks_mixed(written)
        confidence = confidence_in(written) if is_sure else POSSIBLE
    elif is_auth(name.words) and re.fullmatch(r"\S{16,}|(?=.*\d)\S{8,}|\w+:\S{8,}", written):
        confidence = LIKELY if looks_random(written) and not looks_like_example(written) else POSSIBLE
    elif looks_random(written):
        confidence = POSSIBLE
    else:
        return None
    if value.is_guess or (not value.is_direct and re.fullmatch(_WORDS, written)):
        confidence = POSSIBLE
    kind = "password" if "pass" in name.words or "pw" in name.words else "secret"
    return Secret(value.start, value.end, kind, kind, confidence)


def _is_long_word(value: str) -> bool:
    if re.fullmatch(
        rf"{KEYWORD}|[A-Za-z_]+(?:\.[A-Za-z_]+)+(?<!.{{16}})|[\\^].*|.*%[sd].*|--?[a-z-]+", value
    ):
        return False
    return " " not in value and len(value) >= (6 if looks_mixed(value) and not value.isdigit() else 8)


def _is_label(value: str, name: SecretName) -> bool:
    """Whether it is a field's name, a variable's name or a label, as in `PASSWORD = "password"`."""
    if value.istitle() and re.fullmatch(rf"(?:{PASSWORD}):?", value.lower()):
        return True
    letters = re.sub(r"[\W_]", "", value).lower()
    if name.words.replace("_", "").endswith(letters) or (" " in value and not value.isascii()):
        return True
    if "_" in name.words and snake_case(value).endswith(f"/{name.words}"):
        return True  # An action's type, as in `RESET_PASSWORD = "auth/RESET_PASSWORD"`.
    names = rf"[A-Z]+(?:_[A-Z]+)+|{_SENTENCE}|[a-z_]+(?:\.[A-Za-z_]+)+"
    if name.strength < NameStrength.ANY and (len(value) < 16 or not name.words.endswith("token")):
        names += r"|[A-Za-z]+(?:[_.:-][A-Za-z]+)+|[A-Za-z][a-z]+(?:[A-Z][a-z]{2,})+"
    return has_secret_word(value) and re.fullmatch(names, value) is not None
