"""The CPU time that related code adds to a review, git's included.

    python -m benchmarks.related_speed REPO [--commits 15] [--files 10000]

Each of the last small commits is reviewed with --dry-run, with related code and without. With --files, the
repository's source files are first copied into more folders until there are so many.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = Path(sys.executable).with_name("reviewdesk")
CODE = (".py", ".js", ".ts", ".tsx", ".go", ".java", ".kt", ".rs", ".c", ".h", ".cc", ".cs", ".php", ".rb")


def git(repo, *words, stdin=""):
    who = ("-c", "user.name=a", "-c", "user.email=a@example.com")
    done = subprocess.run(
        ["git", *who, *words], cwd=repo, input=stdin, capture_output=True, text=True, check=True
    )
    return done.stdout.strip()


def padded(repo, commit, copies, *parent):
    tree = git(repo, "mktree", "--missing", stdin="\n".join([git(repo, "ls-tree", commit), *copies]) + "\n")
    return git(repo, "commit-tree", tree, *parent, "-m", "Change")


def copies_of_the_code(repo, files):
    """Tree entries that bring the repository up to that many files."""
    rows = git(repo, "ls-tree", "-r", "HEAD").splitlines()
    code = [row for row in rows if row.endswith(CODE)]
    entries, missing = [], files - len(rows)
    while missing > 0:
        git(repo, "read-tree", "--empty")
        git(repo, "update-index", "--index-info", stdin="\n".join(code[:missing]) + "\n")
        entries.append(f"040000 tree {git(repo, 'write-tree', '--missing-ok')}\tcopy{len(entries)}")
        missing -= len(code)
    return entries


def cpu_seconds(repo, target, related):
    home = repo.parent / "home"
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f"[model]\nrelated_code = {str(related).lower()}\n")
    model = {"REVIEWDESK_BASE_URL": "http://127.0.0.1:9/v1", "REVIEWDESK_MODEL": "unused"}
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "REVIEWDESK_HOME": str(home), **model}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    words = ("review", target, "--dry-run", "--no-analyzers", "--no-memory")
    done = subprocess.run([COMMAND, *words], cwd=repo, env=env, capture_output=True, check=True, timeout=120)
    assert related or b"\nRelated code, unchanged: " not in done.stdout
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repo", type=Path)
    parser.add_argument("--commits", type=int, default=15)
    parser.add_argument("--files", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        git(folder, "clone", "-q", "--shared", "--no-checkout", str(args.repo.resolve()), "repo")
        copies, added = copies_of_the_code(repo, args.files), []
        for commit in git(repo, "rev-list", "--no-merges", "--min-parents=1", "-500", "HEAD").split():
            names = git(repo, "diff-tree", "-r", "--name-only", f"{commit}^", commit).splitlines()
            if len(names) <= 15 and any(name.endswith(CODE) for name in names):
                target = padded(repo, commit, copies, "-p", padded(repo, f"{commit}^", copies))
                added.append(cpu_seconds(repo, target, True) - cpu_seconds(repo, target, False))
            if len(added) == args.commits:
                break
    print(f"{len(added)} commits: median {statistics.median(added):.2f} s, most {max(added):.2f} s")


if __name__ == "__main__":
    main()
