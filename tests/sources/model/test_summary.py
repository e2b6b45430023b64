import pytest

from reviewdesk.diff.reader import parse
from reviewdesk.diff.target import Policy, Target
from reviewdesk.llm.client import estimate_tokens
from reviewdesk.sources.model.summary import change_outline, parse_summary
from tests.doubles.github_fixtures import SECRET
from tests.view.scenes import numbered, patch_of

PATHS = ["app.py", "core/app.py", "tests/test_core.py"]
ORDER = ("core/app.py", "app.py", "tests/test_core.py")


@pytest.mark.parametrize(
    "answer",
    [
        "It splits.\nRisk: imports.\nOrder:\ncore/app.py\napp.py\ntests/test_core.py",
        "It splits.\nRisk: imports.\n\n**Reading order:** `core/app.py`, gone.py, app.py, test_core.py.",
        '{"summary": "It splits.", "risk": "imports.", "order": ["core/app.py", "app.py", "test_core.py"]}',
    ],
)
def test_a_summary_is_read_in_the_forms_that_models_write(answer):
    assert parse_summary(answer, PATHS) == ("It splits.\nRisk: imports.", ORDER)


def test_a_line_about_orders_is_part_of_the_summary():
    assert parse_summary("Sort order: now by date.\nOrder:\napp.py", PATHS).text == "Sort order: now by date."


def test_the_outline_is_small_masked_and_leaves_out_what_is_never_sent():
    files = {f"part_{n}.py": ("", numbered(400)) for n in range(80)}
    files |= {"a.py": ("", f'key = "{SECRET}"\n' + numbered(500)), ".env": ("", numbered(900))}
    files |= {"private/plan.py": ("", numbered(900))}
    target = Target("", "", "", parse(patch_of(files)), title=SECRET, policy=Policy(ignored=("private/",)))
    outline = change_outline(target, 2500)
    assert estimate_tokens(outline) <= 2550
    assert 'key = "[MASKED]"' in outline
    assert not any(text in outline for text in (SECRET, ".env", "private"))
