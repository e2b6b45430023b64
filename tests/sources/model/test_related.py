"""What a request holds beside the change."""

import re

import pytest

from reviewdesk.llm.client import estimate_tokens
from reviewdesk.search import occurrences
from reviewdesk.sources.model.conventions import coding_rules
from tests.sources.model.conftest import change, module

pytestmark = pytest.mark.usefixtures("groq")

TOTAL = "def total(items):\n    amount = sum(items)\n    return amount\n"
TAXED = TOTAL.replace("(items):", "(items, tax):")
PAY = "from cart import total\n\n\ndef pay(order):\n    due = total(order.items)\n    charge(due * 100)\n"
# A file's ending, a definition with its parameters left open, and a caller.
LANGUAGES = {
    "py": ("def total(\n    items,\n%s):\n    return 1\n", "    tax,\n", "due = total(basket)"),
    "js": ("export const total = (items%s) => {\n  return 1;\n};\n", ", tax", "due = total(basket);"),
    "ts": (
        "class A {\n  total(a: A%s): number {\n    return 1;\n  }\n}\n",
        ", b: B",
        "due = a.total(basket);",
    ),
    "tsx": ("class A {\n  total(\n    a: A,\n%s  ): number {\n  }\n}\n", "    b: B,\n", "a.total(basket);"),
    "go": ("func (c *Cart) Total(a int%s) int {\n\treturn 1\n}\n", ", b int", "due := c.Total(basket)"),
    "java": (
        "class A {\n  int total(int a%s) {\n    return 1;\n  }\n}\n",
        ", int b",
        "int due = a.total(basket);",
    ),
    "kt": ("fun total(a: Int%s): Int {\n    return 1\n}\n", ", b: Int", "val due = total(basket)"),
    "rs": (
        "pub struct Cart {}\nimpl Cart {\n    pub fn new(a: u8%s) -> Self {\n        Self\n    }\n}\n",
        ", b: u8",
        "Cart::new(basket);",
    ),
    "c": ("int total(int a%s)\n{\n    return 1;\n}\n", ", int b", "due = total(basket);"),
    "cpp": ("int Cart::total(int a%s) const {\n  return 1;\n}\n", ", int b", "due = cart->total(basket);"),
    "cs": ("class A\n{\n    public int Total(int a%s) => 1;\n}\n", ", int b", "var due = a.Total(basket);"),
    "php": ("class Cart {\n  function __construct($a%s) {\n  }\n}\n", ", $b", "$due = new Cart($basket);"),
    "rb": ("def total(items%s)\n  1\nend\n", ", tax", "due = total(basket)"),
    "lua": ("local function total(items%s)\n  return 1\nend\n", ", tax", "due = total(basket)"),
}


async def prompts(review, old, **edits):
    """Keywords name Python files; a dict of other paths may be given as `files`."""
    new = old | edits.pop("files", {}) | {f"{name}.py": text for name, text in edits.items()}
    return [sent.prompt for sent in (await review(change(new, old), dry_run=True)).sent]


async def related(review, old, **edits):
    (prompt,) = await prompts(review, old, **edits)
    return prompt.partition("\nRelated code, unchanged: ")[2].partition("\nEND DATA")[0]


@pytest.mark.parametrize("ending", LANGUAGES)
async def test_a_stale_caller_and_a_stale_definition_are_sent(review, ending):
    definition, parameter, call = LANGUAGES[ending]
    cart, pay = f"lib/cart.{ending}", f"app/pay.{ending}"
    old = {cart: definition % "", pay: f"    {call}\n"}

    assert await related(review, old, files={cart: definition % parameter}) == f"{pay}\n@@\n1      {call}"
    found = await related(review, old, files={pay: old[pay].replace("basket", "basket, 2")})
    assert found.startswith(cart) and re.search(r"(?i)total|new|construct", found)


@pytest.mark.parametrize(
    "cart", [TOTAL.replace("total", "sum_up"), TOTAL.replace("amount\n", "str(amount)\n")]
)
async def test_a_rename_or_a_new_result_brings_the_caller_and_what_it_does(review, cart):
    found = await related(review, {"cart.py": TOTAL, "pay.py": PAY}, cart=cart)
    assert "@@ in pay\n5      due = total(order.items)\n6      charge(due * 100)" in found


async def test_a_new_call_brings_its_definition(review):
    found = await related(review, {"cart.py": TOTAL}, pay=PAY)
    assert found == "cart.py\n@@\n1  def total(items):\n2      amount = sum(items)\n3      return amount"


