"""What the text above a patch says about the change: a mail's, or that of `git show`."""

import re
from email import message_from_bytes, message_from_string
from email.errors import MessageError
from email.header import decode_header, make_header
from textwrap import dedent

from reviewdesk.diff.target import ChangeDescription


def decoded_mail(data: bytes) -> bytes:
    """A saved mail with the transfer encoding of its body and attachments undone."""
    try:
        parts = [part.get_payload(decode=True) for part in message_from_bytes(data).walk()]
    except RecursionError:  # Parts within parts, without end.
        return data
    head = re.split(rb"\r?\n\r?\n", data, maxsplit=1)[0]
    return b"\n\n".join([head, *(part for part in parts if isinstance(part, bytes))])


def description_above(patch: bytes) -> ChangeDescription:
    text = patch[:50_000].decode(errors="replace")
    text = re.split(r"(?m)^(?:---$|--- |diff |Index: )", text, maxsplit=1)[0]
    shown_by_git = text.startswith("commit ")
    mail = message_from_string(text.partition("\n")[2] if shown_by_git else text)
    address = re.search(r"<([^<>\s]{1,254})>", str(mail["Author"] or mail["From"] or ""))
    author = address[1] if address else None
    body = dedent(text.partition("\n\n")[2]).strip()
    if shown_by_git:
        title, _, body = body.partition("\n")
        return ChangeDescription(title, body.strip(), author)
    if not mail["Subject"]:
        return ChangeDescription()
    return ChangeDescription(re.sub(r"^(?:\[[^]]*\] *)+", "", _subject(str(mail["Subject"]))), body, author)


def _subject(header: str) -> str:
    try:
        header = str(make_header(decode_header(header)))
    except (LookupError, ValueError, MessageError):  # An unknown character set: show it as it came.
        return header
    return " ".join(header.split())
