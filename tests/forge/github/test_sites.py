"""Addresses and tokens are checked as values. The only server here is the loopback double."""

import os

import pytest

from reviewdesk.config import Config, GitHubSettings
from reviewdesk.errors import BadInput
from reviewdesk.forge.github.sites import site_for
from tests.doubles.github import TOKEN, GitHubDouble
from tests.doubles.github_fixtures import FILES

pytest_plugins = ["tests.doubles.github_fixtures"]

CONFIG = Config("state", "config.toml", github=GitHubSettings(("git.example:8443", "acme.ghe.com")))


@pytest.fixture
def gh(tmp_path, monkeypatch):
    """Like the real one, it hands out the Enterprise variable for any host."""
    program = tmp_path / "bin" / "gh"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "${GH_ENTERPRISE_TOKEN:-stored-for-$4}"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("host", "api", "token"),
    [
        ("github.com", "https://api.github.com", "cloud"),
        ("acme.ghe.com", "https://api.acme.ghe.com", "cloud"),
        ("git.example:8443", "https://git.example:8443/api/v3", "server"),
        ("git.example", "https://git.example:8443/api/v3", "server"),
        ("git.example:9", "https://git.example:9/api/v3", ""),
        ("other.ghe.com", "https://api.other.ghe.com", ""),
        ("github.com.example", "https://github.com.example/api/v3", ""),
    ],
)
def test_each_token_goes_only_to_its_own_configured_host(host, api, token, monkeypatch, gh):
    monkeypatch.setenv("GITHUB_TOKEN", "cloud")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "server")
    site = site_for(CONFIG, host)
    assert (site.api, site.token) == (api, token)
    assert repr(site) == f"Site({api})"


def test_gh_supplies_the_token_for_the_hosts_that_it_is_signed_in_to(gh, tmp_path, monkeypatch):
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "for another server")
    monkeypatch.setenv("GH_CONFIG_DIR", str(tmp_path))
    (tmp_path / "hosts.yml").write_text("code.example:\n    user: me\n")
    assert site_for(CONFIG, "github.com").token == "stored-for-github.com"
    assert site_for(CONFIG, "code.example").token == "stored-for-code.example"
    assert site_for(CONFIG, "stranger.example").token == ""


def test_a_mangled_token_is_refused_without_being_quoted(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "first-half\nsecond-half")
    with pytest.raises(BadInput, match="GH_TOKEN") as refusal:
        site_for(CONFIG, "github.com")
    assert "half" not in str(refusal.value)


def test_a_private_enterprise_host_gets_its_token_only_once_it_is_configured(
    hub, command, home, gh, monkeypatch
):
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", TOKEN)
    with GitHubDouble() as server:
        server.private = True
        server.add(FILES)
        link = f"{server.url}/acme/shop/pull/1"
        assert "[github]" in command("review", link, "--no-analyzers", code=2)
        assert [request.headers.get("authorization") for request in server.requests] == [None]

        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(f'[github]\nhosts = ["{server.url}"]\n')
        assert "2 files" in command("review", link, "--no-analyzers")
        assert {"/api/graphql", "/api/v3/repos/acme/shop/pulls/1"} <= {it.path for it in server.requests}
    assert hub.requests == []