@pytest.mark.parametrize(
    ("path", "before", "after", "user"),
    [
        ("limits.py", "TIMEOUT = 5\n", "TIMEOUT = 5000\n", "sleep(limits.TIMEOUT)"),
        ("bus.py", "emit('order.paid')\n", "emit('order.settled')\n", "on('order.paid', ship)"),
        ("app.yml", "retry_count: 3\n", "retries: 3\n", "tries = settings['retry_count']"),
    ],
)
async def test_a_changed_constant_string_or_key_brings_its_users(review, path, before, after, user):
    assert user in await related(review, {path: before, "user.py": f"{user}\n"}, files={path: after})


async def test_a_new_constructor_brings_the_subclass(review):
    base = "class Base:\n    def __init__(self, a%s):\n        pass\n"
    child = (
        "class Child(Base):\n" + "    x = 1\n" * 9 + "    def __init__(self):\n        super().__init__(1)\n"
    )
    assert "super().__init__(1)" in await related(review, {"a.py": base % "", "b.py": child}, a=base % ", b")


async def test_the_function_above_an_edit_brings_nothing(review):
    old = {"cart.py": TOTAL + "\n\ndef other():\n    pass\n", "pay.py": PAY}
    assert await related(review, old, cart=old["cart.py"].replace("other()", "other(a)")) == ""


async def test_a_move_brings_only_what_expects_the_old_place(review):
    old = {"cart.py": "x = 1\n" + TOTAL, "pay.py": PAY}
    found = await related(review, old, cart="x = 1\n", sums=TOTAL)
    assert "from cart import total" in found and "due =" not in found


@pytest.mark.parametrize("window", [0, 4096])
async def test_the_one_stale_caller_is_found_among_many_and_the_request_fits(review, window):
    review.settings["context_tokens"] = window
    callers = {f"app/m{n}.py": f"due_{n} = total(basket, 1)\n" for n in range(300)}
    (prompt,) = await prompts(review, {"cart.py": TOTAL, **callers, "z/pay.py": PAY}, cart=TAXED)
    assert "due = total(order.items)" in prompt
    assert estimate_tokens(prompt) < 1500


async def test_a_common_name_does_not_crowd_out_the_caller(review, monkeypatch):
    monkeypatch.setattr(occurrences, "_MAX_MATCHES", 500)
    old = {"a.py": "log_line(1)\n" * 600, "cart.py": TOTAL + "    log_line(2)\n", "pay.py": PAY}
    assert "due = total(order.items)" in await related(review, old, cart=TAXED + "    log_line(3)\n")


async def test_a_secret_is_neither_sent_nor_followed(review):
    secret = "Zx9_longPa55word_Qq"
    old = {"cart.py": TOTAL + f"password = '{secret}'\n", "notes.py": f"hint = ['{secret}', 'is it']\n"}
    old["pay.py"] = "total(connect(password='Other-Pa55word-77'))\n"
    (prompt,) = await prompts(review, old, cart=TAXED)
    assert "total(connect(password='[MASKED]'))" in prompt
    assert "Pa55word" not in prompt and "notes.py" not in prompt


async def test_one_setting_turns_it_off(review):
    review.settings["related_code"] = False
    (prompt,) = await prompts(review, {"cart.py": TOTAL, "pay.py": PAY}, cart=TAXED)
    assert "pay.py" not in prompt


async def test_related_files_share_a_request_and_all_requests_start_alike(review, monkeypatch):
    monkeypatch.setenv("REVIEWDESK_MODEL", "openai/gpt-oss-120b")
    edits = {
        "a_test": module("t", 20),
        "a": TAXED + module("a", 90),
        "b": module("b", 200),
        "z": PAY + module("z", 90),
    }
    sent = await prompts(review, {"REVIEW.md": "Mind the cents.\n"}, **edits)
    assert [re.findall(r"(?m)^File: (\w+)", prompt) for prompt in sent if "File: a.py" in prompt] == [
        ["z", "a", "a_test"]
    ]
    (start,) = {prompt.rpartition("\nBEGIN DATA")[0] for prompt in sent}
    assert len(sent) == 2 and "Mind the cents." in start


def test_only_the_coding_rules_of_a_guide_are_kept():
    guide = (
        "# Contributing\n\n"
        + "Thank you for your time, and be kind.\n" * 30
        + "## Code style\n\n- Money is in\n  cents.\n"
        "- Run `make fmt`.\n\n### Errors\n\nNever swallow one.\n\n## Releases\n\nTag it.\n"
    )
    assert coding_rules(guide.replace("\n", "\r\n")) == "- Money is in cents.\nNever swallow one."
    assert coding_rules("Use tabs.\nFork the repository first.\n") == "Use tabs."
