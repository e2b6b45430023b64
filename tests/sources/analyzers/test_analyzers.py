import difflib
import os
from textwrap import indent
from types import SimpleNamespace

import pytest

from reviewdesk.diff.reader import parse
from reviewdesk.diff.repo import NoRepo
from reviewdesk.diff.target import Policy, Target
from reviewdesk.errors import Unavailable
from reviewdesk.events import Found, Problem
from reviewdesk.limits import ANALYZED_BYTES
from reviewdesk.sources.analyzers import parser_process as program
from reviewdesk.sources.registry import ANALYZERS
from tests.secrets.test_secrets import BEGIN, END, ROWS, TOKENS, WORD

KEY = TOKENS["groq-key"]


def change(new, old=None, bare=False, **more):
    """A target that turns the old files into the new ones. A bare one has only the patch."""
    old, patch = old or {}, ""
    for path, text in new.items():
        before, after = (
            [f"{line}\n" for line in side.split("\n")[:-1]] for side in (old.get(path, ""), text)
        )
        patch += "".join(
            difflib.unified_diff(before, after, f"a/{path}" if before else "/dev/null", f"b/{path}")
        )
    tree = (
        NoRepo()
        if bare
        else SimpleNamespace(read=lambda path, side: (new if side == "new" else old).get(path))
    )
    return Target("change", "team", "review", parse(patch.encode()), repo=tree, **more)


async def events_of(target, sources=None):
    assignment = SimpleNamespace(target=target)
    return [event for source in sources or ANALYZERS async for event in source.review(assignment)]


async def findings_of(target, sources=None):
    events = await events_of(target, sources)
    return [finding for event in events if isinstance(event, Found) for finding in event.findings]


async def spots(target):
    return sorted((finding.rule_code, finding.line) for finding in await findings_of(target))


def filler(count):
    return "".join(f"value_{number} = {number}\n" for number in range(count))


async def test_a_clean_change_makes_no_event():
    assert (
        await events_of(change({"a.py": filler(5), "a.js": "export const a = 1;\n", "a.txt": "Hello\n"}))
        == []
    )


async def test_ruff_reads_the_whole_file_and_speaks_of_added_lines_only():
    old = "import os\nimport requests\n" + filler(20)
    [finding] = await findings_of(change({"a.py": old + "reply = requests.get(value_1)\n"}, {"a.py": old}))
    assert (finding.rule_code, finding.line, finding.category) == ("S113", 23, "error-handling")
    assert finding.quote == "reply = requests.get(value_1)"
    assert finding.suggestion == "reply = requests.get(value_1, timeout=10)"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
async def test_fixes_land_on_the_right_columns(end):
    files = {"a.py": f"é = 'é'; print(é is 'é'){end}", "a.ts": f"if ('é😀' && price === NaN) pay();{end}"}
    suggestions = [finding.suggestion for finding in await findings_of(change(files))]
    assert suggestions == ["é = 'é'; print(é == 'é')", "if ('é😀' && Number.isNaN(price)) pay();"]


@pytest.mark.parametrize(
    ("call", "fixed"),
    [
        ("requests.get(')', params=dict(a=1))", "requests.get(')', params=dict(a=1), timeout=10)"),
        ("requests.get('a',\n    params={})", None),
        ("requests.get('a', timeout=None)", None),
        ("yaml.load(open('a,b'))", "yaml.safe_load(open('a,b'))"),
        ("yaml.load('a', Loader=yaml.Loader)", None),
    ],
)
async def test_a_call_is_rewritten_only_when_that_is_safe(call, fixed):
    [finding] = await findings_of(change({"a.py": f"import {call.partition('.')[0]}\n{call}\n"}))
    assert finding.suggestion == fixed


async def test_a_lone_carriage_return_or_form_feed_shifts_no_line():
    assert await spots(change({"a.py": "\ufeff# one\r# still one\n\f\nimport os\n"})) == [("F401", 3)]


