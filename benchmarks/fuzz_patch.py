"""The diff reader either refuses its input, or returns hunks whose lines agree with their counts."""

from reviewdesk.diff.mail import description_above
from reviewdesk.diff.reader import parse
from reviewdesk.diff.saved_patches import starts_like_a_patch
from reviewdesk.diff.skips import never_sent, skip_reason
from reviewdesk.diff.target import Policy
from reviewdesk.errors import BadInput

_GIT = (
    b'diff --git "a/caf\\303\\251.js" "b/caf\\303\\251.js"\nindex 1111111..2222222 100644\n'
    b'--- "a/caf\\303\\251.js"\n+++ "b/caf\\303\\251.js"\n@@ -1,3 +1,3 @@ f()\n // @generated\n\n-b\n'
    b"\\ No newline at end of file\n+c\r\n@@ -9 +9,2 @@\n x\n+y\n"
    b"diff --git a/a b b/c d\nsimilarity index 100%\nrename from a b\nrename to c d\n"
    b"diff --git a/i.png b/i.png\nnew file mode 100644\nindex 0000000..3333333\n"
    b"Binary files /dev/null and b/i.png differ\n"
)
_PLAIN = (
    b"--- old/a.py\t2024-01-01 00:00:00\n+++ new/a.py\t2024-01-01 00:00:01\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
)
_MAIL = b"From 1234 Mon Sep 17 00:00:00 2001\nFrom: A <a@example.invalid>\nSubject: =?UTF-8?q?a=C3=A9?=\n"

SEEDS = [
    _GIT,
    _PLAIN * 2,
    _PLAIN.replace(b"\n", b"\r\n").decode().encode("utf-16"),
    b"".join(b"\x1b[1m%b\x1b[m\n" % line for line in _PLAIN.splitlines()),
    b"".join(b"> %b\n" % line for line in _PLAIN.splitlines()),
    _MAIL + b"\nWhy.\n---\n" + _GIT + b"-- \n2.39\n",
    _MAIL + b"Content-Transfer-Encoding: quoted-printable\n\n" + _PLAIN,
]


def feed(data: bytes) -> None:
    starts_like_a_patch(data)
    description_above(data)
    try:
        diff = parse(data)
    except BadInput:
        return
    for file in diff.files:
        assert file.path.encode()
        file.digest(), skip_reason(file, Policy()), never_sent(file)
        for hunk in file.hunks:
            signs = [line.sign for line in hunk.lines()]
            assert (signs.count("+"), signs.count("-")) == (hunk.added, hunk.removed)
            assert signs.count(" ") == hunk.old_count - hunk.removed == hunk.new_count - hunk.added
            assert len(signs) == hunk.line_count
