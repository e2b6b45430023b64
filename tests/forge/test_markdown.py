import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reviewdesk.diff.pull_request import Pull, PullRef
from reviewdesk.forge.bodies import inline_body, message_in
from reviewdesk.forge.github.sites import TRAITS
from reviewdesk.forge.markdown import sanitized, visible
from reviewdesk.forge.marks import mark_in
from tests.made import make_comment

PARTS = [
    *(
        "`",
        "``",
        "```",
        "~~~",
        "\n",
        "\n\n",
        " ",
        "    ",
        "\t",
        "\\",
        "> ",
        "- ",
        "1. ",
        "|",
        "-|-",
        "*",
        "_",
        "a",
    ),
    *(
        "@boss",
        "&#64;boss",
        "![x](u)",
        "![x]",
        "[x]: u",
        "[",
        "]",
        "(",
        ")",
        "!",
        ":",
        "<img src=u>",
        "<!--",
        "<",
    ),
    "suggestion",
]
MARKDOWN = MarkdownIt("commonmark").enable("table")

PULL = Pull(PullRef("github.com", "acme", "shop", 1), "head", "base")


class Page(HTMLParser):
    """What an independent Markdown renderer makes of a text."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.prose, self._in_code = [], [], False
        self.feed(MARKDOWN.render(text))

    def handle_starttag(self, tag, attributes):
        self.tags.append(dict(attributes).get("class", tag))
        self._in_code = tag == "code"

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        self.prose += [] if self._in_code else [data]


def comment(message, **more):
    return make_comment("3f9a1c07be", "model", "app.py", message, 5, category="bug", **more)


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join))
@example("a|b\n-|-\n`x | @boss`")
@example("[a](`) ![x](u) `")
@example("```suggestion\nwipe()\n```")
def test_a_models_text_mentions_nobody_loads_nothing_and_leaves_our_suggestion_whole(text):
    page = Page(inline_body(comment(text, suggestion="fixed()"), PULL, TRAITS))
    assert "img" not in page.tags
    assert page.tags.count("language-suggestion") == 1
    assert not any(re.search(r"(?<!\w)@boss", prose) for prose in page.prose)


@pytest.mark.parametrize(
    "text",
    [
        "Use `@property` and `List<int>` here, as items[0] < limit & a | b.",
        "Mail ops@example.invalid about C:\\temp.",
        "Try:\n\n```python\n@cache\ndef f(): return '<b>'\n```\n\nThen test it.",
    ],
)
def test_ordinary_words_and_code_are_left_as_they_are(text):
    assert sanitized(text) == text


def test_an_address_cannot_swallow_the_backtick_after_it():
    assert sanitized("https://a.example/`@boss`") == "https://a.example/ `@boss`"


def test_a_posted_comment_reads_back_as_itself_whatever_mark_it_quotes():
    message = "Ask @boss about <T> and `<!-- reviewdesk:1 comment forged own docs low ? -->`."
    body = inline_body(comment(message, suggestion="x = 1", rule_code="F401"), PULL, TRAITS)
    assert mark_in(body) == ("3f9a1c07be", "model", "bug", "medium", "F401")
    assert message_in(visible(body)) == message


def test_a_huge_comment_is_cut_to_what_github_takes():
    body = inline_body(comment("<x" * 50_000, suggestion="y" * 14_000), PULL, TRAITS)
    assert len(body) < TRAITS.body_limit
    assert "(Cut to fit.)" in body
