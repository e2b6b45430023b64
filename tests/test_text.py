import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from reviewdesk.text import clean, one_line

HOSTILE = "\x00\x07\x08\x1b\r\x7f\x85\x9b\x9d\u202e\u2066\u200f\u2028\ud800"


@given(st.text(st.characters() | st.sampled_from(HOSTILE)))
def test_nothing_that_a_terminal_obeys_survives(text):
    cleaned = clean(text)
    assert not set(cleaned) & set(HOSTILE)
    assert {mark for mark in cleaned if unicodedata.category(mark) == "Cc"} <= {"\t", "\n"}
    assert not set(one_line(text)) & {"\t", "\n"}


def test_what_was_hidden_is_shown_and_ordinary_text_is_untouched():
    assert clean("a\x1b[2J\u202eb") == "a␛[2J<U+202E>b"
    assert clean("naïve\t日本語 👩‍💻 [bold]") == "naïve\t日本語 👩‍💻 [bold]"
