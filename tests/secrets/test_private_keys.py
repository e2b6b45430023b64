"""Rows of base64 in a whole file are data, unless something shows that they are a key."""

import pytest

from reviewdesk.diff.repo import NoRepo
from reviewdesk.secrets import MASK, mask_file
from tests.secrets.test_secrets import BEGIN, END, ROWS
from tests.secrets.test_secrets_in_files import requests
from tests.sources.model.conftest import change

FULL_ROWS = ROWS[:-1]


def each(form, rows):
    return "".join(form.replace("§", row) + "\n" for row in rows)


def test_base64_data_reaches_the_model_from_a_whole_file_but_not_from_a_lone_hunk():
    old, new = (f'ICON = """\n{each("§", rows)}"""\n' for rows in (FULL_ROWS[:-1], FULL_ROWS))
    edited = change({"a.py": new}, {"a.py": old})
    assert FULL_ROWS[-1] in requests(edited)
    assert FULL_ROWS[-1] in requests(change({"a.py": new}))
    assert FULL_ROWS[-1] not in requests(edited._replace(repo=NoRepo()))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.pem", each("§", [BEGIN, *ROWS, END])),
        ("a.pem", each("§", [BEGIN, "Proc-Type: 4,ENCRYPTED", "", *ROWS])),
        ("a.java", each('out.append("§");', [BEGIN, *FULL_ROWS, END])),
        ("a.sh", each('echo "§" >> id', [BEGIN, *FULL_ROWS, END])),
        ("a.py", "BLOB = (\n" + each('    "§"', ["MIIE" + ROWS[0][4:], *ROWS[1:]]) + ")\n"),
        ("a.go", "var signingKey = `\n" + each("§", ROWS) + "`\n"),
        ("a.ppk", "Private-Lines: 6\n" + each("§", ROWS)),
        ("keyfile", each("§", ROWS)),
        ("a.md", "Paste this:\n" + each("§", ROWS)),
    ],
)
def test_a_key_is_masked_in_a_whole_file(path, text):
    masked = mask_file(path, text, whole=True)
    assert MASK in masked
    assert not any(row[4:] in masked for row in ROWS)
