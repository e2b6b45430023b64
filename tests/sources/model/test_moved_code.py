pytest_plugins = ["tests.doubles.github_fixtures"]

TOTAL = "def order_total(items):\n    prices = [item.price for item in items]\n    return sum(prices)\n"
TAX = "def order_tax(amount):\n    rate = rate_of(amount)\n    return amount * rate\n"


def test_an_unedited_definition_is_only_named_even_where_it_is_called(repo, command, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "unused")
    repo.commit("Start", {"a.py": f"LIMIT = 1\n\n\n{TOTAL}\n\n{TAX}"})
    repo.write("a.py", "from b import order_total\n\nLIMIT = 1\nEMPTY = order_total([])\n")
    repo.write("b.py", f"{TOTAL}\n\n{TAX.replace('* rate', '/ rate')}")
    prompt = command("review", "--dry-run", "--no-analyzers")
    assert "+def order_total(items):\n(moved unchanged from a.py" in prompt
    assert "item.price" not in prompt
    assert all(line in prompt for line in ("+    rate = rate_of(amount)", "+    return amount / rate"))
