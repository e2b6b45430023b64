import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewdesk.comments.comment import Finding
from reviewdesk.comments.file_lines import FileVersions
from reviewdesk.comments.following import Follower
from reviewdesk.comments.pinning import Pinner
from tests.comments.test_pinning import change

COMMON = ["    return None", "    check(value)", "    value += 1", ""]


def pinned(text, line, versions, **fields):
    return Pinner(change(text, ""), versions).pin(
        Finding("src/app.py", "A problem.", line, **fields), "findings"
    )


def followed(comment, text, versions):
    return Follower(Pinner(change(text, ""), versions)).follow(comment)


def text_of(functions):
    return "".join(f"{text}\n" for function in functions for _, text in function)


@st.composite
def edited_files(draw):
    """Functions that share lines, before and after some edits. Each line is a (name, text) pair."""
    names = iter(range(10_000))

    def line(text=None):
        name = next(names)
        return name, f"    step_{name}()" if text is None else text

    def function():
        common = draw(st.lists(st.sampled_from(COMMON), unique=True, max_size=4))
        body = draw(st.permutations([*map(line, common), *(line() for _ in range(draw(st.integers(1, 3))))]))
        return [line(f"def function_{next(names)}(value):"), *body]

    before = [function() for _ in range(draw(st.integers(2, 5)))]
    after = [list(lines) for lines in before]
    # A function that is removed while a like one is added cannot be told from one that is renamed.
    growth = draw(st.sampled_from([["add", "copy"], ["remove"]]))
    for _ in range(draw(st.integers(1, 4))):
        one, other = (draw(st.sampled_from(after)) for _ in range(2))
        at, to = draw(st.integers(1, len(one) - 1)), draw(st.integers(1, len(other) - 1))
        match draw(st.sampled_from(["insert", "edit", "delete", "swap", "move", *growth])):
            case "insert":
                one.insert(at, line())
            case "edit":
                one[at] = line()
            case "delete" if len(one) > 2:
                del one[at]
            case "swap" if one is not other and len({one[at][1], other[to][1]} - set(COMMON)) == 2:
                one[at], other[to] = other[to], one[at]
            case "add":
                after.insert(after.index(one), function())
            case "copy":
                copy = [line(f"def copy_{next(names)}(value):"), *(line(text) for _, text in one[1:])]
                after.insert(after.index(other), copy)
            case "move":
                after.remove(one)
                after.insert(draw(st.integers(0, len(after))), one)
            case "remove" if len(after) > 1:
                after.remove(one)
    return before, after


@settings(max_examples=100)
@given(edited_files(), st.booleans())
def test_after_random_edits_a_comment_is_on_its_own_line_or_changed(files, keeps_version):
    before, after = files
    old, new = ([pair for function in side for pair in function] for side in files)
    versions = FileVersions()
    pinner = Pinner(change(text_of(before), ""), versions)
    follower = Follower(Pinner(change(text_of(after), ""), versions if keeps_version else FileVersions()))
    for number, (name, text) in enumerate(old, 1):
        comment = follower.follow(pinner.pin(Finding("src/app.py", "A problem.", number), "findings"))
        assert comment.changed or not text or new[comment.line - 1][0] == name
        untouched = any(function in after and (name, text) in function for function in before)
        in_order = [function for function in after if function in before]
        if keeps_version and text and untouched and in_order == [each for each in before if each in after]:
            assert not comment.changed


def test_a_changed_comment_keeps_its_code_and_comes_back_with_it():
    versions, text = FileVersions(), "def f(x):\n    y = 1 / x\n    return y\n"
    comment = pinned(text, 2, versions, end_line=3)
    changed = followed(comment, "import os\n" + text.replace("1 / x", "x and 1 / x"), versions)
    assert (changed.changed, changed.line, changed.code) == (True, 3, comment.code)
    assert followed(changed, text, versions) == comment


def test_a_suggestion_is_indented_with_its_code():
    versions, text = FileVersions(), "def f(x):\n    use(x)\n"
    comment = pinned(text, 2, versions, suggestion="    use(x, 1)")
    moved = followed(comment, "def f(x):\n    if x:\n        use(x)\n", versions)
    assert (moved.line, moved.suggestion) == (3, "        use(x, 1)")


@pytest.mark.parametrize(
    ("text", "symbol"),
    [
        (
            "class Cart(Base):\n    async def total(\n        self,\n    ) -> int:\n        HERE\n",
            "Cart.total",
        ),
        ('def query():\n    sql = """\nSELECT 1\n"""\n    HERE\n', "query"),
        ("def done():\n    pass\n\nif ready:\n    HERE\n", ""),
        ("func (c *Cart) Total(n int) (int, error) {\n\tif n > 0 {\n\t\tHERE\n\t}\n}\n", "Cart.Total"),
        ("public class A<T> extends B {\n  public List<T> all(int n)\n  {\n    HERE\n  }\n}\n", "A.all"),
        ("export const pay = async (n) => {\n  HERE\n};\n", "pay"),
        ("it('pays twice', () => {\n  HERE\n});\n", "it pays twice"),
        (
            "impl<T> Show for Cart<T> {\n    pub(crate) fn show<'a>(&self) {\n        HERE\n    }\n}\n",
            "Cart.show",
        ),
        ("static int\nread_all(char *name)\n{\n    HERE\n}\n", "read_all"),
        ("class Cart < Base\n  def total\n    HERE\n  end\nend\n", "Cart.total"),
    ],
)
def test_a_comment_knows_its_function(text, symbol):
    assert pinned(text, text[: text.index("HERE")].count("\n") + 1, FileVersions()).anchor.symbol == symbol
