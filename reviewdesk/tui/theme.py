"""The desk's roles as Textual's styles, and Textual's styles as pens."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache

from rich.color import Color, ColorSystem
from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.content import Content, Span
from textual.strip import Strip
from textual.style import Style
from textual.theme import BUILTIN_THEMES, Theme

from reviewdesk.view.palette import BOLD, FAINT, ITALIC, REVERSE, UNDERLINE, Depth, Palette, Pen
from reviewdesk.view.spans import Spans

_EFFECTS = {BOLD: "bold", FAINT: "dim", ITALIC: "italic", UNDERLINE: "underline", REVERSE: "reverse"}
_SYSTEMS = {"16": ColorSystem.STANDARD, "256": ColorSystem.EIGHT_BIT, "true": ColorSystem.TRUECOLOR}


def theme_for(palette: Palette) -> Theme:
    bright = "ansi_bright_" if palette.dark else "ansi_"
    accent = "ansi_bright_cyan" if palette.dark else "ansi_blue"
    base = BUILTIN_THEMES["ansi-dark" if palette.dark else "ansi-light"]
    variables = base.variables | {
        "scrollbar": "ansi_bright_black",
        "scrollbar-hover": accent,
        "scrollbar-active": accent,
        "scrollbar-background": "ansi_default",
        "scrollbar-background-hover": "ansi_default",
        "scrollbar-background-active": "ansi_default",
    }
    return replace(
        base,
        name=f"desk-{base.name}",
        primary=accent,
        accent=accent,
        variables=variables,
        warning=f"{bright}yellow",
        error=f"{bright}red",
        success=f"{bright}green",
    )


def styled(spans: Spans, palette: Palette) -> Content:
    ranges, at = [], 0
    for text, role in spans:
        if role:
            ranges.append(Span(at, at + len(text), _style(palette.pen(role))))
        at += len(text)
    return Content("".join(text for text, _ in spans), ranges)


def styled_lines(lines: Iterable[Spans], palette: Palette) -> Content:
    return styled([span for line in lines for span in (("\n", ""), *line)][1:], palette)


def strip_of(spans: Spans, palette: Palette) -> Strip:
    return Strip([Segment(text, rich_style(palette.pen(role))) for text, role in spans])


@cache
def rich_style(pen: Pen) -> RichStyle:
    effects = RichStyle.parse(" ".join(_EFFECTS[effect] for effect in pen.effects) or "none")
    return effects + RichStyle(color=_colour(pen.colour), bgcolor=_colour(pen.background))


@lru_cache(maxsize=1024)
def pen_of(style: RichStyle | None, depth: Depth) -> Pen:
    def code(colour: Color | None, foreground: bool) -> str:
        if colour is None or colour.is_default or depth == "none":
            return ""
        return ";".join(colour.downgrade(_SYSTEMS[depth]).get_ansi_codes(foreground))

    if style is None:
        return Pen()
    effects = "".join(effect for effect, name in _EFFECTS.items() if getattr(style, name))
    return Pen(code(style.color, True), code(style.bgcolor, False), effects)


@cache
def _style(pen: Pen) -> Style:
    return Style.from_rich_style(rich_style(pen))


def _colour(code: str) -> Color | None:
    match [int(number) for number in code.split(";") if number]:
        case [number]:
            return Color.from_ansi(number - 30 if number < 90 else number - 82)
        case [_, 5, number]:
            return Color.from_ansi(number)
        case [_, 2, red, green, blue]:
            return Color.from_rgb(red, green, blue)
    return None
