"""Measure how well Review Desk learns, through its command line, on real review comments.

python -m benchmarks.learning_bench teams|rewordings --data DIR [--command reviewdesk] [--runs N]

teams       Scripted teams decide a stream of real comments. About one category label in nine is
            wrong, as a model's labels drift. Prints, for each team, the share of comments of unwanted
            kinds that were held back, and the share of correct, wanted ones lost with them.
            Two teams have finer tastes than a category. One rejects three topics, which the product is
            not told (topics.txt: model-labelled, a line for each comment); one rejects kinds of file.
            After each review a team answers the proposed rules. It knows its own taste: it confirms
            a rule if it wants fewer than a third of all the comments that the rule describes.
rewordings  A comment is rejected as wrong, its line moves, and a new comment arrives: another tool's
            wording of the same problem on that code (to hold back), a different problem on that
            code (to show), or the same problem on other code in the file (to show).
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.world import COMMAND

Row = dict[str, Any]
LABEL_DRIFT = 0.2
REVIEW_SIZE = 20
UNSCORED_REVIEWS = 2
RULE_SCOPE = ("category", "topic", "file_kind")
CATEGORIES = frozenset({"bug", "security", "performance", "maintainability"})
UNSHIPPED = (
    r"(?i)(?<![a-z])(tests?|testing|testutil|specs?|e2e|docs?|examples?|samples?)(?![a-z])|\.(md|rst)$"
)


@dataclass(frozen=True)
class Team:
    wants: frozenset[str]
    rejects_wrong_comments: bool
    slip_rate: float
    rejects_topics: frozenset[str] = frozenset()
    rejects_paths: str | None = None

    def cares_for(self, row: Row) -> bool:
        in_rejected_file = self.rejects_paths and re.search(self.rejects_paths, row["path"])
        return row["kind"] in self.wants and row["topic"] not in self.rejects_topics and not in_rejected_file


TEAMS = {
    "steady": Team(frozenset({"bug", "security"}), False, 0.0),
    "human": Team(frozenset({"bug", "security", "performance"}), True, 0.1),
    "polishing": Team(frozenset({"bug", "security", "maintainability"}), True, 0.1),
    "picky": Team(CATEGORIES, True, 0.1, rejects_topics=frozenset({"null-checks", "hard-coded", "naming"})),
    "shipping": Team(CATEGORIES, True, 0.1, rejects_paths=UNSHIPPED),
}


@dataclass(frozen=True)
class Desk:
    """The product, with a private home and no analyzer or memory server."""

    command: str
    home: Path
    model_url: str | None = None

    def run(self, *args: str, stdin: str = "") -> str:
        env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "REVIEWDESK_TEAM": "bench"}
        env |= {"HOME": str(self.home), "REVIEWDESK_HOME": str(self.home / "state")}
        if self.model_url:
            env |= {"REVIEWDESK_BASE_URL": self.model_url, "REVIEWDESK_MODEL": "local"}
        program, *options = shlex.split(self.command)
        argv = [os.path.abspath(shutil.which(program) or program), *options, *args]
        done = subprocess.run(argv, input=stdin, env=env, cwd=self.home, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{args[0]} exited with {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def comments(self, findings: list[Row], shift: int = 0) -> list[Row]:
        """Give each finding a line of its own, and return its comment."""
        files: dict[str, list[str]] = defaultdict(lambda: [f"pad_{n} = {n}" for n in range(shift)])
        placed = []
        for finding in findings:
            lines = files[finding["path"]]
            lines.append(f"value_{finding['n']} = compute_{finding['n']}()")
            if finding.get("elsewhere"):
                lines.append("outbox.flush(force=True)")
            placed.append(
                {key: finding[key] for key in ("path", "category", "message")} | {"line": len(lines)}
            )
        (self.home / "change.patch").write_text("".join(map(new_file_patch, files.items())), encoding="utf-8")
        (self.home / "findings.jsonl").write_text(json_lines(placed), encoding="utf-8")
        flags = ["--findings", "findings.jsonl", "--no-analyzers", "--json"]
        flags += [] if self.model_url else ["--no-model"]
        # A review asks for one second opinion at most, and leaves what does not fit to the next.
        while (review := json.loads(self.run("review", "change.patch", *flags)))["usage"]["requests"]:
            pass
        comments = review["comments"]
        found = {(c["path"], c["line"]): c for c in comments if c["state"] == "held" and c["held_because"]}
        found |= {(c["path"], c["line"]): c for c in comments if c["state"] == "open"}
        try:
            return [found[finding["path"], finding["line"]] for finding in placed]
        except KeyError as place:
            raise SystemExit(f"the finding at {place} is neither open nor held with a cause") from None

    def review(self, findings: list[Row], shift: int = 0) -> list[str | None]:
        """Return each finding's comment id, or None if it is held."""
        return [c["id"] if c["state"] == "open" else None for c in self.comments(findings, shift)]

    def answer_proposals(self, team: Team, known: list[Row]) -> int:
        if not any("topic" in row["scope"] for row in known):  # A build from before proposals.
            return 0
        proposals = json.loads(self.run("rules", "--proposed", "--json"))
        for proposal in proposals:
            scope = {key: proposal[key] for key in RULE_SCOPE if proposal.get(key)}
            wanted = [team.cares_for(row) for row in known if scope.items() <= row["scope"].items()]
            agrees = (3 * sum(wanted) < len(wanted)) == (proposal["action"] == "hold")
            self.run("rules", "confirm" if agrees else "dismiss", proposal["id"])
        return len(proposals)

    def decide(self, decisions: list[Row]) -> None:
        if decisions:
            self.run("decide", "-", stdin=json_lines(decisions))


