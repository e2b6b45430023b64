"""A secret that one file names and another repeats."""

WORD = "quill" + "ombra"


def test_it_reaches_neither_a_prompt_nor_sarif(cli, repo, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "unused")
    repo.write("db.yml", f"password: {WORD}\n")
    repo.write("use.txt", f'connect("{WORD}")\n')
    findings = repo.findings({"path": "use.txt", "line": 1, "message": "No timeout."})
    sarif = cli("review", "--format", "sarif", "--no-model", "--findings", findings).stdout
    prompts = cli("review", "--dry-run").stdout
    for text in (sarif.replace('\\"', '"'), prompts):
        assert 'connect("[MASKED]")' in text
        assert WORD not in text
