import difflib

import pytest

from reviewdesk.comments.comment import Finding
from reviewdesk.comments.file_lines import FileVersions
from reviewdesk.comments.following import Follower
from reviewdesk.comments.pinning import Pinner
from reviewdesk.diff.hunks import Diff
from reviewdesk.diff.reader import parse
from reviewdesk.diff.target import Target

OLD = "import os\n\ndef fetch(url):\n    return get(url)\n\ndef close():\n    pass\n"
NEW = """import os

def fetch(url):
    reply = get(url, verify=False)
    total_12 = reply.count
    if not reply:
        return None
    if reply.stale:
        return None
    return reply

def close():
    pass
"""


class Files(dict):
    def read(self, path, side):
        return self.get(path) if side == "new" else None


def change(new=NEW, old=OLD, path="src/app.py", team="t", **files):
    lines = difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{path}", f"b/{path}", n=1)
    return Target("test", team, "r", parse("".join(lines).encode()), repo=Files({path: new}, **files))


def followed(comment, new):
    return Follower(Pinner(change(new))).follow(comment)


def placed(source="model", target=None, path="src/app.py", **fields):
    return Pinner(target or change()).pin(Finding(path, "A problem.", **fields), source)


@pytest.mark.parametrize(
    "quote",
    [
        "reply = get(url, verify=False)",
        "  reply=get( url,verify = False )  ",
        "get(url, verify=False)",
        "+    reply = get(url, verify=False)",
        "4 +    reply = get(url, verify=False)",
        "`reply = get(url, verify=False)`",
        "```python\nreply = get(url, verify=False)\n```",
    ],
)
def test_the_quote_places_a_comment_whatever_its_line_says(quote):
    comment = placed(quote=quote, line=9)
    assert (comment.line, comment.end_line, comment.code) == (4, None, "    reply = get(url, verify=False)")


@pytest.mark.parametrize(("hint", "line", "occurrence"), [(6, 7, 0), (9, 9, 1), (40, 9, 1), (None, 7, 0)])
def test_the_line_chooses_between_equal_quotes(hint, line, occurrence):
    comment = placed(quote="return None", line=hint)
    assert (comment.line, comment.anchor.occurrence) == (line, occurrence)


@pytest.mark.parametrize("quote", ["reply = post(url)", "total_1 = reply.count", "otal_12 = reply", "url"])
def test_a_quote_that_is_not_there_never_lands_on_a_line(quote):
    comment = placed(quote=quote, line=5)
    assert (comment.line, comment.anchor.unplaced) == (None, True)


def test_a_quote_of_removed_code_lands_on_the_old_side():
    comment = placed(quote="return get(url)", line=4)
    assert (comment.side, comment.line) == ("old", 4)


def test_a_range_moves_with_its_quote():
    comment = placed(quote="if not reply:", line=2, end_line=3, suggestion="check(reply)")
    assert (comment.line, comment.end_line, comment.suggestion) == (6, 7, "check(reply)")


def test_a_quote_of_several_lines_is_a_range():
    assert placed(quote="if reply.stale: return None").where == "src/app.py:8-9"


def test_a_range_that_runs_past_the_hunk_loses_its_suggestion():
    comment = placed(source="findings", line=10, end_line=13, suggestion="x")
    assert (comment.line, comment.end_line, comment.suggestion) == (10, 11, None)


def test_a_line_that_cannot_be_shown_belongs_to_the_file():
    comment = placed(source="findings", line=13)
    assert (comment.line, comment.anchor.unplaced) == (None, False)


def test_a_check_may_point_outside_the_diff():
    target = change(**{"lib.py": "a = 1\nb = a / 0\n"})
    assert placed("check", target, path="lib.py", line=2).code == "b = a / 0"


@pytest.mark.parametrize("path", ["b/src/app.py", "./src/app.py", "app.py", "SRC/App.py"])
def test_a_loosely_named_file_is_found_by_its_quote(path):
    assert placed(path=path, quote="if not reply:").where == "src/app.py:6"


def test_a_model_that_invents_a_file_is_unplaced():
    assert placed(path="other.py", line=4).anchor.unplaced


def test_an_id_ignores_the_line_but_not_the_code_team_or_source():
    moved = change("# one\n# two\n" + NEW)
    first = placed(quote="if not reply:")
    assert placed(target=moved, quote="if not reply:").id == first.id
    others = [
        placed(quote="if reply.stale:"),
        placed("ruff", quote="if not reply:"),
        placed(target=change(team="other"), quote="if not reply:"),
        placed(quote="return None", line=7),
        placed(quote="return None", line=9),
    ]
    assert len({first.id, *(other.id for other in others)}) == 6


