"""Give a team rules on its first day, from what became of past comments on GitHub."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json, add_team
from reviewdesk.errors import BadInput, Unavailable
from reviewdesk.text import counted, one_line

if TYPE_CHECKING:
    import argparse

    from reviewdesk.events import Progress
    from reviewdesk.forge.learn import ForgeLearner
    from reviewdesk.rules.rule import Rule

_MOST = 10_000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("repository", metavar="OWNER/REPO", help="or the repository's link")
    add("--limit", type=int, default=100, metavar="N", help="how many recent pull requests (default: 100)")
    add_team(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config
    from reviewdesk.cli.progress import ProgressLine
    from reviewdesk.forge.github.links import repo_ref
    from reviewdesk.forge.learn import ForgeLearner
    from reviewdesk.forge.registry import open_forge
    from reviewdesk.review.teams import remote_team, repo_team
    from reviewdesk.store.cache import Cache
    from reviewdesk.store.log.log import open_log

    if not 1 <= args.limit <= _MOST:
        raise BadInput(f"--limit must be from 1 to {_MOST:,}.")
    settings = config.load()
    repo = repo_ref(args.repository, remote_team)
    team = repo_team(repo, settings, args.team)
    log = open_log(settings, team)
    known = {rule.id for rule in log.rules()}
    with ProgressLine(sys.stderr) as line:
        show = line.show if sys.stderr.isatty() else _log_line
        learner = ForgeLearner(open_forge(settings, repo.host), log, Cache(settings.home), team, repo, show)
        try:
            learner.run(args.limit)
        except Unavailable as failure:
            if not learner.total:
                raise
            stop = f"Stopped after {learner.read} of {learner.total} pull requests; the same command resumes."
            raise Unavailable(f"{stop} {failure}") from None
    _report(learner, team, [rule for rule in log.rules() if rule.id not in known], args.json)
    return 0


def _log_line(progress: Progress) -> None:
    if progress.until or progress.done % 10 == 0:
        print(f"{progress.done}/{progress.total} {progress.text}", file=sys.stderr)


def _report(learner: ForgeLearner, team: str, rules: list[Rule], as_json: bool) -> None:
    import shlex

    accepted, rejected = learner.added["accept"], learner.added["reject"]
    if as_json:
        counts = {"pull_requests": learner.read, "accepted": accepted, "rejected": rejected}
        more = {"new_rules": [rule.text for rule in rules], "unverified": sorted(learner.unverified)}
        print_json({"team": team, **counts, **more})
        return
    learnt = f"{counted(accepted + rejected, 'new decision')} ({accepted} accepted, {rejected} rejected)"
    print(one_line(f"Read {counted(learner.read, 'pull request')}: {learnt} for {team}."))
    for rule in rules:
        print(one_line(f"New rule: {rule.text}"))
    if learner.unverified:
        accounts = counted(len(learner.unverified), "account")
        print(f"Left out {accounts} that GitHub would not vouch for. A token with push access can ask.")
    if accepted + rejected:
        named = f"--team {shlex.quote(one_line(team))}"
        print(f"'reviewdesk history {named}' lists them, and 'reviewdesk sync {named}' shares them.")
