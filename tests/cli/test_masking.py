"""A password of the change stays out of what the commands store and print."""

import shutil

PASSWORD = "Tr0ub4" + "dor&3x"
SETTINGS = f'DB_PASSWORD = "{PASSWORD}"\nRETRIES = 3\n'


def stored(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_reason_hides_a_bare_password_from_anywhere_in_the_change(repo, cli, home):
    repo.commit(files={"settings.py": SETTINGS, "app.py": "total = 1\n"})
    findings = repo.findings({"path": "app.py", "line": 1, "message": "Name it better."})
    [comment] = cli.comments("HEAD", "--no-analyzers", "--findings", findings)
    reason = f"Unrelated: {PASSWORD}, like ({PASSWORD}), is only for tests."
    cli("decide", comment["id"], "reject", "--reason", reason)
    [decision] = cli.json("history")
    assert decision["reason"].startswith("Unrelated: ") and decision["reason"].endswith("is only for tests.")
    assert PASSWORD.encode() not in stored(home)


def test_a_secrets_own_comment_still_knows_it_without_the_cache(repo, cli, home):
    repo.commit(files={"settings.py": SETTINGS})
    [comment] = [each for each in cli.comments("HEAD") if each["source"] == "secrets"]
    cli("decide", comment["id"], "accept")
    shutil.rmtree(home / "cache")
    cli("decide", comment["id"], "reject", "--reason", f"{PASSWORD} is made up.")
    assert cli.json("history")[0]["reason"].endswith(" is made up.")
    assert PASSWORD.encode() not in stored(home)


def test_the_text_report_masks_a_commits_title(repo, cli):
    repo.commit(files={"settings.py": SETTINGS})
    repo.git("commit", "--amend", "-m", f"Switch to {PASSWORD} for the database")
    printed = cli("review", "HEAD", "--no-analyzers").stdout
    assert "Switch to " in printed and PASSWORD not in printed
