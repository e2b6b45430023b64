from itertools import islice

import pytest

from reviewdesk.retry import backoff, retry


def twice_if_transient(error, retries):
    return (0, 5)[retries] if isinstance(error, ConnectionError) and retries < 2 else None


def failing(*errors):
    left = list(errors)

    def call():
        if left:
            raise left.pop(0)
        return "answer"

    return call


def test_a_call_is_repeated_after_each_pause_until_it_works():
    pauses = []
    assert retry(failing(ConnectionError(), ConnectionError()), twice_if_transient, pauses.append) == "answer"
    assert pauses == [0, 5]


def test_giving_up_raises_the_last_error_without_another_pause():
    pauses = []
    with pytest.raises(KeyError):
        retry(failing(ConnectionError(), KeyError()), twice_if_transient, pauses.append)
    assert pauses == [0]


def test_pauses_grow_up_to_the_longest():
    assert list(islice(backoff(1, 3, longest=10), 5)) == [1, 3, 9, 10, 10]
