"""Findings files of every format, read and placed."""

import json

from reviewdesk.comments.pinning import Pinner
from reviewdesk.comments.sarif_export import to_sarif
from reviewdesk.diff.reader import parse
from reviewdesk.diff.target import Target
from reviewdesk.encoding import decode
from reviewdesk.errors import BadInput
from reviewdesk.sources.findings.fields import ImportedFinding
from reviewdesk.sources.findings.files import read_findings
from reviewdesk.sources.findings.placing import fit_to_target
from tests.made import make_comment

TARGET = Target(
    "fuzz",
    "team",
    "review",
    parse(b"--- /dev/null\n+++ b/a.py\n@@ -0,0 +1,2 @@\n+x = 1\n+y = 2\n"),
    root="/shop",
)
FINDING = {
    "path": "file:///shop/a.py",
    "line": 1,
    "end_line": 2,
    "side": "new",
    "quote": "x",
    "category": "bug",
    "message": "No.",
}
SPAN = {"start": {"line": 1, "column": 2}, "end": {"line": 2, "column": 1}}
DIAGNOSTIC = {
    "message": "No.",
    "location": {"path": ".\\a.py", "range": SPAN},
    "severity": 2,
    "code": {"value": "F401"},
    "suggestions": [{"range": SPAN, "text": "z\n"}],
}
SARIF = to_sarif(
    [make_comment("1", "ruff", "a.py", "No {0}.", 1, 2, code="x = 1", suggestion="z", rule_code="F401")]
)
SARIF["runs"][0]["results"][0] |= {"ruleIndex": 0, "message": {"text": "[No](1) {0}.", "arguments": ["x"]}}
SARIF["runs"][0]["tool"]["driver"]["rules"][0]["properties"] = {"security-severity": "7.5", "tags": ["cwe"]}

SEEDS = [
    f"{json.dumps(FINDING)}\n{json.dumps(DIAGNOSTIC)}\n".encode(),
    f"Found:\r\n```json\r\n{json.dumps([FINDING], indent=1)}\r\n```".encode("utf-16"),
    json.dumps({"comments": [FINDING]}).encode(),
    json.dumps({"source": {"name": "ruff"}, "diagnostics": [DIAGNOSTIC]}).encode(),
    json.dumps(SARIF).encode(),
    b'[{"filename": "a.py", "location": {"row": 1}, "code": "F401", "message": "No.", "fix": {"edits": []}}]',
    b'[{"filePath": "a.py", "source": "x", "messages": [{"message": "No.", "fix": {"range": [0, 1]}}]}]',
    b'[{"description": "No.", "severity": "major", "location": {"path": "a.py", "lines": {"begin": 1}}}]',
    b'<checkstyle><file name="a.py"><error line="1" severity="error" message="No."/></file></checkstyle>',
    b"a.py:1:2: error: No.  [misc]\nE401 No.\n --> a.py:2:1\nFound 2 errors.\n",
]


def feed(data: bytes) -> None:
    try:
        reports = [it for it in read_findings(decode(data)) if isinstance(it, ImportedFinding)]
    except BadInput:
        return
    comments = [Pinner(TARGET).pin(finding, "findings") for finding in fit_to_target(reports, TARGET)]
    json.dumps(to_sarif(comments), ensure_ascii=False).encode()
