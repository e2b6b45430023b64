import pytest

from reviewdesk.diff.reader import parse
from reviewdesk.rules.rule import PromptMemory, WeakSpot
from reviewdesk.sources.model.routing import route


def edit(path, added, context="pass", section=""):
    rows = added.split("\n")
    body = "".join(f"+{row}\n" for row in rows)
    return parse(
        f"--- a/{path}\n+++ b/{path}\n@@ -1 +1,{len(rows) + 1} @@ {section}\n {context}\n{body}".encode()
    ).files[0]


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (edit("app/auth/views.py", "x = 1"), "authentication"),
        (edit("a.py", "return a != b", context="def is_admin(user):"), "authentication"),
        (edit("a.go", 'db.Query("... where id = " + id)'), "SQL"),
        (edit("a.py", "q = f'delete from users where id = {id}'"), "SQL"),
        (edit("a.py", "os.system(line)"), "shell"),
        (edit("a.js", "createHash('md5')"), "crypto"),
        (edit("A.java", "in.readObject();"), "deserialisation"),
        (edit("a.py", "yaml.load(text)"), "deserialisation"),
        (edit("a.ts", "const apiKey = read()"), "secrets"),
        (edit("notes.md", "Use AKIA" + "Q7RT2MXB9LKC4WPZ"), "secrets"),
        (edit(".github/workflows/test.yml", "on: push"), "CI workflow"),
        (edit("a.py", "if a and b:\n    go()\n" * 3), "complex change"),
        (edit("a.py", "return True", section="def check_password(u, p):"), "secrets"),
        (edit("a.py", "go()", context="if not user.is_staff:"), "authentication"),
        (edit("a.py", "abort(403)"), "authentication"),
        (edit("a.js", "db.run(`update users set name = ${name}`)"), "SQL"),
        (edit("a.py", "select name, mail from users order by name"), "SQL"),
        (edit("a.rb", 'User.where("name = #{name}")'), "SQL"),
        (edit("a.c", "*p = system (cmd);"), "shell"),
        (edit("a.c", "* out = execve(a, b, c);"), "shell"),
        (edit("a.php", "passthru($c);"), "shell"),
        (edit("a.rb", "`ls #{dir}`"), "shell"),
        (edit("a.py", 'open(BASE + request.args["f"])'), "untrusted input"),
        (edit("a.c", "sprintf(out, name);"), "untrusted input"),
        (edit("a.js", "box.innerHTML = name"), "untrusted input"),
        (edit("a.py", "get(url, verify=False)"), "crypto"),
        (edit("a.xyzzy", "go()"), "unknown kind of file"),
    ],
)
def test_sensitive_complex_or_doubtful_code_gets_the_strong_model(file, reason):
    chosen = route(file, PromptMemory())
    assert chosen.strong
    assert chosen.reason.endswith(reason)


@pytest.mark.parametrize(
    "file",
    [
        edit("docs/auth.md", "If you log in, or if the password is wrong, the session ends.\n" * 50),
        edit("a.py", "author = 'Ann'"),
        edit("a.py", "# if this and that\n" * 50),
        edit("a.go", 'ci := fmt.Sprintf("hello %s", name)'),
        edit("a.py", "def inner(select_all):"),
        edit("a.js", 'document.querySelector("#a")'),
        edit("a.html", '<div role="main">'),
        edit("ATest.java", "verify(shop).run(2);"),
        edit(".gitignore", "*.pyc"),
        edit("pyproject.toml", 'readme = "README.md"'),
    ],
)
def test_prose_and_small_edits_get_the_plain_model(file):
    assert not route(file, PromptMemory()).strong


def test_the_teams_past_makes_a_plain_edit_risky():
    file = edit("a.py", "x = 1")
    assert (
        route(file, PromptMemory(defect_paths=frozenset({"a.py"}))).reason == "accepted defects in this file"
    )
    assert route(file, PromptMemory(weak_spots=(WeakSpot("bug", "Python", 3),))).reason == "a weak spot"
    assert not route(file, PromptMemory(weak_spots=(WeakSpot("bug", "Go", 3),))).strong
