"""Evidence recall: when the proof of a defect lies outside the hunks, does a request hold it?

python -m benchmarks.context_bench REPO [--revision COMMIT] [--each 10]

A case is a real commit with one part undone, as if its author had forgotten it. The evidence is the
stale code that the author really did edit. No model is asked, and REPO is only read.

caller     a function was renamed, removed or given other parameters; one file still calls it the old way
same-file  the same, but the stale call is in the function's own file, over 10 lines from any edit
callee     calls pass other arguments; the definition, in another file, was left as it was
behaviour  a function's body changed; the edit beside its call in another file is missing (may be harmless)
companion  any small edit of another file is missing, chosen blind to names (may be harmless)
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate, groupby
from pathlib import Path
from typing import ClassVar, NamedTuple

from tests.world import COMMAND

KINDS = ("caller", "same-file", "callee", "behaviour", "companion")
CODE = re.compile(r"\.(py|go|[jt]sx?|java|kt|c|cc|cpp|cs|rs|php)$")
SKIP = re.compile(r"(?i)test|spec|mock|example|sample|vendor|generated|\.pb\.|\.min\.|\.d\.ts")
NAME = re.compile(
    r"\b(?!(?:for|while|switch|catch|return|func|function|async)\b)([A-Za-z_]\w{2,})(?:<[^<>()\n]*>)?\("
)
KEYWORD = re.compile(r"\b(def|fn|fun|function\*?|func( \(.*\))?) $")
TYPED, BODY = re.compile(r"[\w\s<>\[\],*&:?]*"), re.compile(r"\s*(:[^;=\n]+|throws [\w, .]+|const)?\s*\{")
INERT = re.compile(
    r"""\W*$|//|#|/\*|\* |import |from \S+ import |use |(\w+ )?"[\w./-]+"$"""
)  # Comments, imports.
PUNCTUATION = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|,(?!\s*\))|[][(){}]""")
Rows = list[str]  # A whole file as a diff: each row starts with " ", "+" or "-".


class Site(NamedTuple):  # A call or a signature.
    name: str
    rows: range
    arity: int
    defines: bool
    edited: bool


class Case(NamedTuple):
    kind: str
    path: str
    undone: Sequence[int]  # Rows of `path`.
    proofs: list[list[str]]  # One of these must be sent whole...
    causes: list[str]  # ...in a request that also holds one of these lines, if there are any.


def git(repo: Path, *args: str, stdin: str = "") -> str:
    env = {
        f"GIT_{who}_{key}": value
        for who in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "a"), ("EMAIL", "a@example.com"), ("DATE", "1700000000 +0000"))
    }
    env |= {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(
        ["git", *args], cwd=repo, env=env, input=stdin.encode(), capture_output=True, check=True
    )
    return done.stdout.decode(errors="replace")


def sites(rows: Rows, without: str) -> Iterator[Site]:
    kept = [at for at, row in enumerate(rows) if row[0] != without]
    text = "\n".join(rows[at][1:] for at in kept)
    for index, start in enumerate(accumulate((len(rows[at]) for at in kept[:-1]), initial=0) if kept else []):
        for name in NAME.finditer(text, start, start + len(rows[kept[index]]) - 1):
            before, depth, commas = text[start : name.start()], 1, 0
            for mark in PUNCTUATION.finditer(text, name.end(), name.end() + 800):
                depth += (mark[0] in "([{") - (mark[0] in ")]}")
                commas += mark[0] == "," and depth == 1
                if not depth:
                    inside = text[name.end() : mark.start()]
                    span = range(kept[index], kept[index + inside.count("\n")] + 1)
                    typed = TYPED.fullmatch(before) and not re.search(
                        r"\b(new|if|for|match|switch|while)\b", before
                    )
                    defines = bool(KEYWORD.search(before) or (typed and BODY.match(text, mark.end())))
                    if len(span) <= 14 and not before.lstrip().startswith(("//", "#", "*")):
                        edited = any(rows[at][0] != " " for at in span)
                        yield Site(name[1], span, commas + bool(inside.strip()), defines, edited)
                    break


def lines(rows: Rows, where: Sequence[int], signs: str) -> list[str]:
    found = [squeezed(rows[at][1:]) for at in where if rows[at][0] in signs]
    return [line for line in found if not INERT.match(line)]


def squeezed(text: str) -> str:
    return " ".join(text.split())


def candidates(files: dict[str, Rows]) -> Iterator[Case]:
    old, new = ({path: list(sites(rows, sign)) for path, rows in files.items()} for sign in "+-")
    edits = {path: [at for at, row in enumerate(rows) if row[0] != " "] for path, rows in files.items()}
    runs = {
        path: [[at for _, at in run] for _, run in groupby(enumerate(ats), lambda it: it[1] - it[0])]
        for path, ats in edits.items()
    }
    for home, rows in files.items():
        if len(edits[home]) <= 12:
            yield Case("companion", home, edits[home], [lines(rows, run, "-") for run in runs[home]], [])
        for it in (site for site in old[home] if site.defines):
            signature = rows[it.rows.start][1:]
            indent = len(signature) - len(signature.lstrip())
            closing = re.compile(rf".\s{{0,{indent}}}[^\s{{#]")
            end = next((at for at in range(it.rows.stop, len(rows)) if closing.match(rows[at])), len(rows))
            now = [site.arity for site in new[home] if site.defines and site.name == it.name]
            gone = it.edited and not any(site.name == it.name for found in new.values() for site in found)
            reshaped = it.edited and bool(now) and it.arity not in now
            head = lines(rows, it.rows, " -")
            body = [line for line in lines(rows, range(it.rows.stop, end), "+") if len(line) >= 16]
            for path, other in files.items():
                before, after = (
                    [s for s in side[path] if s.name == it.name and not s.defines] for side in (old, new)
                )
                stale = [s for s in before if s.edited and s.arity not in {a.arity for a in after}]
                if (gone or reshaped) and stale and path != home:
                    yield Case(
                        "caller", path, edits[path], [lines(other, s.rows, " -") for s in stale], head[:1]
                    )
                    if reshaped and (
                        calls := [line for s in after if s.edited for line in lines(other, s.rows, "+")]
                    ):
                        yield Case("callee", home, edits[home], [head], calls)
                elif (gone or reshaped) and stale:
                    undone = [at for run in runs[home] if set(run) & set(stale[0].rows) for at in run]
                    if len(undone) <= 14 and all(
                        at in undone or abs(at - undone[0]) > 10 for at in edits[home]
                    ):
                        yield Case("same-file", home, undone, [lines(rows, stale[0].rows, " -")], head[:1])
                elif (
                    not it.edited
                    and body
                    and path != home
                    and not any(s.defines and s.name == it.name for s in old[path])
                ):
                    near = [
                        lines(other, sorted({*s.rows, *run}), " -")
                        for s in before
                        for run in runs[path]
                        if len(run) <= 10
                        and lines(other, run, "-")
                        and 0 <= run[0] - s.rows.start <= len(s.rows) + 2
                    ]
                    if near and after and len(it.name) >= 6:  # Shorter names are too often another function.
                        yield Case("behaviour", path, edits[path], near, body)


def mined(repo: Path, revision: str, each: int, depth: int) -> Iterator[tuple[str, Case, str]]:
    """The newest `each` cases of each kind: the commit, the case and the file's stale text."""
    left = dict.fromkeys(KINDS, each)
    for commit in git(repo, "rev-list", "--no-merges", "--min-parents=1", f"-{depth}", revision).split():
        try:
            names = git(repo, "diff-tree", "-r", "--name-only", f"{commit}^", commit).splitlines()
            paths = [name for name in names if CODE.search(name) and not SKIP.search(name)]
            if len(paths) < 2 or len(names) > 15:
                continue
            diff = git(repo, "diff", "--no-renames", f"{commit}^", commit)
            if len(re.findall(r"(?m)^[-+]", diff)) > 500:
                continue
            whole = git(
                repo, "diff", "--no-renames", "--diff-filter=M", "-U99999", f"{commit}^", commit, "--", *paths
            )
        except subprocess.CalledProcessError:  # A snapshot or a partial clone lacks some files.
            continue
        parts = re.findall(r"(?ms)^\+\+\+ b/([^\n]+)\n@@[^\n]*\n(.*?)(?=^diff --git |\Z)", whole)
        files = {
            path: [row for row in text.split("\n") if row[:1] in (" ", "+", "-")] for path, text in parts
        }
        taken = set()
        for case in sorted(candidates(files), key=lambda it: sha256(f"{commit}{it}".encode()).digest()):
            if not left[case.kind] or case.kind in taken:
                continue
            rows, undone = files[case.path], set(case.undone)
            edited = [at for at, row in enumerate(rows) if row[0] != " " and at not in undone]
            shown = [part for part in diff.split("\ndiff --git ") if f"+++ b/{case.path}\n" not in part]
            seen = squeezed(
                " ".join([*shown, *(row for at in edited for row in rows[max(0, at - 3) : at + 4])])
            )
            # A proof that the plain diff happens to show, or that is too short to recognise, would be a gift.
            if proofs := [
                proof for proof in case.proofs if any(len(line) >= 16 and line not in seen for line in proof)
            ]:
                text = "".join(row[1:] + "\n" for at, row in enumerate(rows) if row[0] != "-+"[at in undone])
                taken.add(case.kind)
                left[case.kind] -= 1
                yield commit, case._replace(proofs=proofs), text
        if not any(left.values()):
            return


