import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewdesk.diff.line_map import LineMap


@pytest.mark.parametrize(
    ("old", "new", "start", "length", "expected"),
    [
        ("a b c", "x y a b c", 1, 1, 3),
        ("a b c", "a x c", 1, 1, None),
        ("a b c d", "a b x c d", 1, 2, None),
        ("f R g R", "g R", 1, 1, None),
        ("f R g R", "g R", 3, 1, 1),
        ("f R", "e R f R", 1, 1, 3),
        ("f R", "f R g R", 1, 1, 1),
        ("if X else Y end", "if Y else X end", 1, 1, None),
        ("if X else Y end", "if Y else X end", 3, 1, None),
        ("p a b q", "p b a q", 1, 1, None),
        ("p a b q", "p b a q", 2, 1, None),
        ("f a b g c d e", "g c d e f a b", 1, 1, 5),
        ("a X b c d e", "a Z b c d X e", 1, 1, None),
        ("a X b c d X e", "a b c d X e", 1, 1, None),
    ],
)
def test_lines_are_followed_and_lookalikes_are_not(old, new, start, length, expected):
    assert LineMap(old.split(), new.split()).follow(start, length) == expected


def test_an_edited_line_has_a_replacement_and_a_removed_one_has_none():
    line_map = LineMap(["a", "b", "c", "d", "e"], ["x", "a", "B", "c", "e"])
    assert (line_map.replacement(1), line_map.replacement(3)) == (2, None)


@given(st.lists(st.sampled_from(["", *"abcde"])), st.lists(st.sampled_from(["", *"abcde"])))
def test_a_line_is_only_ever_followed_to_its_own_text(old, new):
    line_map = LineMap(old, new)
    found = {index: at for index in range(len(old)) if (at := line_map.follow(index)) is not None}
    assert all(old[index] == new[at] for index, at in found.items())
    assert [LineMap(old, old).follow(index) for index in range(len(old))] == list(range(len(old)))
