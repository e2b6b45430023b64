"""Masking the lines of a hunk."""

from collections.abc import Sequence

from reviewdesk.core.secrets import mask


def mask_sides(signs: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Each side is masked as a text of its own: a secret can span lines or stand below its name."""
    masked = list(texts)
    for changed in [sign for sign in "+-" if sign in signs] or ["+"]:
        side = [at for at, sign in enumerate(signs) if sign in (changed, " ")]
        if side:
            for at, text in zip(side, mask("\n".join(masked[at] for at in side)).split("\n"), strict=True):
                masked[at] = text
    return masked
