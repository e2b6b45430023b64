"""Who owns a log and a bank."""

import re
import zlib

PERSONAL = "personal"


def slug(team: str) -> str:
    """A name for the team's folder and bank. The hash keeps apart teams whose slugs would agree."""
    words = re.sub(r"[^a-z0-9]+", "-", team.lower())[-60:].strip("-") or "team"
    return f"{words}-{zlib.crc32(team.encode(errors='replace')):08x}"
