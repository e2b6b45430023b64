"""The fixtures are real tools' output for small broken programs in /srv/shop."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewdesk.diff.hunks import Diff
from reviewdesk.diff.target import Target
from reviewdesk.sources.checks.diagnostics import normalize_output, strip_escapes
from reviewdesk.sources.checks.locate import MAX_ERRORS, PathResolver, placed_errors

ROOT = "/srv/shop"
OUTPUTS = {path.stem: path.read_text() for path in (Path(__file__).parents[2] / "fixtures/checks").iterdir()}
NAMES = """
    main.py app/cart.py app/broken.py tests/test_cart.py tests/test_broken.py tests/unit.py src/Bad.java
    c/main.c c/link.c c/fail.c c/heap.c rs/bad.rs rs/src/main.rs gomod/bad/bad.go gomod/run/main.go
    gomod/cart/cart_test.go web/app.js web/syntax.js web/read.mjs web/a.test.js web/app.ts
"""
FILES = dict.fromkeys(NAMES.split(), "\n" * 500) | {
    "src/com/acme/Main.java": "package com.acme;" + "\n" * 20,
    "tools/Main.java": "\n" * 20,
    "src/com/acme/Integer.java": "package com.acme;" + "\n" * 900,
}
CART = [("app/cart.py", 5, "ZeroDivisionError"), ("tests/test_cart.py", 9, "AssertionError: assert 2.0 == 3")]
TSC = [("web/app.ts", 1, "TS2322: Type 'string'"), ("web/app.ts", 2, "TS2304: Cannot find name")]
EXPECTED = {
    "python": [("app/cart.py", 5, "ZeroDivisionError: division by zero")],
    "python-library": [("app/cart.py", 16, "JSONDecodeError")],
    "python-chained": [("app/cart.py", 12, "RuntimeError: bad cart <object object at 0x…>")],
    "python-syntax": [("app/broken.py", 1, "SyntaxError: invalid syntax")],
    "unittest": [("tests/unit.py", 6, "Lists differ")],
    "pytest": [*CART, ("app/cart.py", 16, "JSONDecodeError")],
    "pytest-short": [*CART, ("app/cart.py", 16, "JSONDecodeError")],
    "pytest-line": [*CART, ("", None, "JSONDecodeError")],
    "pytest-no": [
        ("tests/test_cart.py", None, text) for text in ("ZeroDivision", "assert 2.0", "JSONDecode")
    ],
    "pytest-collect": [("app/broken.py", 1, "SyntaxError: invalid syntax")],
    "javac": [("src/Bad.java", 3, "incompatible types"), ("src/Bad.java", 4, "symbol: variable missing")],
    "java": [("src/com/acme/Main.java", 6, "ArrayIndexOutOfBoundsException: Index 5")],
    "java-caused": [("src/com/acme/Main.java", 8, "NumberFormatException")],
    "gcc": [("c/main.c", 3, "error: ‘missing’ undeclared")],
    "gcc-link": [("c/link.c", 3, "undefined reference")],
    "clang": [("c/main.c", 3, "undeclared identifier 'missing'")],
    "c-assert": [("c/fail.c", 3, "Assertion `1 == 2' failed")],
    "asan": [("c/heap.c", 4, "heap-buffer-overflow")],
    "rustc": [("rs/bad.rs", 3, "error[E0308]: mismatched types: expected `i32`")],
    "cargo-run": [("rs/src/main.rs", 3, "index out of bounds")],
    "cargo-test": [("rs/src/main.rs", 8, "left: 2, right: 3")],
    "go-build": [("gomod/bad/bad.go", 4, "undefined: missing")],
    "go-panic": [("gomod/run/main.go", 4, "index out of range")],
    "go-test": [("gomod/cart/cart_test.go", 6, "got 2, want 3")],
    "tsc": TSC,
    "tsc-pretty": TSC,
    "node": [("web/app.js", 2, "TypeError: Cannot read properties")],
    "node-syntax": [("web/syntax.js", 1, "SyntaxError")],
    "node-module": [("web/read.mjs", 2, "ENOENT")],
    "node-test": [("web/a.test.js", 4, "2 !== 3")],
}


class Files(dict):
    def read(self, path, side):
        return self.get(path)


def findings(output, files=FILES, command="check", folder=""):
    target = Target("", "", "", Diff(), repo=Files(files), root=ROOT)
    shown = strip_escapes(output)
    places = PathResolver(target, files, folder, command, shown)
    return [report.finding for report in placed_errors(command, shown, places, ROOT)]


def spots(*args, **options):
    return [(finding.path, finding.line) for finding in findings(*args, **options)]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("tool", OUTPUTS)
def test_each_error_is_pinned_to_the_deepest_line_of_the_users_code(tool, ending):
    found = findings(OUTPUTS[tool].replace("\n", ending))
    assert [(finding.path, finding.line) for finding in found] == [error[:2] for error in EXPECTED[tool]]
    for finding, (_, _, text) in zip(found, EXPECTED[tool], strict=True):
        assert text in finding.message


def test_all_tools_can_fail_in_one_command():
    tools = ["python", "javac", "java", "gcc", "rustc", "go-panic", "tsc", "node"]
    found = spots("".join(OUTPUTS[tool] for tool in tools))
    assert found == [error[:2] for tool in tools for error in EXPECTED[tool]]


def test_of_files_with_one_name_the_command_its_folder_or_the_quoted_code_decides():
    files = {"main.c": "a\nb\n", "api/main.c": "a\nb\n", "web/main.c": "a\nreturn missing;\n"}
    error = "main.c:2:1: error: bad\n"
    assert spots(error, files) == [("main.c", 2)]
    assert spots(error, files, folder="api") == [("api/main.c", 2)]
    assert spots(error, files, command="cd api && gcc main.c") == [("api/main.c", 2)]
    assert spots(f"make: Entering directory '{ROOT}/api'\n{error}", files) == [("api/main.c", 2)]
    assert spots(f"{error}    2 | return missing;\n", files) == [("web/main.c", 2)]


def test_installed_packages_and_files_outside_the_repository_are_not_the_users_code():
    files = {"app.js": "\n\n", "node_modules/lib/index.js": "\n\n", "passwd": "\n\n"}
    stack = f"Error: no\n    at f ({ROOT}/node_modules/lib/index.js:1:1)\n    at {ROOT}/app.js:2:1\n"
    assert spots(stack, files) == [("app.js", 2)]
    assert spots("/etc/passwd:1: error: no\n", files) == [("", None)]


def test_an_error_in_a_system_header_is_pinned_where_it_was_included():
    output = "In file included from c/main.c:1:\n/usr/include/x.h:9:1: error: unknown type\n"
    assert spots(output) == [("c/main.c", 1)]


def test_times_and_addresses_in_a_log_are_not_errors_and_do_not_hide_a_linters_remarks():
    noise = "12:30:45: started\nlistening on localhost:8080: ok\n"
    assert findings(noise) == []
    [remark] = findings(f"{noise}app/cart.py:3:1: E302 expected 2 blank lines\n")
    assert (remark.line, remark.rule_code, remark.category) == (3, "E302", None)


def test_what_a_test_logged_is_not_another_error():
    logged = "----- Captured stderr call -----\napp/cart.py:1: connecting\n" + OUTPUTS["python-syntax"]
    output = OUTPUTS["pytest-short"].replace("______ test_mean", f"\n{logged}______ test_mean")
    assert spots(output) == [error[:2] for error in EXPECTED["pytest-short"]]


def test_a_flood_of_errors_is_cut():
    assert len(findings("".join(f"main.py:1: error: number {n}\n" for n in range(1000)))) == MAX_ERRORS + 1


def test_a_message_reads_the_same_on_every_run():
    def message(n):
        return (
            f"2026-01-0{n}T10:0{n}:00.{n}Z pid {n}00: <Cart at 0x7f860ca6c75{n}> Cart@1b6d358{n} took {n}.5s "
            f"in /tmp/pytest-{n}/a.txt, {ROOT}/app.py:{n}:4, line {n}"
        )

    assert normalize_output(message(1), ROOT) == normalize_output(message(2), ROOT)
    assert normalize_output(f"Index 5 out of bounds in {ROOT}/a.py", ROOT) == "Index 5 out of bounds in a.py"


def test_colours_links_and_progress_bars_leave_plain_text():
    assert (
        strip_escapes("\x1b[1;31m10%\r100%\x1b[0m \x1b]8;;http://a\x07done\x1b]8;;\x1b\\\r\n")
        == "100% done\n"
    )


LINES = sorted({line for output in OUTPUTS.values() for line in output.split("\n")})


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=20), max_size=30))
def test_shuffled_output_never_yields_a_place_that_does_not_exist(lines):
    for finding in findings("\n".join(lines)):
        assert finding.message
        assert finding.path in ("", *FILES)
