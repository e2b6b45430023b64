"""The user's own credentials, which are secret whatever they look like."""

import os
import re
from collections.abc import Iterator

from reviewdesk.secrets.secret import POSSIBLE, Secret

CREDENTIAL_VARIABLES = (
    "GROQ_API_KEY",
    "REVIEWDESK_API_KEY",
    "HINDSIGHT_API_KEY",
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
)
_SHORTEST = 8  # Local servers take a word such as "ollama" for a key, and code may say it too.


def find_own_credentials(text: str) -> Iterator[Secret]:
    # The environment is read here, so that no caller of `mask` can forget to pass them in.
    for variable in CREDENTIAL_VARIABLES:
        credential = os.environ.get(variable, "").strip()
        if len(credential) >= _SHORTEST and credential in text:
            for match in re.finditer(re.escape(credential), text):
                for line in re.finditer(r"[^\n]+", credential):
                    start = match.start() + line.start()
                    yield Secret(start, start + len(line[0]), "own-credential", "credential", POSSIBLE)
