import pytest

from tests.doubles.forge_stages import DoubleStage
from tests.doubles.github_fixtures import FILES
from tests.forge.contract import ForgeContract

pytest_plugins = ["tests.doubles.github_fixtures"]


class TestGitHub(ForgeContract):
    @pytest.fixture
    def stage(self, hub):
        hub.members["author"] = "MEMBER"
        return DoubleStage(hub, FILES, bot="lint[bot]", write_route="new_review", follows_lines=True)


class TestGitLab(ForgeContract):
    @pytest.fixture
    def stage(self, lab):
        return DoubleStage(lab, FILES, bot="project_7_bot_3f9a", write_route="new_discussion")


class TestGitea(ForgeContract):
    @pytest.fixture
    def stage(self, tea):
        return DoubleStage(tea, FILES, bot="lint-bot", write_route="new_review", can_resolve=False)
