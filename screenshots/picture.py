"""An emulated screen as an SVG picture that needs no font from anywhere else."""

from html import escape
from itertools import groupby
from typing import NamedTuple

CELL, LINE, FONT, BORDER = 8.4, 17, 13.95, 14
FONTS = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace"
NAMES = ("black", "red", "green", "brown", "blue", "magenta", "cyan", "white")


class Scheme(NamedTuple):
    background: str
    text: str
    colours: str  # The terminal's sixteen.

    @property
    def answer(self):
        """What a terminal with this scheme says when it is asked for its background."""
        return (
            f"\x1b]11;rgb:{self.background[:2]}/{self.background[2:4]}/{self.background[4:]}\x1b\\".encode()
        )

    def colour(self, name, default):
        # pyte calls yellow brown, and misspells one bright background.
        plain = name.replace("bfight", "bright").removeprefix("bright").replace("yellow", "brown")
        if plain in NAMES:
            return self.colours.split()[NAMES.index(plain) + 8 * name.startswith(("bright", "bfight"))]
        return default if name == "default" else name


DARK = Scheme(
    "16181d",
    "d5d9e0",
    "282c34 e06c75 98c379 d19a66 61afef c678dd 56b6c2 d5d9e0 "
    "5c6370 ff7b86 8fd18a e5c07b 74b9f5 d29cf0 6fcbd8 ffffff",
)
LIGHT = Scheme(
    "ffffff",
    "24292f",
    "24292f cf222e 116329 9a6700 0969da 8250df 1b7c83 6e7781 "
    "57606a a40e26 1a7f37 633c01 218bff a475f9 3192aa 8c959f",
)


def svg(screen, scheme=DARK):
    width, height = screen.columns * CELL + 2 * BORDER, screen.lines * LINE + 2 * BORDER
    fills, texts = [], []
    for y in range(screen.lines):
        cells = [(x, screen.buffer[y][x]) for x in range(screen.columns)]
        for fill, run in groupby(cells, lambda cell: _colours(cell[1], scheme)[1]):
            columns = [x for x, _ in run]
            if fill != scheme.background:
                place = f'x="{columns[0] * CELL:.1f}" y="{y * LINE}" width="{len(columns) * CELL:.1f}"'
                fills.append(f'<rect {place} height="{LINE}" fill="#{fill}"/>')
        # Anything but ASCII stands alone, so that a substitute font cannot push its neighbours aside.
        for _, run in groupby(cells, lambda cell: (cell[1][1:], cell[1].data.isascii() or cell[0] + 2)):
            texts.append(_text(list(run), y, scheme))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" width="{width:.0f}">\n'
        f'<rect width="100%" height="100%" rx="8" fill="#{scheme.background}"/>\n'
        f'<g transform="translate({BORDER} {BORDER})" font-family="{FONTS}" font-size="{FONT}">\n'
        f'<g shape-rendering="crispEdges">{"".join(fills)}</g>\n{"".join(texts)}</g></svg>\n'
    )


def _colours(char, scheme):
    pair = scheme.colour(char.fg, scheme.text), scheme.colour(char.bg, scheme.background)
    return pair[::-1] if char.reverse else pair


def _text(run, y, scheme):
    whole, (x, char) = "".join(char.data for _, char in run), run[0]
    if not (text := whole.strip(" ")):
        return ""
    x += len(whole) - len(whole.lstrip(" "))
    looks = (
        f'fill="#{_colours(char, scheme)[0]}"'
        + ' font-weight="bold"' * char.bold
        + ' opacity=".58"' * char.blink
    )
    looks += ' text-decoration="underline"' * char.underscore + ' font-style="italic"' * char.italics
    looks += f' textLength="{len(text) * CELL:.1f}"' * (len(text) > 1)
    shown = escape(text, quote=False).replace(" ", "\u00a0")
    return f'<text x="{x * CELL:.1f}" y="{y * LINE + 13}" {looks}>{shown}</text>\n'
