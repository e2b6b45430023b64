import sqlite3
from concurrent.futures import ThreadPoolExecutor
from threading import Timer

import pytest

from reviewdesk.diff.hunks import Diff
from reviewdesk.diff.target import Target
from reviewdesk.errors import Unavailable
from reviewdesk.store.cache import Cache
from reviewdesk.store.review_state import CommentEdit, ReadingPosition, ReadingState, UserWriting
from reviewdesk.store.reviews import ReviewStore, locate
from tests.made import make_comment

COMMENT = make_comment("abc", "model", "a.py", "Off by one.", 3, twins=("ruff",), state="accepted")
WRITING = UserWriting(
    (COMMENT._replace(report=COMMENT.report._replace(source="own")),),
    {"abc": CommentEdit("Mine.", None, "bug")},
    {"a.py:3": "Half"},
)


def stored(home, **limits):
    return ReviewStore(str(home), Cache(str(home), **limits), Target("main", "team", "branch:main", Diff()))


def test_a_review_comes_back_as_it_was_saved(home):
    reading = ReadingState(ReadingPosition("a.py", 3, comment="abc", row=5), {"a.py": "1-0-ff"}, (1, 2))
    store = stored(home)
    store.save_comments([COMMENT], [COMMENT._replace(id="def")], "me")
    store.save_reading(reading)
    store.save_writing(WRITING)
    again = stored(home)
    assert (again.comments(), again.reading(), again.writing()) == ([COMMENT], reading, WRITING)
    assert [comment.id for comment in again.inactive_comments()] == ["def"]
    assert locate(Cache(str(home)), "abc") == ("team", "branch:main", None, "me", COMMENT)


def test_the_cache_stays_within_its_bound_and_what_a_person_wrote_is_never_pruned(home):
    stored(home).save_writing(WRITING)
    cache = Cache(str(home), max_bytes=200_000)
    for number in range(200):
        cache.put("answer", str(number), "x" * 10_000)
    kept = [number for number in range(200) if cache.get("answer", str(number))]
    assert 5 < len(kept) <= 20
    assert kept[-1] == 199
    assert stored(home).writing() == WRITING


def test_a_value_with_a_changed_byte_is_gone_and_the_others_stay(home):
    cache = Cache(str(home))
    cache.put_many("kind", [("one", "the zebra is here"), ("other", "so is the café")])
    cache.drop_containing("nothing")  # This leaves everything in the one file.
    (file,) = (home / "cache").glob("*.sqlite")
    (copy := home / "copy" / "cache").mkdir(parents=True)
    (copy / file.name).write_bytes(file.read_bytes().replace(b"zebra", b"zebrb"))
    damaged = Cache(str(copy.parent))
    assert (damaged.get("kind", "one"), damaged.get("kind", "other")) == (None, "so is the café")
    damaged.drop_containing("café")
    assert damaged.get("kind", "other") is None


@pytest.mark.parametrize("damage", [lambda data: b"rubbish" * 999, lambda data: data[:4096] + b"\xff" * 9000])
def test_a_damaged_cache_starts_over(home, damage):
    Cache(str(home)).put("kind", "key", "value")
    (file,) = (home / "cache").glob("*.sqlite")
    content = damage(file.read_bytes())
    for part in (home / "cache").iterdir():
        part.unlink()
    file.write_bytes(content)
    cache = Cache(str(home))
    assert cache.get("kind", "key") is None
    cache.put("kind", "key", "again")
    assert cache.get("kind", "key") == "again"


def test_with_no_writable_home_the_cache_is_empty_and_writing_says_why(home):
    home.write_text("a file, where a folder should be")
    store = stored(home)
    store.save_comments([COMMENT], [], "me")
    assert store.comments() == []
    with pytest.raises(Unavailable, match="REVIEWDESK_HOME"):
        store.save_writing(WRITING)


def test_writing_from_a_newer_release_is_refused_untouched(home):
    stored(home).save_writing(WRITING)
    (file,) = home.rglob("writing/*.json")
    file.write_text('{"version": 99}')
    with pytest.raises(Unavailable, match="newer Review Desk"):
        stored(home).writing()
    assert file.read_text() == '{"version": 99}'


def test_two_desks_that_write_at_once_keep_all_that_each_wrote(home):
    def write(name):
        stored(home).change_writing(lambda writing: writing._replace(drafts=writing.drafts | {name: "text"}))

    names = [str(number) for number in range(20)]
    with ThreadPoolExecutor(4) as desks:
        list(desks.map(write, names))
    assert stored(home).writing().drafts.keys() == set(names)


def test_erasing_waits_for_another_writer_and_leaves_no_trace(home):
    cache = Cache(str(home))
    cache.put("kind", "key", "the zebra")
    other = sqlite3.connect(next(home.glob("cache/*.sqlite")), check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    (finishing := Timer(0.05, other.commit)).start()
    cache.drop_containing("zebra")
    finishing.join()
    assert not any(b"zebra" in file.read_bytes() for file in home.glob("cache/*"))
