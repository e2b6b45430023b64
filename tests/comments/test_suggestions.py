import random

import pytest

from reviewdesk.comments.finding_json import finding_from
from reviewdesk.comments.suggestions import usable_suggestion
from tests.made import make_comment

MEAN = "def mean(xs):\n    total = sum(xs)\n>    result = total / len(xs)\n    return result\n\n\nx = 1"
OLD, NEW = "result = total / len(xs)", "result = total / max(1, len(xs))"
PAY = "function pay(a) {\n  if (a) {\n>    send(a);\n  }\n}"


def offered(suggestion, file=MEAN, path="m.py", source="model"):
    """What would replace the lines that are marked with ">"."""
    lines = file.split("\n")
    marked = [index for index, line in enumerate(lines) if line.startswith(">")]
    first, stop = marked[0], marked[-1] + 1
    comment = make_comment(
        *("id", source, path, "Fix it.", first + 1),
        code="\n".join(line[1:] for line in lines[first:stop]),
        above="\n".join(lines[:first]),
        below="\n".join(lines[stop:]),
        suggestion=suggestion,
    )
    return comment._replace(report=comment.report._replace(suggestion=usable_suggestion(comment))).replacement


@pytest.mark.parametrize(
    "suggestion",
    [
        NEW,
        f"    total = sum(xs)\n    {NEW}\n    return result",
        f"total = sum(xs)\n{NEW}\nreturn result\n",
        f"total = sum(xs)\n    {NEW}",
        f"{NEW}\nreturn result",
        f"def mean(xs):\n    total = sum(xs)\n    {NEW}\n    return result\n\nx = 1",
        f"-    {OLD}\n+    {NEW}",
        f"- {OLD}\n+ {NEW}",
        f"    -{OLD}\n    +{NEW}",
        f"+    {NEW}",
        f"+ {NEW}",
        f"--- a/m.py\n+++ b/m.py\n@@ -2,3 +2,3 @@\n"
        f"     total = sum(xs)\n-    {OLD}\n+    {NEW}\n     return result",
        f"```diff\n-    {OLD}\n+    {NEW}\n```",
        f"Use this:\n```python\n{NEW}\n```\nIt avoids the crash.",
        f"`{NEW}`",
    ],
)
def test_each_way_to_write_a_fix_gives_the_same_line(suggestion):
    assert offered(suggestion) == f"    {NEW}"


@pytest.mark.parametrize(
    "suggestion",
    [
        *("null", "None", "N/A", " ", "...", '"null"', "No fix needed.", "<remove this line>", "```\n```"),
        "Make sure that the list has items before you divide.",
        "Use max(1, len(xs))",
        "Guard against empty input",
        "add a check for the empty list",
        "You could return `0` early",
        "Prüfen Sie, ob die Liste leer ist.",
        f"{NEW}\n# ... rest of the function",
        f"...\n{NEW}",
        f"    {OLD}",
        "    return result",
        f"-    something = other\n+    {NEW}",
        f"-    {OLD}\n-    return result\n+    return total / max(1, len(xs))",
        f"    return result\n    {OLD}",
        f"try:\n    total = sum(xs)\n    {OLD}\nexcept TypeError:\n    result = 0",
        f"def mean(xs):\n    assert xs\n    total = sum(xs)\n    {NEW}\n    return result",
    ],
)
def test_what_cannot_replace_the_lines_is_not_offered(suggestion):
    assert offered(suggestion) is None


@pytest.mark.parametrize(
    ("path", "file", "suggestion"),
    [
        ("m.py", MEAN, f"    if not xs:\n        return result\n    {OLD}"),
        ("m.py", MEAN, "    return a if it is not None else the"),
        ("m.py", MEAN, "    # Make sure that the list has items.\n    result = 0"),
        ("m.py", '"""\n>Retruns the mean.\n"""', "Gives the mean of the list."),
        ("a.h", "/*\n>see COPYING for all details.\n*/", "Please see COPYING for all details."),
        ("m.py", "x = (\n    a\n>    - b\n)", "    - c\n    + d"),
        ("m.py", "a()\n>a()\nb()", "a()\nc()"),
        ("a.js", PAY, "    if (a.ok) {\n      send(a);\n    }"),
        ("a.js", "f(() => {\n>go();\n});", "each(() => {\n  go();\n});"),
        ("a.rb", "def f\n>  go\nend", "  if ok\n    go\n  end"),
        ("a.go", "type T struct {\n>\tname int\n}", "\tName string"),
        ("a.rs", ">use a::b;", "use a::c;"),
        ("a.sh", ">rm $x", "echo this is the end of it"),
        ("a.sql", ">DROP TABLE t;", "-- DROP TABLE t;"),
        ("a.yml", "steps:\n>- run: a", "- run: b"),
        ("a.yml", "on:\n>  push", "  - push"),
        ("a.md", "# Title\n>teh list", "Make sure that the list has items."),
        ("a.md", ">run it", "```sh\nrun it\n```"),
    ],
)
def test_a_sound_suggestion_is_left_as_it_is(path, file, suggestion):
    assert offered(suggestion, file, path) == suggestion


