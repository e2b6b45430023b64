import json
import subprocess

import pytest
from ruff import find_ruff_bin

from reviewdesk.comments.sarif_export import to_sarif
from reviewdesk.errors import BadInput
from reviewdesk.events import Problem
from reviewdesk.sources.registry import findings_source
from tests.made import make_comment
from tests.sources.analyzers.test_analyzers import change, events_of, findings_of

FILES = {"a.py": "import os\nprint(missing)\n"}
TEXT = "Not defined."


@pytest.fixture
def read(tmp_path):
    async def read(content, target=None, name="found"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        source = findings_source([str(tmp_path / name)])
        return await findings_of(target or change(FILES, root=str(tmp_path)), [source])

    return read


def code_quality(**location):
    return [{"description": TEXT, "severity": "major", "location": {"path": "a.py", **location}}]


PYLINT = {"type": "error", "line": 2, "path": "a.py", "symbol": "undefined-variable", "message": TEXT}
ESLINT = [
    {"filePath": "a.py", "messages": [{"ruleId": "no-undef", "severity": 2, "message": TEXT, "line": 2}]}
]
CHECKSTYLE = (
    f'<checkstyle><file name="a.py"><error line="2" severity="error" message="{TEXT}"/></file></checkstyle>'
)


@pytest.mark.parametrize(
    "content",
    [
        ESLINT,
        {"results": ESLINT, "metadata": {"rulesMeta": {}}},
        f"\n> shop@1.0.0 lint\n> eslint -f json\n\n{json.dumps(ESLINT)}",
        code_quality(lines={"begin": 2}),
        code_quality(positions={"begin": {"line": 2, "column": 1}}),
        [PYLINT],
        {"messages": [PYLINT], "statistics": {}},
        {"file": "a.py", "line": 2, "type": "error", "message": TEXT},
        CHECKSTYLE,
        f'\ufeff<?xml version="1.0" encoding="UTF-8"?>\r\n{CHECKSTYLE}\r\n',
        f"a.py:2: error: {TEXT}  [name-defined]\na.py:2: note: See the manual.\nFound 1 error in 1 file\n",
        f"************* Module a\na.py:2:6: E0602: {TEXT} (undefined-variable)\n\nYour code has been rated",
        f"./a.py:2:7: F821 {TEXT}\r\n",
        f"a.py:2:7:2:14: error: {TEXT}",
        f"\x1b[1ma.py:2:7: \x1b[31merror: \x1b[0m{TEXT}\n    2 | print(missing)\n      |       ^~~~~~~\n",
        f"C:\\shop\\a.py(2,7): error TS2304: {TEXT}",
        f"Started at 10:30: linting\n/ci/a.py:2:7: {TEXT} [Error/no-undef]\n\n1 problem\n",
        f"a.py:2:7: [error] {TEXT} (syntax)",
        f"a.py:2 DL3000 error: {TEXT}",
        f"a.py:2: B602[bandit]: HIGH: {TEXT}",
        f"[ERROR] a.py:2:7: {TEXT} [Names]",
    ],
    ids=range(21),
)
async def test_the_line_and_the_severity_are_kept(read, content):
    [finding] = await read(content)
    assert (finding.path, finding.line, finding.severity) == ("a.py", 2, "high")
    assert TEXT in finding.message


@pytest.mark.parametrize(
    "form", ["json", "json-lines", "rdjson", "sarif", "gitlab", "concise", "full", "pylint"]
)
async def test_ruff_itself_is_read_in_each_of_its_forms(read, tmp_path, form):
    def ruff(text):
        (tmp_path / "a.py").write_text(text)
        command = [
            find_ruff_bin(),
            "check",
            "--isolated",
            "--no-cache",
            "--select=F",
            f"--output-format={form}",
        ]
        return subprocess.run(
            [*command, "a.py"], cwd=tmp_path, capture_output=True, text=True, check=False
        ).stdout

    unused, undefined = await read(ruff(FILES["a.py"]))
    assert [(it.path, it.line, it.rule_code) for it in (unused, undefined)] == [
        ("a.py", 1, "F401"),
        ("a.py", 2, "F821"),
    ]
    assert undefined.severity == "high"
    assert unused.suggestion == ("" if "json" in form or form == "sarif" else None)
    assert await read(ruff("")) == []


async def test_a_note_of_its_own_and_an_error_on_a_file_are_findings(read):
    found = await read("a.py: error: Duplicate module\na.py:2:7: note: Double quote it. [SC2086]\n")
    assert [(it.line, it.severity) for it in found] == [(None, "high"), (2, "low")]


async def test_a_fix_from_eslint_is_placed_by_utf_16_offsets(read):
    source = "// 😀\nvar a = 1;\n"
    message = {"severity": 1, "message": "No var.", "line": 2, "fix": {"range": [6, 9], "text": "let"}}
    [finding] = await read(
        [{"filePath": "a.js", "source": source, "messages": [message]}], change({"a.js": source})
    )
    assert (finding.severity, finding.suggestion) == ("medium", "let a = 1;")


async def test_a_deletion_comes_back_through_sarif(read):
    log = to_sarif([make_comment("1", "model", "a.py", "Unused.", 1, code="import os", suggestion="")])
    [finding] = await read(log)
    assert (finding.line, finding.end_line, finding.suggestion) == (1, None, "")


@pytest.mark.parametrize(
    "content",
    [
        "Success: no issues found in 1 source file\n",
        "\n-----\nYour code has been rated at 10.00/10\n",
        '<checkstyle><file name="a.py"/></checkstyle>',
        [{"filePath": "a.py", "messages": []}],
        {"messages": [], "statistics": {}},
    ],
)
async def test_a_clean_run_has_no_findings(read, content):
    assert await read(content) == []


@pytest.mark.parametrize(
    "content",
    [
        [{"path": "a.py", "message": TEXT, "start": {"line": 2}}],
        [{"path": "a.py", "message": TEXT, "lineno": 2}],
        [{"path": "a.py:2", "message": TEXT}],
        [{"path": "a.py", "message": TEXT, "line": 2, "severity": 2}],
        [{"path": "a.py", "message": TEXT, "line": 2, "extra": {"severity": "ERROR"}}],
        [{"message": TEXT, "location": {"path": "a.py", "line": 2}}],
        code_quality(line=2),
        {"diagnostics": [{"message": TEXT, "file": "a.py", "line": 2}]},
        {"results": [], "errors": ["It crashed."]},
        {"runs": None},
        "a.py\n  2:7  error  Not defined  no-undef\n",
        "a.py:1: Unused.\na.py: line 2, col 7, Error - Not defined.\n",
        "a.py:1: Unused.\nTraceback (most recent call last):\n",
        "ruff: command not found\n",
        "2027-01-02T10:30:00: starting\n",
        "<testsuites/>",
        CHECKSTYLE[:-5],
        '<!DOCTYPE c [<!ENTITY a "b">]><checkstyle/>',
    ],
    ids=range(18),
)
async def test_another_shape_is_refused_with_the_way_out(read, content):
    with pytest.raises(BadInput, match="ask its tool for SARIF"):
        await read(content)


@pytest.mark.parametrize("name", ["scan.sarif", "scan.SARIF", "scan.sarif.json", "checkstyle.xml"])
async def test_an_empty_report_means_that_its_tool_failed(read, name):
    with pytest.raises(BadInput, match="is empty"):
        await read(" \n", name=name)


async def test_a_file_that_checkstyle_failed_on_makes_the_review_incomplete(tmp_path):
    (tmp_path / "found").write_text('<checkstyle><file name="a.py"><exception/></file></checkstyle>')
    [problem] = await events_of(change(FILES), [findings_source([str(tmp_path / "found")])])
    assert isinstance(problem, Problem)
    assert problem.incomplete


@pytest.mark.parametrize(
    ("changed", "content", "meant"),
    [
        (["web/index.js"], "index.js:1: No.", ["web/index.js"]),
        (["web/index.js", "index.js"], "index.js:1: No.", ["web/index.js"]),
        (["web/index.js", "index.js"], {"path": "index.js", "message": "No."}, ["index.js"]),
        (["index.js"], "index.js:1: No.", ["index.js"]),
        (["index.js"], "index.js:1: No.\nonly.js:1: No.", ["web/index.js", "web/only.js"]),
        (["index.js"], "../index.js:1: No.", ["index.js"]),
        (["web/index.js"], "web/index.js:1: No.", ["web/index.js"]),
    ],
)
async def test_paths_are_also_tried_from_the_current_folder(
    read, tmp_path, monkeypatch, changed, content, meant
):
    (tmp_path / "web").mkdir()
    files = dict.fromkeys(["index.js", "web/index.js", "web/only.js"], "a\n")
    for path in files:
        (tmp_path / path).touch()
    monkeypatch.chdir(tmp_path / "web")
    target = change(files | dict.fromkeys(changed, "b\n"), files, root=str(tmp_path))
    assert [finding.path for finding in await read(content, target)] == meant
