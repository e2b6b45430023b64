from reviewdesk.view.scroll_list import ListItem, ScrollList
from reviewdesk.view.spans import plain, span_width


def shown(sheet, height):
    window = sheet.window(20, height)
    assert [span_width(line) for line in window] == [20] * height
    return [plain(line[:-1]).strip() for line in window]


def test_the_cursor_passes_over_headings_and_stays_in_view():
    rows = [ListItem([[(f"row {n}", "")], [("more", "")]], str(n)) for n in range(20)]
    sheet = ScrollList([ListItem([[("Title", "")]]), *rows])
    assert shown(sheet, 2) == ["Title", "▶ row 0"]
    sheet.scroll(10)
    assert "▶ row 5" in shown(sheet, 10)
    sheet.move("bottom")
    assert (shown(sheet, 10)[-2], sheet.position) == ("▶ row 19", "20 of 20")
    assert sheet.point(1)
    assert (sheet.value, sheet.point(10)) == ("15", False)
    sheet.hold([ListItem([[("Empty", "")]])])
    assert sheet.value is None


def test_a_text_scrolls_no_further_than_its_ends():
    sheet = ScrollList([ListItem([[(str(n), "")] for n in range(10)])])
    assert (shown(sheet, 4), sheet.lines_below) == (["0", "1", "2", "3"], 6)
    for action in ("bottom", "down", "down", "up"):
        assert sheet.move(action)
    assert shown(sheet, 4) == ["5", "6", "7", "8"]
    assert not sheet.move("accept")


def test_only_the_lines_in_view_are_drawn():
    drawn = []
    sheet = ScrollList(ListItem([lambda n=n: drawn.append(n) or []], n) for n in range(1000))
    sheet.move("bottom")
    shown(sheet, 3)
    assert drawn == [997, 998, 999]
