import pytest

from reviewdesk.diff.pull_request import PullRef, RepoRef
from reviewdesk.errors import BadInput
from reviewdesk.forge.registry import pull_ref, pull_url, repo_ref

LINK = "https://github.com/acme/shop/pull/12"


def clone(team="github.com/acme/shop"):
    return lambda: team


@pytest.mark.parametrize(
    "spec",
    [
        *(
            LINK + end
            for end in ("", "/", "/files", "/commits/3f9a1c0", ".diff", ".patch", "/files?w=1#diff-3")
        ),
        f"{LINK}#issuecomment-1",
        f" <{LINK}>\n",
        "http://www.GitHub.com/acme/shop/pull/12",
        "github.com/acme/shop/pull/12",
        "https://me:password@github.com:443/acme/shop/pull/12",
        "https://api.github.com/repos/acme/shop/pulls/12",
        "https://patch-diff.githubusercontent.com/raw/acme/shop/pull/12.diff",
        "acme/shop#12",
        "#12",
    ],
)
def test_every_way_to_name_a_pull_request_gives_the_same_one(spec):
    assert pull_ref(spec, clone()) == PullRef("github.com", "acme", "shop", 12)


@pytest.mark.parametrize(
    "spec", ["HEAD", "main...fix", "refs/pull/12/head", "docs/a/b/pull/1", "notes#1.md", "a/..#1"]
)
def test_other_targets_are_left_alone(spec):
    assert pull_ref(spec, clone()) is None


@pytest.mark.parametrize(
    ("link", "host", "team"),
    [
        ("https://github.com@elsewhere.example", "elsewhere.example", "elsewhere.example"),
        ("http://git.example:8443", "git.example:8443", "git.example"),
        ("http://127.0.0.1:8000", "http://127.0.0.1:8000", "127.0.0.1"),
    ],
)
def test_a_link_keeps_its_real_host_and_only_this_machine_goes_unencrypted(link, host, team):
    ref = pull_ref(f"{link}/Acme/Shop/pull/1", clone())
    assert (ref.host, ref.repo.team) == (host, f"{team}/acme/shop")
    assert pull_ref(pull_url(ref), clone()) == ref


def test_short_names_follow_the_clone():
    assert pull_ref("#3", clone("git.example/acme/shop")).host == "git.example"
    assert pull_ref("#3", clone("github-work/acme/shop")).host == "github.com"
    assert pull_ref("acme/site#3", clone("git.example/acme/shop")).host == "git.example"
    assert pull_ref("other/site#3", clone("git.example/acme/shop")).host == "github.com"
    assert repo_ref("https://git.example/acme/shop.git", clone()) == RepoRef("git.example", "acme", "shop")


@pytest.mark.parametrize(
    ("spec", "advice"), [("#12", "owner/repo#12"), (LINK.replace("pull", "issues"), "pull/12")]
)
def test_what_cannot_be_resolved_says_what_to_write(spec, advice):
    with pytest.raises(BadInput, match=advice):
        pull_ref(spec, clone("personal"))
