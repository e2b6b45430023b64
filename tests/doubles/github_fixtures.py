"""Fixtures for stories about pull requests. A test module names this one in `pytest_plugins`.

PYTEST_DONT_REWRITE, since those modules import it first.
"""

import pytest

from reviewdesk import config
from reviewdesk.cli.main import main
from reviewdesk.diff.pull_request import RepoRef
from reviewdesk.forge import failures, loading, sending
from reviewdesk.forge.github import connection
from reviewdesk.forge.github.client import GitHub
from reviewdesk.forge.registry import open_forge
from reviewdesk.store.cache import Cache
from tests.doubles.gitea import GiteaDouble
from tests.doubles.github import TOKEN, GitHubDouble
from tests.doubles.gitlab import GitLabDouble
from tests.world import TEAM

OLD = "".join(f"step_{number} = {number}\n" for number in range(1, 41))
NEW = OLD.replace("step_5 = 5\nstep_6 = 6\n", "reply = get(url)\nbody = reply.json()\n").replace(
    "= 35", "= 53"
)
FILES = {"app.py": (OLD, NEW), "notes.txt": "First.\nSecond.\n"}  # app.py has hunks at lines 2-9 and 32-38.
SHOP = RepoRef("github.com", "acme", "shop")
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr(failures, "RETRY_PAUSES", (0, 0))
    monkeypatch.setattr(sending, "RECHECK_PAUSES", (0, 0))


@pytest.fixture
def lab(monkeypatch, no_pauses):
    with GitLabDouble() as double:
        monkeypatch.setenv("GITLAB_HOST", double.site)
        monkeypatch.setenv("GITLAB_TOKEN", TOKEN)
        yield double


@pytest.fixture
def tea(monkeypatch, no_pauses):
    with GiteaDouble() as double:
        monkeypatch.setenv("GITEA_HOST", double.site)
        monkeypatch.setenv("GITEA_TOKEN", TOKEN)
        yield double


@pytest.fixture
def hub(monkeypatch, no_pauses):
    """The GitHub that github.com links lead to."""
    monkeypatch.setattr(GitHub, "traits", GitHub.traits._replace(write_pause=0))
    with GitHubDouble() as double:
        monkeypatch.setenv("GITHUB_API_URL", double.url)
        monkeypatch.setenv("GH_TOKEN", TOKEN)
        yield double


@pytest.fixture
def pull(hub):
    return hub.add(FILES)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(connection, "REPLY_SECONDS", 0.5)
    monkeypatch.setattr(loading, "EXTRAS_SECONDS", 1)


@pytest.fixture
def command(repo, monkeypatch, capsys):
    """Run the command in this process, which is quicker, and return all that it printed."""
    monkeypatch.chdir(repo.path)

    def run(*words, code=0):
        monkeypatch.setattr("sys.argv", ["reviewdesk", *map(str, words)])
        exited, printed = main(), capsys.readouterr()
        assert exited == code, printed
        assert TOKEN not in printed.out + printed.err
        assert "Traceback" not in printed.err
        return printed.out if "--json" in words else printed.out + printed.err

    return run


def github():
    return open_forge(config.load(), SHOP)


def ref_of(pull):
    return SHOP.pull(pull.number)


def loading_of(pull):
    settings = config.load()
    return loading.load_pull(open_forge(settings, ref_of(pull)), Cache(settings.home), ref_of(pull), TEAM)


def opened(pull):
    *_, target = loading_of(pull)
    return target
