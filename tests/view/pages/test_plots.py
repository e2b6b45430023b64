from reviewdesk.view.pages.figures import Entry, heading
from reviewdesk.view.pages.plots import Series, bar_of, line_plot
from reviewdesk.view.pages.sheet import Sheet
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


def test_a_sheets_cursor_passes_over_headings_and_stays_in_view():
    rows = [Entry([[(f"row {n}", "")], [("more", "")]], str(n)) for n in range(20)]
    sheet = Sheet([heading("Title"), *rows])
    assert [plain(line).strip() for line in sheet.window(2)] == ["Title", "▶ row 0"]
    sheet.turn(10)
    assert "▶ row 5" in map(plain, sheet.window(10))
    sheet.move(99)
    assert (plain(sheet.window(10)[-2]), sheet.position) == ("▶ row 19", "20 of 20")
    assert sheet.point(1)
    assert (sheet.entry.name, sheet.point(10)) == ("15", False)
    assert sheet.holding([heading("Empty")]).entry is None
