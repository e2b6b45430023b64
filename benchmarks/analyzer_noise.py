"""How much the built-in analyzers say about real merged commits. Read the list too, not only the count.

python -m benchmarks.analyzer_noise REPOSITORY... [--commits 60] [--list] [--masks]
"""

import argparse
import asyncio
import os
import subprocess
from collections import Counter
from types import SimpleNamespace

from reviewdesk import config
from reviewdesk.diff.skips import skip_reason
from reviewdesk.events import Found
from reviewdesk.review.targets import load_target
from reviewdesk.secrets import mask
from reviewdesk.sources.registry import ANALYZERS
from reviewdesk.text import one_line


async def findings_in(target):
    assignment = SimpleNamespace(target=target)
    events = [event for source in ANALYZERS async for event in source.review(assignment)]
    findings = [finding for event in events if isinstance(event, Found) for finding in event.findings]
    return list({(each.path, each.rule_code): each for each in reversed(findings)}.values())  # As they fold.


def targets_in(repository, count):
    command = ["git", "-C", repository, "log", "--first-parent", "--format=%H %an", "--min-parents=1"]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    for commit in [line[:40] for line in log if "[bot]" not in line][:count]:
        *_, target = load_target(commit, config.load(), cwd=repository)
        yield commit[:8], target


def masked_lines(file):
    lines = [line.text for line in file.lines() if line.sign == "+"]
    return [
        line for line, after in zip(lines, mask("\n".join(lines)).split("\n"), strict=False) if line != after
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument(
        "--commits", type=int, default=60, help="the latest of each repository, without bots'"
    )
    parser.add_argument("--list", action="store_true", help="print each comment")
    parser.add_argument("--masks", action="store_true", help="print each added line that masking changes")
    args = parser.parse_args()
    rules, total = Counter(), Counter()
    for repository in args.repositories:
        counts = Counter()
        for commit, target in targets_in(repository, args.commits):
            findings = asyncio.run(findings_in(target))
            read = [file for file in target.diff.files if not skip_reason(file, target.policy)]
            masked = [(file.path, line) for file in read for line in masked_lines(file)]
            counts.update(
                commits=1, added=sum(file.added for file in read), comments=len(findings), masked=len(masked)
            )
            rules.update(finding.rule_code for finding in findings)
            for finding in findings if args.list else ():
                place = f"{commit} {finding.path}:{finding.line}"
                print(f"  {finding.rule_code} {place} {one_line(finding.quote or '')[:110]}")
            for path, line in masked if args.masks else ():
                print(f"  masked {commit} {path} {one_line(line)[:130]}")
        report(os.path.basename(os.path.abspath(repository)), counts)
        total += counts
    report("all (target: under 1 per 100)", total)
    print(", ".join(f"{rule} {count}" for rule, count in rules.most_common()))


def report(name, counts):
    rate = 100 * counts["comments"] / max(1, counts["added"])
    print(
        f"{name}: {counts['commits']} commits, {counts['added']:,} added lines, "
        f"{counts['comments']} comments, {rate:.3f} per 100; {counts['masked']} lines masked"
    )


if __name__ == "__main__":
    main()
