import stat

from tests.world import Cli

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def test_it_tells_what_happened_privately_and_without_secrets(repo, tmp_path):
    repo.commit(files={"app.py": "total = 1\n"})
    findings = repo.findings({"path": "app.py", "line": 1, "message": "Off by one."})
    (log := tmp_path / "debug.log").touch(0o644)
    cli = Cli(repo.path, REVIEWDESK_LOG=str(log))
    [comment] = cli.comments("HEAD", "--no-analyzers", "--findings", findings, "--check", f"true {TOKEN}")
    cli("decide", comment["id"], "reject", "--reason", "swordfish is fine")
    cli("undo", "nothing", code=2)

    text = log.read_text()
    for part in ("review {", "git (", "findings finished", f"reject {comment['id']}", "Traceback", "code 2"):
        assert part in text
    assert TOKEN not in text and "swordfish" not in text
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    assert "REVIEWDESK_LOG" in Cli(tmp_path, REVIEWDESK_LOG=str(tmp_path))("history", code=2).stderr


def test_without_it_a_decision_does_not_load_logging(tmp_path):
    imports = Cli(tmp_path, PYTHONPROFILEIMPORTTIME="1")("decide", "-").stderr
    assert "reviewdesk.debug_log" in imports and " logging\n" not in imports
