"""Masking keeps the lines of any text, and is final."""

from reviewdesk.secrets import mask
from tests.secrets.test_secrets import BEGIN, END, ORDINARY, PASSWORD_FORMS, ROWS, TOKENS, WORD

SEEDS = [
    "\n".join(PASSWORD_FORMS).replace("@@", WORD).encode(),
    "\n".join(ORDINARY).encode(),
    " ".join(TOKENS.values()).encode(),
    "\n+".join([BEGIN, *ROWS, END]).encode(),
    "\\n".join([BEGIN, *ROWS, END]).encode(),
]


def feed(data: bytes) -> None:
    text = data.decode(errors="replace")
    masked = mask(text)
    assert masked.count("\n") == text.count("\n")
    assert mask(masked) == masked