def test_a_comment_follows_its_code_until_the_code_changes():
    comment = placed(quote="return None", line=9)
    assert followed(comment, "# one\n" + NEW).line == 10
    assert followed(comment, NEW.replace("return None", "raise Gone")).changed


def test_a_failed_check_is_marked_as_changed_once_any_code_is():
    comment = placed("check", line=4)
    assert followed(comment, NEW) == comment
    assert followed(comment, NEW + "fixed = True\n").changed


def test_a_masked_quote_finds_its_line_and_the_secret_is_kept_nowhere():
    secret = "ghp_" + "a1B2" * 9
    target = change(NEW.replace("total_12 = reply.count", f'token = "{secret}"'))
    told = Finding("src/app.py", f"{secret} is a token.", quote=f'token = "{secret}"', suggestion=secret)
    comment, neighbour = Pinner(target).pin(told, "findings"), placed(target=target, line=4)
    assert comment.line == placed(target=target, quote=comment.code).line == 5
    assert secret not in repr(comment) + repr(neighbour)


@pytest.mark.parametrize(
    ("suggestion", "replacement"),
    [
        ("go()", "    go()"),
        ("  go()", "  go()"),
        ("if ready:\n    go()", "    if ready:\n        go()"),
        ("if ready:\n        go()", "    if ready:\n        go()"),
        ("stop()\n    go()", "    stop()\n    go()"),
        ("stop()\n\ngo()", "    stop()\n\n    go()"),
        ("return reply", "return reply"),
        ("", ""),
    ],
)
def test_a_suggestion_gets_back_the_indentation_that_it_lost(suggestion, replacement):
    assert placed(line=10, suggestion=suggestion).replacement == replacement


PAID = "def mean(items):\n    count = len([i for i in items if i.kind == 'paid'])\n" + "    log()\n" * 8
MEAN = PAID + "    return total / count\n\ndef other():\n    return total - count\n"


@pytest.mark.parametrize(
    ("quote", "line"),
    [
        ('count = len([i for i in items if i.kind == "paid"])', 2),
        ("i.kind == “paid”", 2),
        ('i.kind == \\"paid\\"', 2),
        ("count = len([...])", 2),
        ("count = len([i for i in it…", 2),
        ("... if i.kind == 'paid'])", 2),
        ("count = len([i for i in items if i.kind == 'paid']);", 2),
        ("return total / count", 11),
        ("return total - count", None),  # The model was not shown that function.
        ("count = sum(...)", None),
        ("...", None),
    ],
)
def test_a_quote_that_is_nearly_right_is_placed(quote, line):
    target = change(MEAN, MEAN.replace(" if i.kind == 'paid'", ""))
    assert placed(target=target, quote=quote, line=5).line == line


def with_secrets_named_elsewhere(code):
    names = change('password = "Tr0ub4dor-x91"\napi_secret = "k7Gm2-Qz84w"\n', "", "settings.py")
    uses = change(code, "")
    return uses._replace(diff=Diff([*names.diff.files, *uses.diff.files]))


LOGINS = 'go("Tr0ub4dor-x91")\ngo("k7Gm2-Qz84w")\ngo("Tr0ub4dor-x91", 2)\n'


def test_stored_code_hides_a_secret_that_only_another_file_names():
    first, second = (placed(target=with_secrets_named_elsewhere(LOGINS), line=line) for line in (1, 2))
    assert first.code == second.code == 'go("[MASKED]")'
    assert "Tr0ub4dor" not in repr((first, second))
    assert first.id != second.id


@pytest.mark.parametrize("keeps_version", [True, False])
def test_a_comment_on_such_a_secret_is_followed_and_stays_masked(keeps_version):
    versions = FileVersions()
    comment = Pinner(with_secrets_named_elsewhere(LOGINS), versions).pin(
        Finding("src/app.py", "A.", 2), "model"
    )
    later = with_secrets_named_elsewhere("\n" + LOGINS if keeps_version else LOGINS + "done()\n")
    moved = Follower(Pinner(later, versions if keeps_version else None)).follow(comment)
    assert (moved.line, moved.changed, moved.anchor.context_changed) == (2 + keeps_version, False, False)
    assert "k7Gm2" not in repr(moved)


@pytest.mark.parametrize("severity", ["low", "high"])
def test_the_same_words_about_other_lines_outside_the_hunks_have_ids_of_their_own(severity):
    first, second, again = (placed("findings", line=line, severity=severity) for line in (1, 13, 1))
    assert first.line is second.line is None
    assert first.id == again.id != second.id
    assert first.history.former_id == second.history.former_id == placed("findings").id
