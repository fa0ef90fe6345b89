"""Pieces of SVG, and setting them side by side. Whatever a user named is escaped here."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import accumulate

import resvg_py

from sgg_core.graphs.render import style


@dataclass(frozen=True)
class Piece:
    """Markup that fills (0, 0) to (width, height)."""

    width: float
    height: float
    markup: str

    def at(self, x: float, y: float) -> str:
        return element("g", self.markup, transform=f"translate({x:.1f} {y:.1f})")

    def centred(self, width: float, height: float) -> "Piece":
        """In a space of at least that size."""
        width, height = max(width, self.width), max(height, self.height)
        return Piece(width, height, self.at((width - self.width) / 2, (height - self.height) / 2))

    def within(self, width: float, height: float) -> "Piece":
        """Shrunk, if it is larger than that."""
        if (scale := min(width / self.width, height / self.height)) >= 1:
            return self
        markup = element("g", self.markup, transform=f"translate(0 0) scale({scale:.4f})")
        return Piece(scale * self.width, scale * self.height, markup)


def element(tag: str, markup: str = "", /, **attributes: object) -> str:
    """
    >>> element("rect", x=1 / 3, stroke_width=2, fill=None)
    '<rect x="0.33" stroke-width="2"/>'
    """
    listed = "".join(
        f' {name.replace("_", "-")}="{round(value, 2) if isinstance(value, float) else value}"'
        for name, value in attributes.items()
        if value is not None
    )
    return f"<{tag}{listed}>{markup}</{tag}>" if markup else f"<{tag}{listed}/>"


def printable(words: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return "".join(" " if letter < " " or letter in "\ufffe\uffff" else letter for letter in words)


def text(
    words: str, x: float, y: float, size: float, fill: str, bold: bool = False, anchor: str = "middle"
) -> str:
    """Centred on y by hand, since drawing programs ignore dominant-baseline."""
    look = {"font_size": size, "font_weight": "bold" if bold else None, "fill": fill, "text_anchor": anchor}
    return element("text", escape(printable(words), quote=False), x=float(x), y=y + 0.34 * size, **look)


def paragraph(words: str, width: float, size: float, fill: str, bold: bool = False) -> Piece:
    """Broken into lines no wider than that, between words where it can be."""
    lines, leading = list[str](), 1.2 * size
    for rest in words.splitlines():
        while rest:
            widths = accumulate(style.text_width(letter, size, bold) for letter in rest)
            fitting = bisect(list(widths), width)
            space = rest.rfind(" ", 0, fitting + 1)
            end = space if fitting < len(rest) and space > 0 else max(fitting, 1)
            lines.append(rest[:end])
            rest = rest[end:].lstrip()
    markup = [text(line, 0, (n + 0.5) * leading, size, fill, bold, "start") for n, line in enumerate(lines)]
    widest = max((style.text_width(line, size, bold) for line in lines), default=0)
    return Piece(widest, len(lines) * leading, "\n".join(markup))


def rule(width: float, height: float, colour: str) -> Piece:
    return Piece(
        width, height, element("line", x1=0, y1=0, x2=width, y2=height, stroke=colour, stroke_opacity=0.35)
    )


def box(x: float, y: float, width: float, height: float, **look: object) -> str:
    """A rectangle by its centre."""
    return element(
        "rect", x=x - width / 2, y=y - height / 2, width=float(width), height=float(height), **look
    )


def grid(pieces: Sequence[Piece], columns: int, gap: float) -> Piece:
    """Each piece at the top of its cell, centred from side to side."""
    rows = [pieces[start : start + columns] for start in range(0, len(pieces), columns)]
    widths = [max(piece.width for piece in pieces[column::columns]) for column in range(len(rows[0]))]
    markup, top = [], 0.0
    for row in rows:
        for column, piece in enumerate(row):
            markup.append(
                piece.at(sum(widths[:column]) + column * gap + (widths[column] - piece.width) / 2, top)
            )
        top += max(piece.height for piece in row) + gap
    return Piece(sum(widths) + (len(widths) - 1) * gap, top - gap, "\n".join(markup))


def flow(pieces: Sequence[Piece], width: float, gap: float) -> Piece:
    """From left to right, in as many lines of a label's height as the width asks for."""
    markup, x, y = [], 0.0, 0.0
    for piece in pieces:
        if x and x + piece.width > width:
            x, y = 0, y + style.LINE_HEIGHT + 2
        markup.append(piece.centred(0, style.LINE_HEIGHT).at(x, y))
        x += piece.width + gap
    height = y + max(pieces[-1].height, style.LINE_HEIGHT)
    return Piece(max(width, *(piece.width for piece in pieces)), height, "\n".join(markup))


def document(piece: Piece, paper: str | None, margin: float = 0, inches: float | None = None) -> str:
    """With `inches`, it states that as its printed width."""
    width, height = round(piece.width + 2 * margin), round(piece.height + 2 * margin)
    background = element("rect", width=width, height=height, fill=paper) if paper else ""
    return element(
        "svg",
        f"\n{background}\n{piece.at(margin, margin)}\n",
        **{"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink"},
        width=f"{inches}in" if inches else width,
        height=f"{inches * height / width:.4f}in" if inches else height,
        viewBox=f"0 0 {width} {height}",
        font_family=style.FONT_FAMILY,
    )


def to_png(markup: str, width: int) -> bytes:
    bundled = f"text {{font-family: {style.FONT}}}"  # the system's fonts only add scripts that it lacks
    return resvg_py.svg_to_bytes(
        markup, width=width, font_files=style.FONT_FILES, style_sheet=bundled, dpi=96
    )
