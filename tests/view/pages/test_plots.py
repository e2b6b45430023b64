from reviewdesk.view.pages.plots import Series, bar_of, line_plot
from reviewdesk.view.spans import plain


def test_a_bar_shows_any_amount_and_never_overflows():
    assert [plain(bar_of(value, 100, 4)) for value in (0, 0.1, 50, 900)] == ["    ", "╸   ", "━━  ", "━━━━"]


def test_a_line_plot_tells_measured_points_from_those_between():
    rows = line_plot([Series("up", [0, None, 20]), Series("none", [])], 9, 3, ("a", "z"))
    assert [plain(row).rstrip() for row in rows] == [
        "20 ┤   ·●",
        "   │  ·",
        " 0 ┤●·",
        "   └─────",
        "    a   z",
        "    ● up   ○ none",
    ]
