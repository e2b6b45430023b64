"""Finding secrets in text, and hiding them.

Whatever may be a secret is masked; only what very likely is one gets reported. Each pattern is compiled
the first time that a plain substring search says it could match, and none backtracks without a bound.
"""

from typing import NewType

from reviewdesk.core.secrets.assignments import find_assignments
from reviewdesk.core.secrets.logins import find_logins
from reviewdesk.core.secrets.own import find_own_credentials
from reviewdesk.core.secrets.private_keys import find_private_keys
from reviewdesk.core.secrets.secret import MASK, Secret
from reviewdesk.core.secrets.tokens import find_tokens

__all__ = ["MASK", "Masked", "Secret", "find_secrets", "has_mask", "mask", "mask_file"]

Masked = NewType("Masked", str)  # Text whose secrets are hidden. Only this package makes it.

_PASSES = 4  # A mask can make a word boundary, and so bring to light a secret that touched the first.


def find_secrets(text: str) -> list[Secret]:
    """In order and without overlaps. None holds a line feed. The text may have diff signs or not."""
    lowered = text.encode("ascii", "replace").lower().decode()  # Unlike `str.lower`, it keeps offsets.
    found = [
        *find_tokens(text),
        *find_private_keys(text),
        *find_logins(text, lowered),
        *find_assignments(text, lowered),
        *find_own_credentials(text),
    ]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            first = merged[-1]
            surest = max(first, secret, key=lambda secret: secret.confidence)
            merged[-1] = surest._replace(start=first.start, end=max(first.end, secret.end))
        else:
            merged.append(secret)
    return merged


def mask(text: str) -> Masked:
    """Hide every secret. The line count stays, and masking again changes nothing."""
    for _ in range(_PASSES):
        if not (secrets := find_secrets(text)):
            break
        starts, ends = (
            [0, *(secret.end for secret in secrets)],
            [*(secret.start for secret in secrets), len(text)],
        )
        text = MASK.join(text[start:end] for start, end in zip(starts, ends, strict=True))
    return Masked(text)


def mask_file(path: str, text: str) -> Masked:
    """A file's text, or a part of it, without diff signs. The line count stays."""
    return mask(text)


def has_mask(text: str) -> bool:
    return MASK in text
