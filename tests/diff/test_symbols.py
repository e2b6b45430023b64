import pytest

from reviewdesk.diff.symbols import block_end, enclosing

# OPENS marks the function's first line, HERE a line in it, and the line "after" is the first outside it.
SAMPLES = {
    "python": "class A:\n    async def OPENS(\n        self,\n    ) -> int:\n        if x:\n"
    "            HERE\n\n        return 1\n    after",
    "python, in a long call": "def OPENS():\n    value = call(\n        HERE,\n    )\nafter",
    "go": "func (s *Server) OPENS(a int) error {\n\tfor {\n\t\tHERE\n\t}\n}\nafter",
    "c": "static int *OPENS(void)\n{\n    if (x) {\n    } else {\n        HERE;\n    }\n}\nafter",
    "java": "class A {\n  List<B> OPENS(int a) throws E {\n    try {\n      HERE;\n    }\n  }\n  after\n}",
    "javascript": "export const OPENS = async (a) => {\n  while (a) {\n    HERE\n  }\n};\nafter",
    "a method": "class A {\n  OPENS(a) {\n    switch (a) {\n      HERE\n    }\n  }\n  after\n}",
    "rust": "impl A {\n    pub(crate) fn OPENS<T>(a: T) -> u8 {\n        HERE\n    }\n    after\n}",
    "ruby": "def OPENS\n  items.each do |item|\n    HERE\n  end\nend\nafter",
    "shell": "OPENS() {\n  HERE\n}\nafter",
}


@pytest.mark.parametrize("code", SAMPLES.values(), ids=SAMPLES)
def test_a_lines_function_is_found_in_any_language(code):
    lines = code.split("\n")
    opens, here, after = (code[: code.index(word)].count("\n") for word in ("OPENS", "HERE", "after"))
    assert enclosing(lines, here) == enclosing(lines, opens) == opens
    assert block_end(lines, opens) == after


def test_code_between_functions_is_in_none():
    lines = ["def first():", "    pass", "", "if ready:", "    run()", "call(x)"]
    assert [enclosing(lines, at) for at in (3, 4, 5)] == [None] * 3
    assert enclosing([], 0) is None


def test_a_hostile_line_does_not_hang():
    assert enclosing(["a" + "*" * 190, "    a" + " &" * 90, "        x"], 2) is None
