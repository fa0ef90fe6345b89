"""How graphs look. Colour is never the only sign of anything."""

import unicodedata
from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np
from PIL import ImageFont

from sgg_assets import ASSETS
from sgg_core.errors import InputError
from sgg_core.graphs.graph import Edge, Verdict

FONT = "Arimo"  # not Liberation Sans, since a system's old copy of that, without Vietnamese, would be used
# These have the same letter widths, so text fits wherever the figure is opened.
FONT_FAMILY = "Arial, Helvetica, Arimo, 'Liberation Sans', sans-serif"
FONT_FILES = [str(ASSETS / "fonts" / f"{FONT}-{face}.ttf") for face in ("Regular", "Bold")]
NODE_TEXT, EDGE_TEXT, TITLE_TEXT, SMALL_TEXT = 14, 13.5, 16, 13
NODE_HEIGHT, LINE_HEIGHT, MARK_WIDTH = 26, 20, 13

# After Paul Tol's "light" scheme, made for colour-blind readers and for dark text on top.
NODE_COLOURS = (
    *("#77AADD", "#EE8866", "#EEDD88", "#44BB99", "#FFAABB", "#99DDFF", "#BBCC33"),
    *("#C5A3E8", "#F5B85C", "#A6E3C4", "#D4B595", "#E58FD0", "#CFD4DA"),
    *("#5CC8D7", "#FFD1B0", "#8FCB7A", "#A9B4F5", "#F4F06A", "#E8A0A0", "#B9B27A"),
)
NODE_INK = "#14171C"


@dataclass(frozen=True)
class Theme:
    paper: str
    ink: str
    line: str
    accent: str
    good: str
    bad: str
    glow: str

    def colour_of(self, verdict: Verdict, plain: str) -> str:
        return {_TICK: self.good, _CROSS: self.bad}.get(MARKS.get(verdict, ""), plain)


THEMES = {
    "light": Theme("#FFFFFF", "#23272F", "#69717D", "#0072B2", "#00795A", "#C24A00", "#FFE873"),
    "dark": Theme("#171614", "#E8EAED", "#9AA3AF", "#6CBCEE", "#4FD1A5", "#FF9A5C", "#665A12"),
}

# For SVG inside a web page, where it follows the page's colour scheme without being drawn again.
ADAPTIVE = Theme(*map("light-dark({}, {})".format, *map(astuple, THEMES.values())))


@dataclass(frozen=True)
class Tag:
    """How an object is shown, on its box and as a node."""

    name: str
    colour: str


DASHES: dict[Verdict, str] = {"missed": "1.5 4", "wrong": "1.5 4", "plausible": "6 4"}
# Drawn as paths around (0, 0), since few fonts have a tick.
_TICK, _CROSS = "m-4 .5l2.7 3l5.3-7", "m-3.3-3.3l6.6 6.6m0-6.6l-6.6 6.6"
MARKS: dict[Verdict, str] = {
    "hit": _TICK,
    "right": _TICK,
    "missed": _CROSS,
    "wrong": _CROSS,
    "plausible": "m-2.8-2.4c0-3.4 5.6-3.4 5.6 0c0 2-2.8 1.8-2.8 3.8m0 3v.1",
}


def theme_named(name: str) -> Theme:
    if name not in THEMES:
        raise InputError(f"The theme must be {' or '.join(THEMES)}, not {name!r}.")
    return THEMES[name]


def node_colours(count: int) -> list[str]:
    """After the scheme's own, each is the light colour that lies furthest from all those before it."""
    colours = list(NODE_COLOURS)
    levels = np.mgrid[85:256:10, 145:256:10, 85:256:10].reshape(3, -1).T
    levels = levels[
        (levels.sum(axis=1) < 680) & (np.ptp(levels, axis=1) < 140)
    ]  # neither near white nor garish
    nearest = np.full(len(levels), np.inf)
    for taken in range(count if count > len(colours) else 0):
        if taken == len(colours):
            colours.append("#{:02X}{:02X}{:02X}".format(*levels[nearest.argmax()]))
        nearest = np.minimum(nearest, (levels - list(bytes.fromhex(colours[taken][1:]))) ** 2 @ [2, 4, 3])
    return colours[:count]


def tags(names: dict[int, str], numbers: dict[int, int]) -> dict[int, Tag]:
    """Each named node in the colour that its number has."""
    colours = node_colours(max(numbers.values(), default=0) + 1)
    return {node: Tag(name, colours[numbers[node]]) for node, name in names.items()}


@lru_cache(maxsize=4096)
def text_width(text: str, size: float, bold: bool = False) -> float:
    # The font lacks East Asian letters, and whichever stands in makes them square.
    narrow = "".join(letter for letter in text if unicodedata.east_asian_width(letter) not in "WF")
    return size * (_font(bold).getlength(narrow) / 1000 + len(text) - len(narrow))


def node_size(name: str) -> np.ndarray:
    return np.array([text_width(name, NODE_TEXT, bold=True) + 18, NODE_HEIGHT])


def wording(edge: Edge) -> str:
    return f"{edge.predicate}?" if edge.doubtful else edge.predicate


def line_width(edge: Edge) -> float:
    """Of one predicate in an arrow's label. The focus has no say, so that moving it moves no node."""
    text = text_width(wording(edge), EDGE_TEXT, bold=bool(edge.change))
    return text + (MARK_WIDTH if edge.verdict else 0) + (14 if edge.change else 8)


def label_size(edges: list[Edge]) -> np.ndarray:
    return np.array([max(map(line_width, edges)), LINE_HEIGHT * len(edges)])


@lru_cache
def _font(bold: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT_FILES[bold], 1000, layout_engine=ImageFont.Layout.BASIC)
