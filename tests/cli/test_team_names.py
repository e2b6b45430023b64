"""A team keeps its records when its repository's remotes are spelt differently, or change."""

import pytest

from reviewdesk import config
from reviewdesk.review.teams import current_team
from tests.cli.test_team import rules, team, write_rule  # noqa: F401
from tests.world import TEAM

ALIAS = "github.com-work/acme/shop"
SSH_CONFIG = """\ufeff# Accounts\r
Include conf.d/* config\r
host=Work other\r
\thostname = "GitHub.com"  # The office.\r
Host lab-* !lab-old
    HostName gitlab.corp.example
Match host bucket
    HostName altssh.bitbucket.org
Host git.corp.com
    HostName bastion.corp.net
Host git.internal
    HostName 10.0.0.5
Host work
    HostName later.example
"""


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("git@github.com-work:acme/shop.git", "github.com"),
        ("ssh://git@gitlab.com_me:22/acme/shop", "gitlab.com"),
        ("work:acme/shop", "github.com"),
        ("git@home.github.com:acme/shop", "github.com"),
        ("git@lab-new:acme/shop", "gitlab.corp.example"),
        ("git@lab-old:acme/shop", "lab-old"),
        ("git@bucket:acme/shop", "bitbucket.org"),
        ("git@git.corp.com:acme/shop", "git.corp.com"),
        ("git@git.internal:acme/shop", "git.internal"),
        ("git@git.com-tech.example:acme/shop", "git.com-tech.example"),
        ("https://work/acme/shop", "work"),
    ],
)
def test_an_ssh_alias_is_its_host(repo, tmp_path, url, host):
    (tmp_path / ".ssh/conf.d").mkdir(parents=True)
    (tmp_path / ".ssh/config").write_text(SSH_CONFIG)
    (tmp_path / ".ssh/conf.d/home").write_text("Host home.github.com\nHostName ssh.github.com\n")
    repo.git("remote", "set-url", "origin", url)
    assert current_team(config.load(), cwd=str(repo.path)) == f"{host}/acme/shop"


def test_what_was_stored_under_an_alias_joins_its_hosts_team(repo, cli):
    repo.write("a.py", "a = 1\n")
    options = (
        "--no-analyzers",
        "--findings",
        repo.findings({"path": "a.py", "line": 1, "message": "Vague."}),
    )
    (before,) = cli.comments(*options, "--team", ALIAS)
    cli("decide", before["id"], "accept")
    for name in (ALIAS, TEAM):
        write_rule(name, name)
    repo.git("remote", "set-url", "origin", "git@github.com-work:acme/shop.git")
    review = cli.json("review", *options)
    assert [(each["id"], each["state"]) for each in review["comments"]] == [(before["id"], "accepted")]
    assert (review["team"], review["problems"], rules(TEAM)) == (TEAM, [], [ALIAS, TEAM])


def test_records_that_cannot_move_yet_are_used_where_they_are(repo, team, monkeypatch):  # noqa: F811
    def fail(*args):
        raise OSError(28, "No space left on device")

    write_rule(ALIAS, "kept")
    repo.git("remote", "set-url", "origin", "git@github.com-work:acme/shop.git")
    with monkeypatch.context() as patched:
        patched.setattr("os.replace", fail)
        assert team().split("\n")[0] == ALIAS
    assert (team().split("\n")[0], rules(TEAM)) == (TEAM, ["kept"])


@pytest.mark.parametrize("change", ["add upstream", "set-url origin"])
def test_a_new_remote_brings_an_offer_to_merge(repo, team, change):  # noqa: F811
    write_rule(TEAM, "kept")
    if change == "set-url origin":  # Only an earlier run can have seen that address.
        assert "merge" not in team()
    repo.git("remote", *change.split(), "https://github.com/big/store")
    assert f"`reviewdesk team merge {TEAM}`" in team()
    assert "remain" not in team("--team", "Payments") + team("merge", TEAM) + team()
    assert rules("github.com/big/store") == ["kept"]


def test_a_review_makes_the_offer_too_until_it_is_dismissed(repo, cli, team):  # noqa: F811
    repo.write("a.txt", "a\n")
    repo.git("remote", "remove", "origin")
    write_rule(folder := team().split("\n")[0], "kept")
    repo.git("remote", "add", "origin", f"https://{TEAM}")
    assert f"team merge {folder}" in str(cli.json("review")["problems"])
    team("dismiss", folder)
    assert ("remain" in team(), rules(folder)) == (False, ["kept"])


def test_an_empty_team_or_another_projects_is_not_offered(repo, team):  # noqa: F811
    write_rule("github.com/acme/library", "theirs")
    repo.git("remote", "add", "library", "https://github.com/acme/library")
    repo.git("remote", "add", "upstream", "https://github.com/big/shop")
    assert "remain" not in team()
