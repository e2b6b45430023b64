from tests.doubles.agent_models import ToolCall


def test_claude_code_follows_the_scripted_model(claude, repo):
    file = repo.write("notes.txt", "the notes' text\n")
    claude.model.turns += [ToolCall("Read", {"file_path": str(file)}), "I have read it."]
    done = claude.run("-p", cwd=repo.path, stdin="Read the notes.")
    assert done.stdout.strip() == "I have read it.", done
    assert "the notes' text" in claude.model.prompts[-1]


def test_codex_follows_the_scripted_model(codex, repo):
    patch = "*** Begin Patch\n*** Add File: notes.txt\n+new\n*** End Patch\n"
    codex.model.turns += [ToolCall("apply_patch", patch), "I have written it."]
    done = codex.run("exec", "-s", "workspace-write", "-", cwd=repo.path, stdin="Write notes.")
    assert done.stdout.strip() == "I have written it.", done
    assert repo.read("notes.txt") == "new\n", codex.model.prompts[-1][-600:]
