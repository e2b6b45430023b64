import subprocess
import sys

OUTLIVES_ITS_MODULE = """
import os, sys
from reviewdesk.git import process

sys.kept = os, process  # Modules that are still in use at exit are emptied, the newest first.
os.kept = process.Git(".").start("version")
"""


def test_a_git_that_is_still_open_at_exit_prints_nothing():
    ended = subprocess.run([sys.executable, "-c", OUTLIVES_ITS_MODULE], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
