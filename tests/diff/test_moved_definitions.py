import textwrap

import pytest

from reviewdesk.diff.moved_definitions import moved_definitions, without_moved
from reviewdesk.diff.reader import parse
from tests.view.scenes import numbered, patch_of

TOP = numbered(5) + "\n\n"
END = "\n\n" + numbered(30, "last_{0} = {0}\n")
TOTAL = "def total(items):\n    prices = [item.price for item in items]\n    return sum(prices)\n"
METHOD = "    def total(self):\n        prices = self.prices()\n        return sum(prices)\n"
SIZE = "    def size(self):\n        return len(self.items)\n\n"
GO = "func Total(items []Item) int {\n\tsum := add(items)\n\treturn sum\n}\n"
ROUTE = "app.use((request, reply) => {\n  check(request);\n  reply.end();\n});\n"
INNER = "    def helper():\n        return compute(limit)\n"
DECORATOR = '@route(\n    "/total",\n    login=True)\n'
C = "static int\ntotal(int a)\n{\n    return a;\n}\n"
LABELLED = "func Run() {\n\tstart()\nretry:\n\tlock()\n}\n"
RUBY = "def run\n  start\n  finish\nrescue Timeout\n  retry\nend\n"
CLOSURE = "  const done = () => {\n    release(lock);\n  };\n"


def moved_in(files):
    moved = moved_definitions(parse(patch_of(files)).files)
    return {path: [each.name for each in ends] for path, ends in moved.items()}


def across(before, after, top=TOP):
    return {"a": (top + before + END, top + END), "b": (top + END, top + after + END)}


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (across(TOTAL, TOTAL), "total"),
        (across(GO, GO), "Total"),
        (across(C, C), "total"),
        (across(DECORATOR + TOTAL, DECORATOR + TOTAL), "total"),
        (across("@cache\n" + TOTAL, "@cache\n" + TOTAL), "total"),
        (across(METHOD, METHOD, "class Cart:\n    limit = 1\n\n"), "Cart.total"),
        (across("class Cart:\n" + SIZE + METHOD, "class Cart:\n" + SIZE + METHOD), "Cart"),
    ],
)
def test_a_whole_definition_that_moved_is_found_at_both_ends(files, name):
    assert moved_in(files) == {"a": [name], "b": [name]}


@pytest.mark.parametrize(
    "files",
    [
        across(TOTAL, TOTAL.replace("sum", "max")),
        across(TOTAL, TOTAL + "    log(items)\n"),
        across("@login_required\n" + TOTAL, TOTAL),
        across(TOTAL, TOTAL.replace("\n", "\r\n")),
        across(DECORATOR + TOTAL, DECORATOR.replace("True", "False") + TOTAL),
        across("@login_required\n# Why.\n" + TOTAL, "# Why.\n" + TOTAL),
        across(C, C.replace("static int", "long")),
        across(LABELLED, LABELLED.replace("lock", "unlock")),
        across(RUBY, RUBY.replace("Timeout", "Exception")),
        across(CLOSURE, CLOSURE, "module.exports = function (app) {\n  start();\n"),
        across(CLOSURE, CLOSURE, "static struct job *make(int size) {\n  start();\n"),
        across(ROUTE, ROUTE),
        across(INNER, INNER, "def outer():\n    limit = 1\n"),
        across(INNER, INNER, "def outer():\n" + numbered(9, "    step_{0} = {0}\n")),
        {
            "a": (
                "def f():\n    lock()\n    read()\n    write()\n",
                "def f():\n    read()\n    write()\n    lock()\n",
            )
        },
    ],
)
def test_an_edit_or_a_move_whose_order_matters_is_not_one(files):
    assert moved_in(files) == {}


@pytest.mark.parametrize(("indent", "has_moved"), [("", True), ("    ", False)])
def test_under_gits_heading_of_a_class_a_method_has_moved_but_not_a_function_inside_one(indent, has_moved):
    top, code = (textwrap.indent(text, indent) for text in (numbered(9, "    step_{0} = {0}\n"), INNER))
    patch = patch_of(across(code, code, top)).replace(b" @@\n", b" @@ class Cart:\n")
    assert bool(moved_definitions(parse(patch).files)) == has_moved


def test_what_is_left_of_the_hunks_keeps_its_numbers_and_names_the_definition():
    _, file = parse(patch_of(across(TOTAL, "import os\n" + TOTAL + "LIMIT = 3\n"))).files
    moved = moved_definitions(parse(patch_of(across(TOTAL, "import os\n" + TOTAL + "LIMIT = 3\n"))).files)
    left = [line for hunk in without_moved(file.hunks, moved["b"]) for line in hunk.lines()]
    assert [line.text for line in left if line.sign == "+"] == ["import os", "def total(items):", "LIMIT = 3"]
    assert set(left) <= set(file.lines())
