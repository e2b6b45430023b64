import json

import pytest

from reviewdesk.comments.comment import Finding
from reviewdesk.comments.sarif_export import to_sarif
from reviewdesk.errors import BadInput
from reviewdesk.limits import FINDINGS_BYTES
from reviewdesk.sources.registry import findings_source
from tests.made import altered, make_comment
from tests.sources.analyzers.test_analyzers import change, findings_of

FILES = {"src/my app.py": "total = 1\nreply = get(url)\nprint(reply)\n", "app.py": "x = 1\n"}
PATH = "src/my app.py"
FIRST = {
    "path": PATH,
    "line": 2,
    "category": "error-handling",
    "severity": "high",
    "message": "No timeout: é",
}
SECOND = {"path": "app.py", "message": "Unclear."}
EXPECTED = [
    Finding(PATH, "No timeout: é", 2, category="error-handling", severity="high"),
    Finding("app.py", "Unclear."),
]
LINES = f"{json.dumps(FIRST, ensure_ascii=False)}\n{json.dumps(SECOND)}\n"


@pytest.fixture
def read(tmp_path):
    async def read(content, target=None):
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (tmp_path / "findings").write_bytes(text if isinstance(text, bytes) else text.encode())
        source = findings_source([str(tmp_path / "findings")])
        findings = await findings_of(target or change(FILES, root=str(tmp_path)), [source])
        return [finding._replace(written=None) for finding in findings]

    return read


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        [FIRST, SECOND],
        {"comments": [FIRST, SECOND]},
        "\n\n" + LINES.replace("\n", " \r\n\r\n"),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        f"Here is what I found:\n\n```json\n{LINES}```\nShall I fix them?",
        json.dumps(FIRST, indent=2) + json.dumps(SECOND, indent=2),
        [
            {
                "File": PATH,
                "Line": "2",
                "Category": "Error Handling",
                "SEVERITY": "Major",
                "body": "No timeout: é",
            },
            SECOND,
        ],
    ],
    ids=range(9),
)
async def test_each_form_gives_the_same_findings(read, content):
    assert await read(content) == EXPECTED


@pytest.mark.parametrize("content", ["", "[]", {"comments": []}, {"source": {"name": "vet"}}, {"runs": []}])
async def test_a_tool_may_have_found_nothing(read, content):
    assert await read(content) == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (LINES + "\nnot json\n", "line 4 is not valid JSON"),
        ('{"path": "a", "message": "b"\n' + LINES, "line 1 is not valid JSON"),
        ('{"path": "a", "message": "b\n' + LINES, "line 1 is not valid JSON"),
        (LINES + '{"path": "a", "mess', "line 3 is not valid JSON"),
        (LINES + '{"path": "a",\n', "line 3 is not valid JSON"),
        ('[\n {"path": "a"},\n oops\n]', "line 3 is not valid JSON"),
        (LINES + '{"path": "a"}', "line 3, 'message' is missing"),
        ('{"message": "a"}', "line 1, 'path' is missing"),
        ("{}", "line 1, 'path' is missing"),
        (LINES + "7", "line 3, a finding must be"),
        ([FIRST, FIRST | {"line": "two"}], "finding 2, 'line' must be"),
        ({"comments": [FIRST | {"side": "up"}]}, "comment 1, 'side' must be"),
        ({"runs": [{"results": [{}]}]}, "result 1, 'message' is missing"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(14),
)
async def test_a_bad_part_is_named(read, content, words):
    with pytest.raises(BadInput, match=words):
        await read(content)


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    with pytest.raises(BadInput, match="No such file"):
        findings_source([str(tmp_path / "absent")])
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(FINDINGS_BYTES + 1)
    with pytest.raises(BadInput, match="limit of 50 MB"):
        findings_source([str(tmp_path / "huge")])


async def test_paths_are_taken_as_tools_write_them(read, tmp_path):
    written = [
        f"./{PATH}",
        f"b/{PATH}",
        "src\\my app.py",
        f"{tmp_path}/{PATH}",
        (tmp_path / PATH).as_uri(),
        f"/home/runner/work/shop/shop/{PATH}",
        "C:\\code\\shop\\src\\my app.py",
        "file:///C:/code/shop/src/my%20app.py",
    ]
    assert {finding.path for finding in await read([FIRST | {"path": path} for path in written])} == {PATH}


