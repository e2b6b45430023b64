"""The thread that answers keys. Storage never makes it wait for another process."""

from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager

_threads: list[int] = []


@contextmanager
def answering_keys() -> Iterator[None]:
    _threads.append(thread := get_ident())
    try:
        yield
    finally:
        _threads.remove(thread)


def is_key_thread() -> bool:
    return get_ident() in _threads
