import os
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from reviewdesk.key_thread import answering_keys
from reviewdesk.store.locks import LockHeld, locked, open_locked


@pytest.mark.parametrize("name", ["", "new.lock"])
def test_a_folder_or_lock_file_has_one_holder_at_a_time(tmp_path, name):
    path = str(tmp_path / name)
    with locked(path), pytest.raises(BlockingIOError):
        open_locked(path, wait=False)
    os.close(open_locked(path, wait=False))


def test_a_missing_folder_is_not_made_into_a_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        open_locked(str(tmp_path / "team"))


def test_the_key_thread_is_refused_and_another_can_wait_for_it(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        with locked(str(tmp_path)):
            with answering_keys(), pytest.raises(LockHeld) as refused:
                open_locked(str(tmp_path))
            waiting = pool.submit(refused.value.wait)
            assert wait([waiting], timeout=0.05).not_done
        waiting.result()
    os.close(open_locked(str(tmp_path), wait=False))
