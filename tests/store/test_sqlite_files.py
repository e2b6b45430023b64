import sqlite3
import threading

from reviewdesk.store import sqlite_files


def test_opening_waits_for_another_process_that_is_making_the_same_file(tmp_path):
    path = str(tmp_path / "new.sqlite")
    other = sqlite3.connect(path, check_same_thread=False)
    other.executescript("BEGIN IMMEDIATE; CREATE TABLE theirs (value);")
    finishing = threading.Timer(0.1, other.commit)
    finishing.start()
    connection = sqlite_files.connect(path, "CREATE TABLE IF NOT EXISTS ours (value);")
    finishing.join()
    assert connection.execute("SELECT name FROM sqlite_schema").fetchall() == [("theirs",), ("ours",)]
    assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
