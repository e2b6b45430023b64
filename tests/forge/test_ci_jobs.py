"""The manual's CI jobs, in a checkout like each service's: detached, and with no local base branch."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.test_manual import blocks
from tests.world import COMMAND


@pytest.mark.parametrize("job", blocks("ci.md", "yaml"), ids=["github", "gitlab"])
def test_the_job_fails_on_a_serious_comment_only(job, repo):
    base = repo.commit("Start", {"app.py": "numbers = [1]\n"})
    repo.git("update-ref", "refs/remotes/origin/main", base)
    repo.git("switch", "--detach")
    repo.git("branch", "-D", "main")
    script = "\n".join(re.findall(r"(?m)^ +- (?:run: )?(.*\breviewdesk .*)", job))
    given = {"GITHUB_BASE_REF": "main", "CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    environment = os.environ | given | {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    codes = []
    for added in ("first = numbers[0]\n", "first = nubmers[0]\n"):
        repo.commit("Change", {"app.py": "numbers = [1]\n" + added})
        codes.append(subprocess.run(["sh", "-ec", script], cwd=repo.path, env=environment).returncode)
    assert codes == [0, 1]
