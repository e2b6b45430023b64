import random

import pytest

from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.rebasing import kept_hunks, rebased
from reviewdesk.diff.whole_files import hunks_between


def kept(old, new):
    file = FileDiff("f", "f", hunks=hunks_between("".join(old), "".join(new)))
    return [
        hunk._replace(
            lines=[
                each._replace(text=line.text + line.end)
                for each, line in zip(hunk.lines, raw.lines(), strict=True)
            ]
        )
        for hunk, raw in zip(kept_hunks(file), file.hunks, strict=True)
    ]


def lines(text):
    return [f"{word}\n" for word in text.split()]


@pytest.mark.parametrize(
    ("base", "present", "expected"),
    [
        ("a b c d e f g", "", "a b c MINE e f g"),
        ("x y a b c d e f g z", "", "x y a b c MINE e f g z"),
        ("a B c d e F g", "", "a B c MINE e F g"),
        ("a b c THEIRS e f g", "", "a b c MINE e f g"),
        ("a b c near d e f g", "", "a b c near MINE e f g"),
        ("a b c MINE e f g", "", "a b c MINE e f g"),
        ("a B c MINE e f g", "", "a B c MINE e f g"),
        ("a b c e f g", "", "a b c MINE e f g"),
        ("a b c near d e f g", "a b c near MINE e f g", "a b c near MINE e f g"),
    ],
)
def test_an_edit_is_made_again_on_a_base_that_has_moved_on(base, present, expected):
    hunks = kept(lines("a b c d e f g"), lines("a b c MINE e f g"))
    now = kept(lines(base), lines(present)) if present else []
    assert rebased(hunks, lines(base), now) == lines(expected)


def test_an_addition_beside_the_bases_own_stays_where_the_author_put_it():
    hunks, base = kept(lines("a b c"), lines("a b c MINE")), lines("a b c THEIRS")
    present = lines("a b c THEIRS MINE")
    assert rebased(hunks, base, kept(base, present)) == present


def test_any_change_is_rebuilt_on_its_own_base_and_passes_over_the_bases_distant_edits():
    rng = random.Random(16)
    for _ in range(200):
        old = [f"{rng.choice('abcde')}{rng.randrange(4)}\n" for _ in range(rng.randrange(1, 40))]
        new = list(old)
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(new) + 1)
            new[at : at + rng.randrange(3)] = [f"new{rng.randrange(99)}\n"] * rng.randrange(3)
        top = lines("p q r s")
        assert rebased(kept(old, new), old) == new
        assert rebased(kept(top + old, top + new), ["base\n", *top, *old]) == ["base\n", *top, *new]
