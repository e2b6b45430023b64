import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewdesk.comments.word_overlap import same_problem, similarity, without_addresses
from reviewdesk.rules.classify import reads_as


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("`fetchUser` may return null.", "fetch_user returns null for unknown users", True),
        ("Файл не закрывается после чтения", "После чтения файл остаётся открытым", True),
        ("文件读取后没有关闭", "读取文件后未关闭文件", True),
        ("This should not be here.", "It could be that this is not so.", False),
        ("`fetchUser` may return null.", "The loop skips the last item.", False),
    ],
)
def test_rewordings_are_told_from_other_problems(one, other, same):
    assert same_problem(one, other) is same


@given(st.text(), st.text())
def test_similarity_is_symmetric_and_bounded(one, other):
    assert 0 <= similarity(one, other) == similarity(other, one) <= similarity(one, one) == 1


@pytest.mark.parametrize(
    ("label", "text", "kind"),
    [
        ("style", "Two threads race here and can deadlock.", "concurrency"),
        ("docs", "The docstring is incorrect.", "docs"),
        ("bug", "Rename this for readability.", "bug"),
        ("performance", "The cache grows until the call fails.", "performance"),
        (None, "Add a docstring.", "docs"),
        (None, "Index out of bounds on the last pass.", "bug"),
        (None, "Nice.", None),
    ],
)
def test_a_text_overrules_its_label_only_when_it_is_plain(label, text, kind):
    assert reads_as(label, text) == kind


def test_addresses_are_left_out_and_versions_stay():
    text = "Ask ann.lee+x@mail.example.com, bob@bücher.de or root@10.0.0.7."
    assert without_addresses(text) == "Ask someone, someone or someone."
    versions = "Pin react@18.2.0 and actions/checkout@v4.1.1"
    assert without_addresses(versions) == versions
