"""Does the diff reader agree with `git diff --numstat` on a real repository's last commits?

python -m benchmarks.numstat REPOSITORY [COMMITS]
"""

import subprocess
import sys
import tempfile

from reviewdesk.config import Config
from reviewdesk.diff.reader import parse
from reviewdesk.review.targets import load_target


def git(folder, *words):
    return subprocess.check_output(["git", "-C", folder, "-c", "diff.algorithm=myers", *words])


def by_git(folder, *commits):
    fields, counts = (
        iter(git(folder, "diff", "--numstat", "-z", "-M", *commits).decode().split("\0")[:-1]),
        {},
    )
    for field in fields:
        added, removed, path = field.split("\t", 2)
        if not path:  # A rename: the old and the new name follow.
            _, path = next(fields), next(fields)
        counts[path] = None if added == "-" else (int(added), int(removed))
    return counts


def by_reader(diff):
    """Counted from the lines themselves, and checked against the counts that the files carry."""
    counts = {}
    for path in {file.path for file in diff.files}:
        files = diff.at(path)
        signs = [line.sign for file in files for line in file.lines()]
        counted = signs.count("+"), signs.count("-")
        assert counted == (sum(file.added for file in files), sum(file.removed for file in files))
        counts[path] = None if any(file.binary for file in files) else counted
    return counts


def main(folder, count="500"):
    history = (
        git(folder, "rev-list", "--parents", "--min-parents=1", f"-{count}", "HEAD").decode().splitlines()
    )
    agreed = files = 0
    with tempfile.TemporaryDirectory() as home:
        for commit, parent, *_ in map(str.split, history):
            expected = by_git(folder, parent, commit)
            *_, target = load_target(commit, Config(home, ""), cwd=folder)
            coloured = parse(git(folder, "diff", "-M", "--color=always", parent, commit))
            files += len(expected)
            if expected == by_reader(target.diff) == by_reader(coloured):
                agreed += 1
            else:
                print("differs:", commit)
    print(f"{agreed} of {len(history)} commits agree ({files:,} files), loaded and coloured. Target: all.")
    return agreed != len(history)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