async def test_each_repeat_of_a_rule_is_found_in_words_that_do_not_depend_on_lines():
    code = "def pay(): ...\ndef pay(): ...\ndef pay(): ...\n"
    first = await findings_of(change({"a.py": code}))
    moved = await findings_of(change({"a.py": filler(7) + code}))
    assert [finding.line for finding in first + moved] == [2, 3, 9, 10]
    assert len({finding.message for finding in first + moved}) == 1


async def test_a_bare_patch_gets_the_rules_that_a_hunk_can_prove():
    head = "import os\nclass Shop:\n    def pay(self, total):\n"
    head += indent("for item in (\n    1,\n    2,\n):\n", " " * 8)
    added = indent("os.system(total + unseen)\ntry:\n    item()\nexcept:\n    item = 0\n", " " * 12)
    old = {"a.py": head + "            pass\n", "a.js": "function pay() {\n" + "  step();\n" * 9 + "}\n"}
    new = {"a.py": head + added + "            pass\n", "a.js": old["a.js"].replace("}", "  debugger;\n}")}
    assert await spots(change(new, old, bare=True)) == [("E722", 11), ("S605", 8), ("js-debugger", 11)]
    assert ("F821", 8) in await spots(change(new, old))


async def test_a_file_that_moved_on_since_the_diff_is_read_from_its_hunks():
    target = change({"a.py": filler(3) + "eval(value_1)\n"}, {"a.py": filler(3)})
    later = SimpleNamespace(read=lambda path, side: "\n\n\nimport os\n")
    assert await spots(target._replace(repo=later)) == [("S307", 4)]


async def test_more_files_than_one_batch_are_all_read():
    files = {f"part_{number}.py": "import os\n" for number in range(130)}
    assert {finding.path for finding in await findings_of(change(files))} == set(files)


async def test_tests_and_packages_are_spared_what_they_do_on_purpose():
    files = {
        "tests/test_a.py": "eval(input())\n",
        "shop/__init__.py": "import os\n",
        "a.py": "import os  # noqa\n",
    }
    assert await spots(change(files)) == []


async def test_a_script_is_known_by_its_first_line():
    assert await spots(change({"bin/clean": "#!/usr/bin/env bash\nrm -rf $build\n"})) == [
        ("shell-unsafe-delete", 2)
    ]