@contextmanager
def fresh_desk(command: str, model_url: str | None = None) -> Iterator[Desk]:
    with tempfile.TemporaryDirectory() as home:
        yield Desk(command, Path(home), model_url)


def json_lines(rows: list[Row]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def new_file_patch(file: tuple[str, list[str]]) -> str:
    path, lines = file
    header = f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n"
    return header + f"@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def by_pull_request(rows: Iterable[Row]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["pr"]].append(row)
    return list(groups.values())


def known_comments(command: str, data: Path) -> list[Row]:
    """Every comment with its true kind and topic, and with the scope that the product gives it."""
    topics = (data / "topics.txt").read_text(encoding="utf-8").split()
    labelled = enumerate(zip(read_rows(data / "comments.jsonl"), topics, strict=True))
    rows = [row | {"n": n, "kind": row["category"], "topic": topic} for n, (row, topic) in labelled]
    with fresh_desk(command) as desk:
        scopes = [{key: c[key] for key in RULE_SCOPE if key in c} for c in desk.comments(rows)]
    return [
        row | {"scope": scope | {"category": row["kind"]}} for row, scope in zip(rows, scopes, strict=True)
    ]


def play_team(command: str, known: list[Row], team: Team, seed: int) -> tuple[float, float, int]:
    rng = random.Random(seed)
    pulls = by_pull_request(known)
    rng.shuffle(pulls)
    rows = [row for pull in pulls for row in rng.sample(pull, len(pull))]
    stream = [
        row
        | {"n": n, "slips": rng.random() < team.slip_rate}
        | ({"category": rng.choice(rows)["category"]} if rng.random() < LABEL_DRIFT else {})
        for n, row in enumerate(rows)
    ]
    total: Counter[str] = Counter()
    held: Counter[str] = Counter()
    questions = 0
    with fresh_desk(command) as desk:
        for start in range(0, len(stream), REVIEW_SIZE):
            batch = stream[start : start + REVIEW_SIZE]
            decisions = []
            for row, comment_id in zip(batch, desk.review(batch), strict=True):
                wanted_kind = team.cares_for(row)
                if start >= UNSCORED_REVIEWS * REVIEW_SIZE and (row["correct"] or not wanted_kind):
                    group = "wanted" if wanted_kind else "unwanted"
                    total[group] += 1
                    held[group] += comment_id is None
                if comment_id:
                    likes = wanted_kind and (row["correct"] or not team.rejects_wrong_comments)
                    decisions.append(
                        {"id": comment_id, "verdict": "accept" if likes != row["slips"] else "reject"}
                    )
            desk.decide(decisions)
            questions += desk.answer_proposals(team, known)
    return 100 * held["unwanted"] / total["unwanted"], 100 * held["wanted"] / total["wanted"], questions


def measure_teams(command: str, data: Path, runs: int) -> Row:
    known = known_comments(command, data)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        plays = {
            name: [pool.submit(play_team, command, known, team, seed) for seed in range(runs)]
            for name, team in TEAMS.items()
        }
    results = {}
    for name, futures in plays.items():
        held, lost, questions = zip(*(future.result() for future in futures), strict=True)
        results[name] = {
            "unwanted_held": round(statistics.mean(held), 1),
            "wanted_lost": round(statistics.mean(lost), 1),
            "worst_wanted_lost": round(max(lost), 1),
            "questions": round(statistics.mean(questions), 1),
        }
    return results


def measure_rewordings(command: str, data: Path, model_url: str | None = None) -> Row:
    trials = []
    for problems in by_pull_request(read_rows(data / "rewordings.jsonl")):
        others = [wording for problem in problems[1::2] for wording in problem["wordings"]]
        for problem in problems[::2]:
            first, *rest = problem["wordings"]
            trials += [(first, text, "rewording") for text in rest]
            trials += [(first, text, "different") for text in others]
            trials += [(first, text, "elsewhere") for text in rest[:1]]

    def findings(column: int) -> list[Row]:
        return [
            {"n": n, "path": f"src/part_{n}.py", "category": "bug", "message": trial[column]}
            | {"elsewhere": column == 1 and trial[2] == "elsewhere"}
            for n, trial in enumerate(trials)
        ]

    with fresh_desk(command, model_url) as desk:
        desk.decide(
            [{"id": id_, "verdict": "reject", "why": "wrong"} for id_ in desk.review(findings(0)) if id_]
        )
        shown = desk.review(findings(1), shift=7)
    total = Counter(kind for _, _, kind in trials)
    held = Counter(kind for (_, _, kind), comment_id in zip(trials, shown, strict=True) if comment_id is None)
    return {f"{kind}_held": round(100 * held[kind] / total[kind], 1) for kind in total} | {
        "trials": dict(total)
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmark", choices=["teams", "rewordings"])
    parser.add_argument("--command", default=COMMAND)
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    parser.add_argument("--runs", type=int, default=10)
    args = parser.parse_args()
    if args.benchmark == "teams":
        print(json.dumps(measure_teams(args.command, args.data, args.runs)))
    else:
        print(json.dumps(measure_rewordings(args.command, args.data)))


if __name__ == "__main__":
    main()
