"""Make a git repository whose working tree differs from HEAD by about N lines.

    python -m benchmarks.make_repo 10000 OUT [--seed 1]

Writes OUT/repo and OUT/change.patch (its `git diff HEAD`). The same N and seed give
the same bytes. Files are Python- and JavaScript-like; most are edited, some added
or deleted. The first file of the diff, aaa_first.py, adds FIRST_MARKER in its first
hunk, for a benchmark to wait on, and is several screens long if N allows.
"""

import argparse
import os
import random
import subprocess
from pathlib import Path

NOUNS = [
    "order",
    "user",
    "cache",
    "token",
    "batch",
    "route",
    "event",
    "record",
    "invoice",
    "queue",
    "report",
    "session",
]
VERBS = ["load", "save", "parse", "merge", "build", "check", "fetch", "render", "update", "resolve"]
PYTHON = (
    ("    {a} = {v}_{b}({c}, limit={n})",),
    ("    if {a} is None or len({b}) > {n}:", '        raise ValueError("cannot {v} {a}")'),
    ("    for {a} in {b}.{c}s:", '        {c}["{a}_{n}"] = {a}.{v}()'),
    ("    # We {v} the {a} first, because the {b} may hold {n} {c}s.",),
    ('    log.debug("{v} %s in %d ms", {a}.id, {b}.elapsed + {n})',),
)
JAVASCRIPT = (
    ("  const {a}{n} = await {b}.{v}({{ {c}, retries: {n} }});",),
    ("  if (!{a} || {b}.length > {n}) {{", "    throw new Error(`cannot {v} ${{{c}}}`);", "  }}"),
    ("  {a}.items = {b}.filter(({c}) => {c}.size < {n}).map({v});",),
    ("  // We {v} the {a} first, because the {b} may hold {n} {c}s.",),
)
Block = list[str]


def fill(rng: random.Random, templates: tuple[str, ...]) -> Block:
    a, b, c = rng.sample(NOUNS, 3)
    words = {"a": a, "b": b, "c": c, "v": rng.choice(VERBS), "n": rng.randrange(1000)}
    return [template.format_map(words) for template in templates]


def function(rng: random.Random, python: bool) -> Block:
    head = "def {v}_{a}_{n}({b}, {c}):" if python else "async function {v}_{a}_{n}({b}, {c}) {{"
    lines = fill(rng, (head,))
    for _ in range(rng.randint(4, 12)):
        lines += fill(rng, rng.choice(PYTHON if python else JAVASCRIPT))
    return lines + fill(rng, ("    return {a}", "", "") if python else ("  return {a};", "}}", ""))


def edited_file(rng: random.Random, python: bool, budget: int) -> tuple[Block, Block, int]:
    """Return the old lines, the new lines and the count changed, at least `budget`."""
    old: Block = []
    new: Block = []
    changed = 0
    while changed < budget:
        block, roll = function(rng, python), rng.random()
        before, after = block, block
        if roll < 0.12:
            before = []
        elif roll < 0.17:
            after = []
        elif roll < 0.65:  # Word-level edits.
            noun = rng.choice(NOUNS)
            after = [line.replace(noun, f"next_{noun}") for line in block]
        changed += abs(len(before) - len(after))
        changed += 2 * sum(x != y for x, y in zip(before, after, strict=False))
        old += before
        new += after
    return old, new, changed


def write(path: Path, lines: Block) -> None:
    if lines:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n")
    else:
        path.unlink(missing_ok=True)


def git(repo: Path, *args: str) -> bytes:
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        env[f"GIT_{role}_NAME"] = "Bench"
        env[f"GIT_{role}_EMAIL"] = "bench@example.invalid"
        env[f"GIT_{role}_DATE"] = "2024-01-01T00:00:00Z"
    return subprocess.check_output(["git", "-c", "gc.auto=0", *args], cwd=repo, env=env)


def make(target: int, out: Path, seed: int = 1) -> Path:
    """Return the repository, `out`/repo."""
    rng, repo = random.Random(seed), out / "repo"
    repo.mkdir(parents=True)  # Refuses to write over an earlier run.
    old, new, changed = edited_file(rng, True, min(target // 2, 400))
    files = {"aaa_first.py": (old, ["FIRST_MARKER = True", *new])}
    while changed < target:
        python, roll = rng.random() < 0.6, rng.random()
        size = int(rng.lognormvariate(4.2, 1.0)) + 1
        old, new, count = edited_file(rng, python, min(size, (target - changed) // 3 + 1))
        if roll < 0.03:
            old, count = [], len(new)
        elif roll < 0.04:
            new, count = [], len(old)
        name = f"src/{rng.choice(NOUNS)}/{rng.choice(VERBS)}/{rng.choice(NOUNS)}_{len(files)}"
        files[name + (".py" if python else ".js")] = (old, new)
        changed += count
    git(repo, "init", "-q", "-b", "main")
    for name, (old, _) in files.items():
        write(repo / name, old)
    git(repo, "add", "-A")
    git(repo, "commit", "-q", "--allow-empty", "-m", "Base")
    for name, (_, new) in files.items():
        write(repo / name, new)
    git(repo, "add", "--intent-to-add", "--ignore-removal", ".")
    (out / "change.patch").write_bytes(git(repo, "diff", "HEAD"))
    return repo


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("lines", type=int, help="added plus removed lines")
    cli.add_argument("out", type=Path)
    cli.add_argument("--seed", type=int, default=1)
    options = cli.parse_args()
    made = make(options.lines, options.out, options.seed)
    print(git(made, "diff", "HEAD", "--shortstat").decode().strip())