class Double(BaseHTTPRequestHandler):
    """An OpenAI-compatible server that records what it is sent, calls no tool and finds nothing."""

    requests: ClassVar[list[str]] = []

    def do_POST(self) -> None:
        contents = [
            it.get("content") or ""
            for it in json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        ]
        self.requests.append(
            "\n".join(
                it if isinstance(it, str) else "\n".join(p.get("text", "") for p in it) for it in contents
            )
        )
        self.answer(
            {
                "choices": [
                    {"finish_reason": "stop", "message": {"role": "assistant", "content": '{"comments": []}'}}
                ]
            }
        )

    def do_GET(self) -> None:
        self.answer({"data": [{"id": "double"}]})

    def answer(self, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def reviewed(repo: Path, commit: str, path: str, text: str, command: str, port: int) -> list[str]:
    """The requests for the case, from a repository with no work tree and no ref to the real commit."""
    with tempfile.TemporaryDirectory(prefix="context-bench-") as folder:
        scratch = Path(folder, "repo")
        git(Path(folder), "init", "-q", "repo")
        objects = git(repo, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (scratch / ".git/objects/info/alternates").write_text(objects)
        base = git(scratch, "rev-parse", f"{commit}^").strip()
        blob = git(scratch, "hash-object", "-w", "--stdin", stdin=text).strip()
        git(scratch, "read-tree", commit)
        git(scratch, "update-index", "--cacheinfo", git(scratch, "ls-tree", commit, path)[:6], blob, path)
        head = git(
            scratch,
            "commit-tree",
            git(scratch, "write-tree", "--missing-ok").strip(),
            "-p",
            base,
            "-m",
            "Change",
        ).strip()
        git(scratch, "update-ref", "HEAD", head)
        env = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "REVIEWDESK_HOME": f"{folder}/home",
            "REVIEWDESK_BASE_URL": f"http://127.0.0.1:{port}/v1",
            "REVIEWDESK_MODEL": "double",
        }
        Double.requests.clear()
        done = subprocess.run(
            [*shlex.split(command), "review", f"{base}..{head}", "--no-analyzers", "--no-memory"],
            cwd=scratch,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        if done.returncode:
            raise SystemExit(f"{commit}: the command exited with {done.returncode}\n{done.stderr}")
        return list(Double.requests)


def proves(request: str, case: Case) -> bool:
    text = squeezed(request)
    cause = not case.causes or any(line in text for line in case.causes)
    return cause and case.path in text and any(all(line in text for line in proof) for proof in case.proofs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repo", type=Path, help="any clone, bare or not")
    parser.add_argument("--revision", default="HEAD", help="where to start; pin it to compare runs")
    parser.add_argument("--each", type=int, default=10, help="cases of each kind")
    parser.add_argument("--depth", type=int, default=2000, help="commits to search")
    parser.add_argument("--command", action="append", help="default: this checkout's; repeat it to compare")
    parser.add_argument(
        "--log", type=Path, default=Path(os.devnull), help="one JSON line for each case and command"
    )
    args = parser.parse_args()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Double)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    results: dict[str, list[tuple[str, bool, list[int]]]] = {it: [] for it in args.command or [COMMAND]}
    with args.log.open("w") as log:
        for commit, case, text in mined(args.repo, args.revision, args.each, args.depth):
            for command, scores in results.items():
                requests = reviewed(args.repo, commit, case.path, text, command, server.server_port)
                hit, tokens = (
                    any(proves(it, case) for it in requests),
                    sorted(len(it) // 4 for it in requests),
                )
                scores.append((case.kind, hit, tokens))
                record = {
                    "command": command,
                    "commit": commit,
                    "hit": hit,
                    "tokens": tokens,
                    **case._asdict(),
                }
                print(json.dumps(record), file=log, flush=True)
    for command, scores in results.items():
        hits = {kind: [hit for it, hit, _ in scores if it == kind] for kind in KINDS}
        sizes = [size for _, _, tokens in scores for size in tokens]
        print(
            command,
            *(f"{kind} {sum(found)}/{len(found)}" for kind, found in hits.items()),
            sep="  ",
            end="  ",
        )
        print(f"tokens/case {sum(sizes) // max(1, len(scores))}  largest request {max(sizes, default=0)}")


if __name__ == "__main__":
    main()
