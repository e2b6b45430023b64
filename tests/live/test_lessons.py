"""Real javac and java, with the local log alone and with a real Hindsight."""

import pytest

from tests.world import Cli


def program(name, *lines):
    body = "".join(f"        {line}\n" for line in lines)
    return f"public class {name} {{\n    public static void main(String[] args) {{\n{body}    }}\n}}\n"


def run(repo, cli, name, *lines):
    repo.write(f"{name}.java", program(name, *lines))
    return cli.comments("--no-analyzers", "--check", f"javac {name}.java && java {name}")


@pytest.fixture(params=["log", "hindsight"])
def cli(request, repo):
    repo.commit("Start", {".gitignore": "*.class\n"})
    if request.param == "log":
        return Cli(repo.path)
    url, team = request.getfixturevalue("hindsight_url"), request.getfixturevalue("team")
    return Cli(repo.path, HINDSIGHT_API_URL=url, REVIEWDESK_TEAM=team)


def test_a_fixed_index_comes_up_for_another_index_and_not_for_a_null_pointer(repo, cli):
    numbers = "int[] numbers = {1, 2, 3, 4, 5};"
    [error] = run(repo, cli, "Main", numbers, "System.out.println(numbers[5]);")
    assert (error["path"], error["line"], error["times_seen"]) == ("Main.java", 4, 1)
    fix = "System.out.println(numbers[numbers.length - 1]);"
    assert run(repo, cli, "Main", numbers, fix) == []
    repo.commit()
    if cli.env:
        cli("sync")

    [again] = run(repo, cli, "Grades", "int[] marks = new int[3];", "int best = marks[10];")
    assert (again["path"], again["times_seen"], again["previous_fix"]) == ("Grades.java", 2, fix)
    [other] = run(repo, cli, "Names", "int[] marks = null;", "int best = marks[0];")
    assert "NullPointerException" in other["message"]
    assert (other["times_seen"], other["previous_fix"]) == (1, None)


def test_hindsight_finds_a_fix_by_meaning_where_the_words_do_not(repo, hindsight_url, team):
    local = Cli(repo.path, REVIEWDESK_TEAM=team)
    shared = Cli(repo.path, REVIEWDESK_TEAM=team, HINDSIGHT_API_URL=hindsight_url)

    def review(cli, path, code, *messages):
        repo.write(path, f"def total(cart):\n    {code}\n")
        findings = ({"path": path, "line": 2, "category": "bug", "message": text} for text in messages)
        return cli.comments("--no-analyzers", "--findings", repo.findings(*findings))

    repo.commit()
    said = "Money is kept in a float, so prices pick up rounding errors."
    [comment] = review(local, "a.py", "return float(cart.price)", said)
    local("decide", comment["id"], "accept")
    review(local, "a.py", "return Decimal(cart.price)")
    repo.commit()
    shared("sync")

    meant = "Currency amounts as floating point lose precision and cents get rounded wrongly."
    messages = meant, "The list is changed while it is being iterated over."
    for cli, offered in ((local, set()), (shared, {meant})):
        comments = review(cli, "b.py", "return cart.amount * 1.2", *messages)
        assert {comment["message"] for comment in comments if comment["previous_fix"]} == offered
