"""Files whose text is not their bytes: UTF-16, other encodings and notebooks."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.whole_files import hunks_between, other_side
from reviewdesk.encoding import source_text
from reviewdesk.forge.planning import ReviewDraft, plan_post
from tests.doubles.github_fixtures import SECRET, github, opened, ref_of
from tests.git.test_targets import BODY, load, skips
from tests.made import altered, make_comment

pytest_plugins = ["tests.doubles.github_fixtures"]

EDITED = BODY.replace("= 20", "= 0")
JAPANESE = 'message = "在庫がありません。しばらくしてからもう一度お試しください。"\n'


def notebook(source, printed="1\n", indent=1):
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": [printed]},
        {"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo" + printed.encode().hex()}},
    ]
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": ["Who's ahead"]},
        {"cell_type": "code", "metadata": {}, "outputs": outputs, "source": source.splitlines(True)},
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=indent) + "\n"


def cells(source):
    return f"# %% [markdown]\n# Who's ahead\n\n# %%\n{source}"


def changed(target):
    return [line.sign + line.text for file in target.diff.files for line in file.lines() if line.sign != " "]


def each_target(repo, name, old, new, patch=None):
    """One change, as every kind of target."""
    repo.commit(files={name: old})
    repo.write(name, new)
    yield load(repo.path)
    if patch:
        repo.git("diff", f"--output={patch}")
        yield load(repo.path, str(patch))
    repo.git("add", "-A")
    yield load(repo.path, staged=True)
    repo.commit()
    yield load(repo.path, "HEAD")


@pytest.mark.parametrize(("was", "now"), [("utf-16", "utf-16"), ("utf-8", "utf-16-be"), ("utf-32", "utf-8")])
def test_an_edit_in_utf_16_shows_as_its_lines(repo, was, now):
    for target in each_target(repo, "a.ps1", BODY.encode(was), EDITED.encode(now)):
        assert (skips(target), changed(target)) == ({"a.ps1": None}, ["-line_20 = 20", "+line_20 = 0"])
        assert (target.repo.read("a.ps1", "old"), target.repo.read("a.ps1", "new")) == (BODY, EDITED)
        assert target.checkout.read("a.ps1", "new") == EDITED


def test_secrets_are_found_in_utf_16_and_in_outputs(repo, command):
    repo.write("deploy.ps1", f'$token = "{SECRET}"\r\n'.encode("utf-16"))
    repo.write("n.ipynb", notebook("print(token)\n", f"{SECRET}\n"))
    found = json.loads(command("review", "--json", "--no-model"))["comments"]
    assert {(comment["path"], comment["line"]) for comment in found} == {("deploy.ps1", 1), ("n.ipynb", None)}


def test_binary_files_stay_binary():
    noise = random.Random(1)
    for start in (b"\xff\xfe", b"\0\0\0\x18ftyp", b"\x89PNG\r\n\x1a\n\0", b"\0a", b"I\0"):
        assert source_text(start + noise.randbytes(4000) + b"\0") is None
    assert source_text(bytes(100)) is None


def test_another_encoding_is_read_and_doubt_is_told(repo, tmp_path):
    old, new = (JAPANESE + BODY).encode("shift_jis"), (JAPANESE + BODY + JAPANESE).encode("shift_jis")
    for target in each_target(repo, "j.py", old, new, tmp_path / "fix.patch"):
        assert changed(target) == ["+" + JAPANESE.strip()]
        assert (
            target.repo.read("j.py", "new") == target.checkout.read("j.py", "new") == new.decode("shift_jis")
        )
    repo.write("mixed.py", "# naïve ✓\n".encode() + "# café\n".encode("cp1252"))
    target = load(repo.path)
    assert changed(target)[0] == "+# naïve ✓"
    assert "mixed.py" in target.policy.warnings[0] and not target.problems


def test_a_notebook_is_its_cells_source(repo, hub, tmp_path):
    old, new = notebook(BODY), notebook(EDITED, "printed\n")
    pull = hub.add({"n.ipynb": (old, new)})
    for target in [opened(pull), *each_target(repo, "n.ipynb", old, new, tmp_path / "fix.patch")]:
        (file,) = target.diff.files
        assert changed(target) == ["-line_20 = 20", "+line_20 = 0"]
        assert (file.converted, file.unshown, target.problems) == (True, "printed", ())
        assert [target.repo.read("n.ipynb", side) for side in ("old", "new")] == [cells(BODY), cells(EDITED)]


def test_a_new_notebook_and_a_utf_16_file_in_a_pull_request(hub):
    target = opened(hub.add({"n.ipynb": notebook("a = 1\n"), "a.ps1": "$a = 1\n".encode("utf-16")}))
    assert sorted(changed(target)) == sorted(f"+{line}" for line in cells("a = 1\n$a = 1").split("\n"))


def test_a_patch_without_the_notebook_gives_its_source_lines_and_no_outputs(repo, tmp_path):
    repo.commit(files={"n.ipynb": notebook('a = "1"\nb = 2\n')})
    repo.write("n.ipynb", notebook('a = "0"\nb = 2\n', "printed\n"))
    repo.git("diff", f"--output={tmp_path}/fix.patch")
    target = load(tmp_path, "fix.patch")
    assert changed(target) == ['-a = "1"', '+a = "0"']
    assert "printed" in target.diff.files[0].unshown and "n.ipynb" in target.policy.warnings[0]
    assert target.repo.read("n.ipynb", "new") is None


def test_a_damaged_notebook_gives_no_outputs(repo):
    repo.write("n.ipynb", notebook("a = 1\n", "printed\n", indent=None)[:-9])
    target = load(repo.path)
    assert (skips(target), changed(target)) == ({"n.ipynb": "unreadable"}, [])
    assert target.repo.read("n.ipynb", "new") is target.checkout.read("n.ipynb", "new") is None


texts = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "+", "\\", "é\r"]), max_size=30).map("".join)


@given(texts, texts)
def test_hunks_lead_from_one_text_to_the_other(old, new):
    file = FileDiff("f", "f", hunks=hunks_between(old, new))
    assert (other_side(file, old, "old"), other_side(file, new, "new")) == (new, old)


def test_a_comment_on_a_cell_is_not_posted_on_a_line_of_json(hub):
    pull = hub.add({"n.ipynb": notebook("ratio = wins / games\n")})
    target = opened(pull)
    comment = make_comment("c1", "model", "n.ipynb", "May divide by zero.", 5, code="ratio = wins / games")
    draft = ReviewDraft(
        target.pull, target.diff, [altered(comment, state="accepted", suggestion="ratio = 0")]
    )
    sent = plan_post(draft, github().status(ref_of(pull))).submission
    assert not sent.comments and "wins / games" in sent.body
    assert "```suggestion" not in sent.body and "n.ipynb:5" not in sent.body


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("café", "cp1252"), ("créé à la dernière étape", "cp1252"), ("Товара нет", "cp866")],
)
def test_a_guessed_encoding_is_always_told(repo, text, encoding):
    repo.write("a.py", f'message = "{text}"\n'.encode(encoding))
    target = load(repo.path)
    (line,) = target.diff.files[0].lines()
    assert line.text.startswith('message = "') and (text in line.text or encoding == "cp866")
    assert "a.py (read as " in target.policy.warnings[0]
