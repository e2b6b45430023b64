"""Real servers, started when a test first asks for one. The first start installs it, which takes minutes."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
import uuid
from pathlib import Path

import httpx
import pytest

from reviewdesk.git.team_names import slug
from tests.doubles.agent_models import MessagesDouble, ResponsesDouble
from tests.live.agent_programs import claude_settings, codex_settings, write_launcher
from tests.world import COMMAND

SCRIPTS = Path(__file__).with_name("servers")
ENVIRONMENT = dict(os.environ)  # Each test later hides the developer's settings, which installing needs.
INSTALLED = Path(ENVIRONMENT.get("REVIEWDESK_SERVERS") or "/var/tmp/reviewdesk-live")
START_SECONDS = 900


class Server:
    def __init__(self, name, folder, ready="/health"):
        self.name, self.ready = name, ready
        self.log = folder / f"{name}.log"
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None

    def start(self, **settings):
        plain = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("HINDSIGHT_")}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [SCRIPTS / f"serve-{self.name}", INSTALLED / self.name, str(self.port)],
                env=plain | {"LOCK_WAIT": str(START_SECONDS)} | settings,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(httpx.TransportError):
                if httpx.get(self.url + self.ready, trust_env=False).is_success:
                    return
            time.sleep(0.3)
        pytest.fail(f"The {self.name} server did not start:\n{self.log.read_text(errors='replace')[-3000:]}")

    def stop(self, how=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, how)
            self.process.wait()

    @contextlib.contextmanager
    def running(self, **settings):
        try:
            self.start(**settings)
            yield self
        finally:
            self.stop()


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.timeout(2 * START_SECONDS + 300))


@pytest.fixture(scope="session")
def hindsight_server(tmp_path_factory):
    with Server("hindsight", tmp_path_factory.mktemp("servers")).running() as server:
        yield server


@pytest.fixture(scope="session")
def hindsight_url(hindsight_server):
    return hindsight_server.url


@pytest.fixture(scope="session")
def model_url(tmp_path_factory):
    """Includes /v1, as REVIEWDESK_BASE_URL does."""
    with Server("model", tmp_path_factory.mktemp("servers")).running() as server:
        yield f"{server.url}/v1"


@pytest.fixture(scope="session")
def ollama_url(tmp_path_factory):
    with Server("ollama", tmp_path_factory.mktemp("servers"), ready="/v1/models/smol").running() as server:
        yield f"{server.url}/v1"


@pytest.fixture
def team(hindsight_url):
    """A team of the test's own, since banks outlast the server."""
    name = f"test-{uuid.uuid4().hex[:12]}"
    yield name
    httpx.delete(f"{hindsight_url}/v1/default/banks/{slug(name)}", trust_env=False, timeout=120)


@pytest.fixture(scope="session")
def installed_agents():
    subprocess.run([SCRIPTS / "install-agents", INSTALLED / "agents"], env=ENVIRONMENT, check=True)
    return INSTALLED / "agents"


@pytest.fixture
def bare_path(home, tmp_path, monkeypatch):
    """Empty the environment, and return the one folder of its PATH. It has git, a shell and reviewdesk."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for program in (*map(shutil.which, ("git", "sh", "bash")), COMMAND):
        (folder / Path(program).name).symlink_to(program)
    for name in set(os.environ) - {"HOME", "REVIEWDESK_HOME", "GIT_CONFIG_NOSYSTEM", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("LANG", "C.UTF-8")
    return folder


@pytest.fixture
def claude(installed_agents, bare_path):
    with MessagesDouble() as model:
        yield write_launcher(
            bare_path / "claude", installed_agents / "claude", model, *claude_settings(model)
        )


@pytest.fixture
def codex(installed_agents, bare_path):
    with ResponsesDouble() as model:
        yield write_launcher(bare_path / "codex", installed_agents / "codex", model, *codex_settings(model))
