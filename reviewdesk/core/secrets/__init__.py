"""Finding secrets in text, and hiding them.

Whatever may be a secret is masked; only what very likely is one gets reported. Each pattern is compiled
the first time that a plain substring search says it could match, and none backtracks without a bound.
"""

from reviewdesk.core.secrets.passwords import find_passwords
from reviewdesk.core.secrets.private_keys import find_private_keys
from reviewdesk.core.secrets.secret import MASK, Secret
from reviewdesk.core.secrets.tokens import find_tokens

__all__ = ["MASK", "Secret", "find_secrets", "has_mask", "mask"]


def find_secrets(text: str) -> list[Secret]:
    """In order and without overlaps. None holds a line feed. The text may have diff signs or not."""
    found = [*find_tokens(text), *find_private_keys(text), *find_passwords(text)]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            first = merged[-1]
            surest = max(first, secret, key=lambda secret: secret.confidence)
            merged[-1] = surest._replace(start=first.start, end=max(first.end, secret.end))
        else:
            merged.append(secret)
    return merged


def mask(text: str) -> str:
    """Hide every secret. The line count stays, and masking again changes nothing."""
    kept, position = [], 0
    for secret in find_secrets(text):
        kept.append(text[position : secret.start])
        position = secret.end
    return MASK.join([*kept, text[position:]])


def has_mask(text: str) -> bool:
    return MASK in text
