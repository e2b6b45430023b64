import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewdesk.sources.model.answer_parser import parse_answer

COMMENT = {
    "path": "a.py",
    "line": 3,
    "quote": 'x = {"comments": [',
    "message": "Use ```y```.",
    "category": "Bug",
}
ANSWER = json.dumps({"comments": [COMMENT]})


@pytest.mark.parametrize(
    "text",
    [
        ANSWER,
        "\ufeff" + json.dumps({"summary": "Fine", "Comments": [COMMENT], "score": 3}, indent=2),
        f"Here is my review {{as asked}}:\r\n```json\r\n{ANSWER}\r\n```\r\nHope it helps [1].",
        f'<think>Perhaps {{"comments": [{{"path": "b.py", "message": "No."}}]}}</think>\n{ANSWER}',
        f'You want {{"comments": [...]}}, so: {ANSWER}',
        f'{ANSWER}\nWith no problem I would say {{"comments": []}}.',
        f"```\n[{json.dumps(COMMENT)}]\n```",
        f"Here they are:\n[{json.dumps(COMMENT)}]",
        json.dumps({"comments": [COMMENT] * 5}).replace("}]}", "},]}"),
    ],
)
def test_an_answer_reads_the_same_in_any_wrapping(text):
    (finding,), fault, *_ = parse_answer(text)
    assert (finding.quote, finding.category, fault) == (COMMENT["quote"], "bug", None)


@pytest.mark.parametrize(
    "reasoning",
    [
        "Perhaps %s No.\n</think>\n",
        "[THINK]Perhaps %s No.[/THINK]",
        "<Thinking>%s</Thinking><think>Or not.</think>",
        '%s or {"comments": [{"path": "a... no.</think>',
        "%s" + ' {"comments": [...]}' * 30 + "</think>",
        "<|channel|>analysis<|message|>%s<|end|><|channel|>final<|message|>",
    ],
    ids=range(6),
)
def test_a_draft_in_the_reasoning_is_no_comment(reasoning):
    assert parse_answer(reasoning % ANSWER + '{"comments": []}') == ([], None, (), ())
    assert parse_answer(reasoning % ANSWER).fault


@pytest.mark.parametrize("before", ["", "Hm.</think>"])
def test_a_comment_may_quote_the_tag_that_ends_reasoning(before):
    quoting = COMMENT | {"quote": 'text.split("</think>")', "message": "Misses [/THINK], too."}
    (finding,), fault, *_ = parse_answer(before + json.dumps({"comments": [quoting]}))
    assert (finding.quote, fault) == (quoting["quote"], None)


def test_the_last_whole_answer_about_a_file_counts():
    drafts = json.dumps({"comments": [COMMENT | {"message": "A draft."}, COMMENT | {"path": "b.py"}]})
    reply = parse_answer(f"{drafts}\nOn second thoughts:\n{ANSWER}")
    assert [(it.path, it.message) for it in reply.findings] == [
        (path, COMMENT["message"]) for path in ("b.py", "a.py")
    ]


@pytest.mark.parametrize("text", ['{"comments": []}', 'All good.\n```json\n{"comments":[ ]}\n```', "[]"])
def test_an_empty_list_is_a_clean_answer(text):
    assert parse_answer(text) == ([], None, (), ())


@pytest.mark.parametrize(
    "text",
    [
        "",
        "No problems found.",
        "{}",
        '{"comments": null}',
        '{"comments": "none"}',
        '{"comments": ["Line 3 is wrong"]}',
        '{"comments": [{"path": "a.py"}]}',
        '{"comments": [{"path": "a.py"}]} or else {"comments": []}',
        '<think>I will say {"comments": []}',
        '{"comments": []} ' * 50,
        '{"comments": [' + "[" * 100_000,
        '{"comments": [{"line": ' + "9" * 100_000,
    ],
    ids=lambda text: text[:30],
)
def test_anything_else_is_never_taken_for_clean(text):
    assert parse_answer(text).fault


def test_an_answer_cut_at_any_point_is_a_fault():
    whole = json.dumps({"comments": [COMMENT, COMMENT | {"line": 4, "quote": "y = []"}]})
    assert all(parse_answer(whole[:length]).fault for length in range(len(whole)))


def test_a_model_cannot_speak_as_an_analyzer():
    (finding,) = parse_answer(json.dumps([COMMENT | {"author": "ruff", "rule": "F401"}])).findings
    assert (finding.author, finding.rule_code) == (None, None)


@given(st.lists(st.text().map(str.strip).filter(lambda text: text and "\r" not in text), unique=True))
def test_any_messages_come_through(messages):
    reply = parse_answer(json.dumps({"comments": [{"path": "a", "message": text} for text in messages]}))
    assert ([finding.message for finding in reply.findings], reply.fault) == (messages, None)


@pytest.mark.parametrize("written", ["  a()\n  b()", "```python\n  a()\n  b()\n```", "3 +  a()\n4 +  b()"])
def test_a_suggestion_is_code_alone(written):
    (finding,) = parse_answer(json.dumps([COMMENT | {"suggestion": written}])).findings
    assert finding.suggestion == "  a()\n  b()"


def test_a_muddled_line_number_costs_the_fix_but_not_the_comment():
    (finding,), fault, *_ = parse_answer(json.dumps([COMMENT | {"line": "3-5", "suggestion": "y"}]))
    assert (finding.quote, finding.line, finding.suggestion, fault) == (COMMENT["quote"], None, None, None)


def test_the_prompts_label_is_no_part_of_a_path():
    (finding,) = parse_answer(json.dumps([COMMENT | {"path": "File: a.py"}])).findings
    assert finding.path == "a.py"
