"""Precision, recall and tokens of a model's review of real pull requests that have verified comments.

python -m benchmarks.review_quality run RUN --cases FILE --repos 'clones/{owner}/{name}' [-- OPTION...]
python -m benchmarks.review_quality judging RUN... --cases FILE > judging.txt
python -m benchmarks.review_quality score RUN... --cases FILE --matches matches.jsonl

`run` reviews every case into the folder RUN, with the model that the environment or --config names.
Options after `--` go to `reviewdesk review`, such as `--allow-host api.groq.com`. With --answer-files,
the requests are written to RUN/requests instead, and wait there for their answers.
`judging` mixes the runs' comments, so that a judge cannot tell whose they are, and says how to write
the matches. A case is a JSON line with `pr` (OWNER/NAME/pull/N), `range` and `comments`.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

from benchmarks.answer_folder import AnswerFolder
from tests.world import COMMAND

PATIENT = "version = 1\n[model]\ntimeout = 604800\nparallel = 100\nrequest_limit = 1000\n"
TASK = """\
Each pull request below has verified comments (V) and candidate comments (C).
Write one line of JSON for every candidate, also for those that match nothing:

{"candidate": "C1a2b3c4d", "matches": ["V3"], "real": true}

matches: the verified comments of that pull request that name the same problem, in any words and on any line.
real: whether the candidate is true of the code and worth fixing. Leave it out if you did not read the code.
"""


def name_of(case):
    _, name, _, number = case["pr"].split("/")
    return f"{name}-{number}"


def run(args, cases):
    args.run.mkdir(parents=True, exist_ok=True)
    server = AnswerFolder(args.run / "requests") if args.answer_files else None
    config = args.config.read_text() if args.config else PATIENT if server else "version = 1\n"

    def review(case):
        owner, name = case["pr"].split("/")[:2]
        repo = os.path.abspath(args.repos.format(owner=owner, name=name))
        with tempfile.TemporaryDirectory() as home:
            clone = Path(home, name)
            subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", repo, clone], check=True)
            Path(home, "config.toml").write_text(config)
            # No team's memory may steer the review.
            env = {key: value for key, value in os.environ.items() if not key.startswith("HINDSIGHT_")}
            env["REVIEWDESK_HOME"] = home
            if server:
                env |= {"REVIEWDESK_BASE_URL": server.url(name_of(case)), "REVIEWDESK_MODEL": "files"}
                env |= {"REVIEWDESK_PROVIDER": "", "REVIEWDESK_API_KEY": ""}
            words = [*shlex.split(args.command), "review", case["range"], "--json", "--no-analyzers"]
            done = subprocess.run(
                [*words, *args.options], cwd=clone, env=env, input="", capture_output=True, text=True
            )
        if done.stdout:
            (args.run / f"{name_of(case)}.json").write_text(done.stdout)
        print(f"{case['pr']}: exit {done.returncode} {done.stderr.strip()[-300:]}", flush=True)
        return done.returncode

    with ThreadPoolExecutor(len(cases) if server else 1) as pool:
        return max(pool.map(review, cases))


def review_of(folder, case):
    file = folder / f"{name_of(case)}.json"
    if not file.exists():
        sys.exit(f"{file} is missing: that review has not finished.")
    return json.loads(file.read_text())


def candidates(folder, case):
    """The comments that a reader is shown, by an id that does not give the run away."""
    shown = (it for it in review_of(folder, case)["comments"] if it["state"] == "open")
    return {
        "C" + sha256(repr((case["pr"], it["path"], it["line"], it["message"])).encode()).hexdigest()[:8]: it
        for it in shown
    }


def verified(case):
    return {f"V{number}": comment for number, comment in enumerate(case["comments"], 1)}


def judging(args, cases):
    print(TASK)
    for case in cases:
        print(f"## {case['pr']} ({case['range']})\n")
        ours = {key: it for folder in args.runs for key, it in candidates(folder, case).items()}
        for key, it in [*verified(case).items(), *sorted(ours.items())]:
            print(f"{key} {it['path']}:{it['line']}\n    {' '.join(it['message'].split())}\n")


def score(args, cases):
    rows = map(json.loads, filter(str.strip, args.matches.read_text().splitlines()))
    verdicts = {row["candidate"]: row for row in rows}
    for folder in args.runs:
        total, wanted, found = Counter(), Counter(), Counter()
        for case in cases:
            review, known, matched = review_of(folder, case), verified(case), set()
            for key in candidates(folder, case):
                if key not in verdicts:
                    sys.exit(f"{args.matches} has no line for {key} of {case['pr']}.")
                matches, real = set(verdicts[key]["matches"]), verdicts[key].get("real")
                if unknown := matches - known.keys():
                    sys.exit(f"{key} matches {', '.join(sorted(unknown))}, which {case['pr']} does not have.")
                matched |= matches
                total.update(shown=1, matching=bool(matches), read=real is not None, real=bool(real))
            total.update(
                {it: review["usage"][it] for it in ("requests", "prompt_tokens", "completion_tokens")}
            )
            total.update(problems=len(review["problems"]))
            wanted.update(str(it["needs"]) for it in known.values())
            found.update(str(known[key]["needs"]) for key in matched)
        print(f"{folder}: {len(cases)} pull requests, {total['problems']} problems reported")
        print(f"  precision      {_share(total['matching'], total['shown'])}")
        print(f"  judged real    {_share(total['real'], total['read'])}")
        print(f"  recall         {_share(found.total(), wanted.total())}")
        for needs in sorted(wanted):
            print(f"    needs {needs}: {_share(found[needs], wanted[needs])}")
        print(
            f"  tokens         {total['prompt_tokens']:,} in and {total['completion_tokens']:,} out, "
            f"in {total['requests']} requests"
        )


def _share(part, whole):
    return f"{part} of {whole}" + (f" ({part / whole:.1%})" if whole else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    steps = parser.add_subparsers(required=True)
    running, judge, scoring = parsers = [steps.add_parser(step.__name__) for step in (run, judging, score)]
    for each, step in zip(parsers, (run, judging, score), strict=True):
        each.set_defaults(step=step)
        each.add_argument("--cases", type=Path, required=True)
    running.add_argument("run", type=Path)
    running.add_argument("--repos", required=True, help="each clone's path, with {owner} and {name} in it")
    running.add_argument("--command", default=COMMAND, help="the build to measure, by its absolute path")
    running.add_argument("--config", type=Path, help="a config.toml")
    running.add_argument("--answer-files", action="store_true")
    for each in (judge, scoring):
        each.add_argument("runs", type=Path, nargs="+")
    scoring.add_argument("--matches", type=Path, required=True)
    cut = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args = parser.parse_args(sys.argv[1:cut], argparse.Namespace(options=sys.argv[cut + 1 :]))
    return args.step(args, [json.loads(line) for line in args.cases.read_text().splitlines() if line.strip()])


if __name__ == "__main__":
    sys.exit(main())
