from reviewdesk.view.scroll_list import ListItem, ScrollList
from reviewdesk.view.spans import plain, span_width


def shown(scroller, height):
    window = scroller.window(20, height)
    assert [span_width(line) for line in window] == [20] * height
    return [plain(line[:-1]).strip() for line in window]


def test_the_cursor_passes_over_headings_and_stays_in_view():
    rows = [ListItem([[(f"row {n}", "")], [("more", "")]], str(n)) for n in range(20)]
    scroller = ScrollList([ListItem([[("Title", "")]]), *rows])
    assert shown(scroller, 2) == ["Title", "▶ row 0"]
    scroller.scroll(10)
    assert "▶ row 5" in shown(scroller, 10)
    scroller.move("bottom")
    assert (shown(scroller, 10)[-2], scroller.position) == ("▶ row 19", "20 of 20")
    assert scroller.point(1)
    assert (scroller.value, scroller.point(10)) == ("15", False)
    scroller.set_items([ListItem([[("Empty", "")]])])
    assert scroller.value is None


def test_a_text_scrolls_no_further_than_its_ends():
    scroller = ScrollList([ListItem([[(str(n), "")] for n in range(10)])])
    assert (shown(scroller, 4), scroller.lines_below) == (["0", "1", "2", "3"], 6)
    for action in ("bottom", "down", "down", "up"):
        assert scroller.move(action)
    assert shown(scroller, 4) == ["5", "6", "7", "8"]
    assert not scroller.move("accept")


def test_only_the_lines_in_view_are_drawn():
    drawn = []
    scroller = ScrollList(ListItem([lambda n=n: drawn.append(n) or []], n) for n in range(1000))
    scroller.move("bottom")
    shown(scroller, 3)
    assert drawn == [997, 998, 999]
