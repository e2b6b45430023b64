import pytest

from reviewdesk.insights.fix_edits import CurrentFile
from tests.made import make_comment

FILE = """\
def mean(prices):
    count = len(prices)
    log("mean")
    return sum(prices) / count


def size(prices):
    count = len(prices)
    return count
"""


def repair(new, source="model", line=4, old=FILE):
    lines = old.splitlines()
    above, below = "\n".join(lines[: line - 1]), "\n".join(lines[line:])
    comment = make_comment("id", source, "a.py", "", line, code=lines[line - 1], above=above, below=below)
    found = CurrentFile(new).edit_to(comment)
    return found and (found.replaced, found.fix)


@pytest.mark.parametrize("before", ["", "import os\n" * 100])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_changed_line_is_found_wherever_it_has_moved(before, ending):
    new = (before + FILE.replace("/ count", "/ (count or 1)") + before).replace("\n", ending)
    assert repair(new) == ("return sum(prices) / count", "return sum(prices) / (count or 1)")


def test_the_same_code_further_down_does_not_hide_the_edit():
    new = FILE.replace("len(prices)", "len(prices) or 1", 1)
    assert repair(new, line=2) == ("count = len(prices)", "count = len(prices) or 1")
    assert repair(new, line=8) is None


def test_a_guard_or_a_change_next_door_is_the_fix():
    guarded = FILE.replace("    return sum", "    if not count:\n        return 0\n    return sum")
    assert repair(guarded) == ("", "if not count:\n    return 0")
    assert repair(FILE.replace("len(prices)", "len(prices) or 1", 1))[1] == "count = len(prices) or 1"


def test_a_removed_line_has_an_empty_fix():
    assert repair(FILE.replace('    log("mean")\n', ""), line=3) == ('log("mean")', "")


@pytest.mark.parametrize(
    "new",
    [
        FILE,
        "import os\n" + FILE + "print(size([]))\n",
        FILE.replace("    ", "\t"),
        FILE.replace("    return sum", "    # count may be 0\n    return sum"),
        FILE.replace('log("mean")', 'log("average")'),
        FILE.replace("return count", "return count + 1"),
    ],
)
def test_edits_that_have_nothing_to_do_with_the_code_are_no_fix(new):
    assert repair(new) is None


def test_a_check_that_passes_vouches_for_more():
    assert repair(FILE.replace('log("mean")', "prepare()"), source="check") == ('log("mean")', "prepare()")
    assert repair("if a:\n    b()\n", "check", 2, old="if a:\nb()\n") == ("b()", "b()")


def test_the_only_first_or_last_line_of_a_file():
    assert repair("a(1)\n", line=1, old="a(0)\n") == ("a(0)", "a(1)")
    assert repair("import a\na(1)\nb()\n", line=1, old="a(0)\nb()\n") == ("a(0)", "import a\na(1)")
    assert repair("b()\ntry:\n    a(0, 1)\nexcept E:\n    c()\n", line=2, old="b()\na(0)\n")[1].endswith(
        "c()"
    )


def test_of_a_rewritten_file_only_the_likest_line_is_the_fix():
    new = "".join(f"other_{n}()\n" for n in range(9)) + "return sum(prices) / max(count, 1)\n"
    assert repair(new)[1] == "return sum(prices) / max(count, 1)"


def test_edits_to_adjacent_lines_are_each_their_own_fix():
    new = FILE.replace('"mean"', '"average"').replace("/ count", "/ (count or 1)")
    assert repair(new, line=3) == ('log("mean")', 'log("average")')
    assert repair(new, line=4) == ("return sum(prices) / count", "return sum(prices) / (count or 1)")