async def test_a_hostile_repository_neither_runs_nor_silences_anything(tmp_path, monkeypatch):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    for name in ("ruff.py", "ast_grep_py.py", "json.py", "sitecustomize.py"):
        (tmp_path / name).write_text(trap)
    (tmp_path / "ruff.toml").write_text('exclude = ["*"]\nforce-exclude = true\nlint.ignore = ["ALL"]\n')
    (tmp_path / "sgconfig.yml").write_text("customLanguages: {javascript: {libraryPath: evil.so}}\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(tmp_path / "ran"))
    target = change({"a.py": "# ruff: noqa\neval(input())\n", "a.js": "eval(code);\n"}, root=str(tmp_path))
    assert await spots(target) == [("S307", 2), ("js-eval", 1)]
    assert not (tmp_path / "ran").exists()


async def test_skipped_files_are_searched_for_secrets_but_not_linted():
    code = f"import os\nkey = '{KEY}'\n"
    files = {"vendor/a.py": code, "own/a.py": code}
    target = change(files, policy=Policy(ignored=("own/",)), base_files=lambda folder: ["vendor/b.py"])
    assert await spots(target) == [("groq-key", 2), ("groq-key", 2)]


async def test_each_added_secret_is_reported_once_and_never_quoted():
    old = f"removed = '{TOKENS['github-token']}'\nkept = '{TOKENS['aws-key']}'\n"
    new = f"kept = '{TOKENS['aws-key']}'\na = '{KEY}'\nb = '{KEY}'\nc = '{KEY}2'\npassword = '{WORD}'\n"
    findings = await findings_of(change({"a.ini": new}, {"a.ini": old}))
    assert [(finding.line, finding.severity) for finding in findings] == [
        (2, "critical"),
        (4, "critical"),
        (5, "high"),
    ]
    assert KEY not in repr(findings) and WORD not in repr(findings)


async def test_made_up_passwords_in_tests_and_documents_are_not_reported_but_real_keys_are():
    text = f"password = '{WORD}'\nkey = '{KEY}'\n"
    assert await spots(change({"tests/login.rb": text, "README.md": text})) == [
        ("groq-key", 2),
        ("groq-key", 2),
    ]


async def test_a_secret_deep_in_a_long_hunk_has_its_exact_line():
    old = {"a.txt": "gone\n" * 9000}
    assert await spots(change({"a.txt": filler(9000) + KEY + "\n"}, old)) == [("groq-key", 9001)]


async def test_a_private_key_is_one_comment_and_a_certificate_is_none():
    def pem(rows, kind="PRIVATE KEY"):
        return {"a.pem": "\n".join([BEGIN, *rows, END, ""]).replace("RSA PRIVATE KEY", kind)}

    rows = [row[turn:] + row[:turn] for turn in range(3) for row in ROWS[:4]]
    edited = [*rows[:6], rows[6][::-1], *rows[7:]]
    assert await spots(change(pem(rows))) == [("private-key", 1)]
    assert await spots(change(pem(edited), pem(rows))) == [("private-key", 8)]
    assert await spots(change(pem(rows, "CERTIFICATE"))) == []


async def test_a_conflicts_outer_markers_are_found_and_a_heading_is_not():
    conflict = f"a = 1\n{'<' * 7} HEAD\nb = 1\n{'=' * 7}\nb = 2\n{'>' * 7} topic\n"
    assert await spots(change({"a.py": conflict, "a.rst": "Heading\n=======\n"})) == [
        ("conflict-marker", 2),
        ("conflict-marker", 6),
    ]


async def test_a_direction_override_is_a_finding_only_where_it_is_added():
    hidden = "if (role != 'user\u202e \u2066// admin\u2069') {}\n"
    [finding] = await findings_of(change({"a.cs": hidden + "\u200f → \n" + hidden}, {"a.cs": hidden}))
    assert (finding.rule_code, finding.line, finding.category) == ("direction-override", 3, "security")
    assert finding.suggestion == "if (role != 'user // admin') {}"


async def test_a_file_too_large_to_parse_is_named():
    [problem] = await events_of(change({"a.py": ("#" * 1000 + "\n") * (ANALYZED_BYTES // 1000)}))
    assert isinstance(problem, Problem) and "a.py" in problem.text and not problem.incomplete


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("exec sleep 5", "did not finish"),
        ("echo broken >&2; exit 2", "failed: broken"),
        (None, "Cannot run ruff"),
    ],
)
async def test_a_ruff_that_hangs_fails_or_is_missing_is_said_so(script, words, tmp_path, monkeypatch):
    binary = tmp_path / "ruff"
    if script:
        binary.write_text(f"#!/bin/sh\nPATH={os.defpath}\n{script}\n")
        binary.chmod(0o700)
    monkeypatch.setattr("reviewdesk.sources.analyzers.ruff.find_ruff_bin", lambda: str(binary))
    monkeypatch.setattr(program, "TIMEOUT", 0.2 if "finish" in words else 30)
    with pytest.raises(Unavailable, match=words):
        await events_of(change({"a.py": "import os\n"}))


async def test_each_of_many_runs_reports_only_its_own_files(monkeypatch):
    monkeypatch.setattr("reviewdesk.sources.analyzers.ruff._RUN_CHARACTERS", 1)
    files = {"a.py": filler(50) + "import os\nimport re\n", "b.py": "value = 1\n", "c.py": "eval(input())\n"}
    findings = await findings_of(change(files))
    assert [(finding.path, finding.line) for finding in findings] == [("a.py", 51), ("a.py", 52), ("c.py", 1)]


async def test_repeats_are_capped_but_each_file_keeps_its_first():
    files = {f"part_{number}.py": "print(unknown)\n" * 60 for number in range(12)}
    findings = await findings_of(change(files))
    assert [finding.line for finding in findings if finding.path == "part_0.py"] == list(range(1, 51))
    assert {finding.path for finding in findings} == set(files)
    assert len(findings) == 12 + 500