def test_a_repeated_closing_bracket_is_trimmed():
    assert offered("if (a) {\n  await send(a);\n}", PAY, "a.js") == "    await send(a);"


def test_a_diff_may_cover_part_of_a_range():
    assert offered("-b = 2\n+b = 3", ">a = 1\n>b = 2\nc = 3") == "a = 1\nb = 3"


@pytest.mark.parametrize("suggestion", ["", f"-    {OLD}", "    total = sum(xs)\n    return result"])
def test_a_suggestion_may_delete_its_lines(suggestion):
    assert offered(suggestion) == ""


@pytest.mark.parametrize("suggestion", ["null", "Make sure of it.", f"    {NEW}\n    return result"])
def test_a_persons_own_suggestion_is_left_alone(suggestion):
    assert offered(suggestion, source="own") == suggestion


@pytest.mark.parametrize(
    ("fields", "suggestion"),
    [
        ({"suggestion": ""}, None),
        ({"suggestion": "", "delete": False}, None),
        ({"delete": "false"}, None),
        ({"delete": True}, ""),
        ({"Delete": "true", "suggestion": "Remove the print."}, ""),
        ({"delete": True, "quote": "print(x)", "suggestion": "  print(x)"}, ""),
        ({"delete": True, "suggestion": "log(x)"}, "log(x)"),
    ],
)
def test_only_delete_asks_for_a_deletion(fields, suggestion):
    assert finding_from({"path": "a", "message": "No.", **fields}).suggestion == suggestion


def test_any_amount_of_context_is_trimmed():
    chance = random.Random(1)
    for _ in range(300):
        lines = [" " * chance.choice((0, 4, 8)) + f"value_{number} = f({number})" for number in range(9)]
        new = lines[4].replace("f(", "g(")
        above, below = lines[chance.randint(0, 4) : 4], lines[5 : chance.randint(5, 9)]
        plain = [*above, new, *below]
        rows = [*(" " + it for it in above), "-" + lines[4], "+" + new, *(" " + it for it in below)]
        file = "\n".join([*lines[:4], ">" + lines[4], *lines[5:]])
        assert offered("\n".join(plain), file) == offered("\n".join(rows), file) == new


LOOP = "def f(xs):\n    for x in xs:\n        add(x)\n>        log(x)\n    return total"
SCRIPT = "if true; then\n>  rm -rf $d/\nfi"


@pytest.mark.parametrize(
    ("path", "file", "suggestion"),
    [
        ("Dockerfile", ">FROM python", "Pin base image version"),
        ("a.html", "><img src=a>", "add alt text"),
        ("a.sql", ">WHERE x = NULL", "compare with IS NULL"),
        ("a.sh", SCRIPT, "quote $d to avoid word splitting"),
        ("a.sh", SCRIPT, "Bitte Variable quoten"),
        ("a.sh", SCRIPT, "变量需要加引号"),
        ("a.md", ">See teh docs.", 'Fix the typo: "teh" should be "the".'),
        ("m.py", LOOP, "Refactor"),
        ("m.py", LOOP, "{}"),
        ("m.py", LOOP, "# TODO: handle negative numbers"),
        ("m.py", LOOP, "log(x, 1)\nreturn total"),  # It would return inside the loop.
        ("m.py", LOOP, "def f(xs):\n    return sum(xs)"),  # It would define a function inside the loop.
    ],
)
def test_what_would_parse_but_is_no_replacement_is_not_offered(path, file, suggestion):
    assert offered(suggestion, file, path) is None


@pytest.mark.parametrize(
    ("path", "file", "suggestion", "written"),
    [
        ("a.sh", SCRIPT, 'rm -rf "$d"/\nfi', '  rm -rf "$d"/'),
        ("a.sh", SCRIPT, "if ok; then\n  rm -rf $d/\nfi", "  if ok; then\n    rm -rf $d/\n  fi"),
        ("a.sh", ">apt update", "sudo apt update", "sudo apt update"),
        ("a.html", "<ul>\n>  <li>a\n</ul>", "<li>a</li>\n</ul>", "  <li>a</li>"),
        ("Makefile", "all:\n>\tcc a.c", "    cc -O2 a.c\n    ls", "\tcc -O2 a.c\n\tls"),
        ("a.yml", "ports:\n>  - 80", "+  - 8080", "  - 8080"),
        ("a.md", ">See teh docs.", "```suggestion\nSee the docs.\n```", "See the docs."),
        ("m.py", LOOP, "# log(x)", "        # log(x)"),
    ],
)
def test_a_fix_is_fitted_to_its_file(path, file, suggestion, written):
    assert offered(suggestion, file, path) == written