async def test_a_path_is_not_mistaken_for_a_changed_file_of_the_same_name(read):
    target = change(FILES | {"lib/app.py": "same\n"}, {"lib/app.py": "same\n"})
    [finding] = await read([SECOND | {"path": "/ci/shop/lib/app.py"}], target)
    assert finding.path == "lib/app.py"


async def test_sarif_is_read_with_its_rules_fixes_and_waivers(read):
    def result(**more):
        location = {
            "artifactLocation": {"index": 0},
            "region": {"startLine": 2, "endLine": 3, "endColumn": 1},
        }
        return {
            "ruleIndex": 0,
            "message": {"id": "it", "arguments": ["url"]},
            "locations": [{"physicalLocation": location}],
        } | more

    rule = {
        "id": "py/ssrf",
        "messageStrings": {"it": {"text": "[{0}](1) is unchecked."}},
        "properties": {"security-severity": "9.1"},
    }
    piece = {
        "deletedRegion": {"startLine": 2, "startColumn": 13, "endColumn": 16},
        "insertedContent": {"text": "safe(url)"},
    }
    fix = {"artifactChanges": [{"artifactLocation": {"index": 0}, "replacements": [piece]}]}
    run = {
        "tool": {"driver": {"name": "Scanner", "rules": [rule]}},
        "artifacts": [{"location": {"uri": "my%20app.py", "uriBaseId": "SRC"}}],
        "originalUriBaseIds": {"SRC": {"uri": "file:///ci/src/"}},
        "results": [result(fixes=[fix]), result(suppressions=[{"kind": "inSource"}]), result(kind="pass")],
    }
    assert await read({"version": "2.1.0", "runs": [run]}) == [
        Finding(
            PATH,
            "url is unchecked.",
            2,
            category="security",
            severity="critical",
            suggestion="reply = get(safe(url))",
            author="Scanner",
            rule_code="py/ssrf",
        )
    ]


async def test_reviewdog_is_read_as_a_document_and_as_lines(read):
    diagnostic = {
        "message": "Unused.",
        "location": {"path": PATH, "range": {"start": {"line": 1, "column": 1}}},
        "code": {"value": "F841"},
        "suggestions": [{"range": {"start": {"line": 1}, "end": {"line": 2}}, "text": "reply = 1"}],
    }
    common = {"source": {"name": "ruff"}, "severity": "WARNING"}
    expected = Finding(
        PATH, "Unused.", 1, 2, "new", None, "maintainability", "low", "reply = 1", "ruff", "F841"
    )
    assert await read(common | {"diagnostics": [diagnostic]}) == [expected]
    assert await read(f"{json.dumps(common | diagnostic)}\n" * 2) == [expected] * 2


async def test_our_sarif_suppresses_what_is_held_or_rejected_and_reads_back(read):
    shown = make_comment(
        "1",
        "model",
        PATH,
        "No timeout.",
        2,
        code="reply = get(url)",
        category="bug",
        severity="critical",
        suggestion="pass",
    )
    others = [
        altered(shown, id="2", state="held", held_because="The team rejects this."),
        altered(shown, id="3", state="rejected"),
        make_comment("4", "own", PATH, "Keep this.", 7, side="old", state="accepted"),
        make_comment("5", "own", "", "Split the change."),
    ]
    log = to_sarif([shown, *others], ["The model failed."], complete=False)
    [run] = log["runs"]
    assert [len(result["suppressions"]) for result in run["results"]] == [0, 1, 1, 0, 0]
    assert run["results"][1]["suppressions"][0]["justification"] == "The team rejects this."
    assert run["invocations"][0]["executionSuccessful"] is False
    assert [finding[:9] for finding in await read(log)] == [
        (PATH, "No timeout.", 2, None, "new", "reply = get(url)", "bug", "critical", "pass"),
        (PATH, "Keep this.", 7, None, "old", None, None, "medium", None),
        ("", "Split the change.", None, None, "new", None, None, "medium", None),
    ]
