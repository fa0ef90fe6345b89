"""Our own SVG as a PDF, by matplotlib. It knows SVG's elements and nothing of graphs."""

import base64
import io
import logging
import re
from collections.abc import Iterator
from xml.etree import ElementTree

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle, PathPatch
from matplotlib.path import Path
from PIL import Image

from sgg_core.figures.printing import STYLE, UNDATED, styled
from sgg_core.graphs.render import style

Attributes = dict[str, str]
_NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?")
_CODES = {"M": Path.MOVETO, "L": Path.LINETO, "V": Path.LINETO, "Q": Path.CURVE3, "C": Path.CURVE4}
_STAND_IN = "Last Resort"  # the font of boxes that comes with matplotlib
_POINTS = {"Q": 2, "C": 3}


def to_pdf(markup: str, inches: float) -> bytes:
    """That wide. Text stays text, in embedded TrueType fonts."""
    root, file = ElementTree.fromstring(markup), io.BytesIO()
    _, _, width, height = _numbers(root.attrib["viewBox"])
    families, point = _families("".join(root.itertext())), 72 * inches / width
    with styled, matplotlib.rc_context(STYLE | {"font.family": families, "image.composite_image": False}):
        figure = Figure((inches, inches * height / width))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0), autoscale_on=False)
        axes.set_axis_off()
        for order, (leaf, look, shift, scale) in enumerate(_leaves(root, {}, np.zeros(2), 1)):
            _draw(axes, leaf, look, shift, scale, point, order)
        figure.savefig(file, format="pdf", metadata=UNDATED["pdf"])
    return file.getvalue()


def _families(text: str) -> list[str]:
    """The bundled font, and this machine's for the letters that it lacks."""
    families, lacking = [], {ord(letter) for letter in text if letter.isprintable()}
    others = sorted((font.fname, font.name) for font in font_manager.fontManager.ttflist)
    for path, name in [(style.FONT_FILES[0], style.FONT), *others]:
        if path.lower().endswith((".ttf", ".ttc")) and not name.startswith(_STAND_IN):
            if found := lacking & font_manager.get_font(path).get_charmap().keys():
                families.append(name)
            if not (lacking := lacking - found):
                return families
    letters = "".join(map(chr, sorted(lacking)))[:20]
    logging.getLogger(__name__).warning("No TrueType font here has %s. Install one, or save an SVG.", letters)
    return [*families, *(name for _, name in others if name.startswith(_STAND_IN))]


def _leaves(
    element: ElementTree.Element, inherited: Attributes, shift: np.ndarray, scale: float
) -> Iterator[tuple[ElementTree.Element, Attributes, np.ndarray, float]]:
    for child in element:
        if not child.tag.endswith("}g"):
            yield child, inherited | child.attrib, shift, scale
            continue
        x, y, factor, *_ = *_numbers(child.get("transform", "0 0")), 1
        yield from _leaves(child, inherited | child.attrib, shift + scale * np.array([x, y]), scale * factor)


def _draw(
    axes: Axes,
    leaf: ElementTree.Element,
    look: Attributes,
    shift: np.ndarray,
    scale: float,
    point: float,
    order: int,
) -> None:
    def number(name: str, default: float = 0) -> float:
        return float(look.get(name, default))

    def paint(name: str) -> tuple[float, float, float, float]:
        return to_rgba(look.get(name, "none"), number("opacity", 1) * number(f"{name}-opacity", 1))

    tag = leaf.tag.rpartition("}")[2]
    x, y = shift + scale * np.array([number("x"), number("y")])
    if tag == "text":
        size, weight = number("font-size") * scale * point, look.get("font-weight", "normal")
        side = "center" if look["text-anchor"] == "middle" else "left"
        axes.text(x, y, leaf.text or "", size=size, weight=weight, ha=side, color=paint("fill"), zorder=order)
    elif tag == "image":
        content = base64.b64decode(look["{http://www.w3.org/1999/xlink}href"].partition(",")[2])
        extent = x, x + scale * number("width"), y + scale * number("height"), y
        picture = Image.open(io.BytesIO(content))
        axes.imshow(picture, extent=extent, aspect="auto", interpolation="none", zorder=order)
    else:
        outline, thickness = _outline(tag, look), number("stroke-width", 1)
        dashes = _numbers(look.get("stroke-dasharray", "")) / thickness
        patch = PathPatch(
            Path(shift + scale * np.asarray(outline.vertices), outline.codes),
            facecolor=paint("fill"),
            edgecolor=paint("stroke"),
            linewidth=thickness * scale * point,
            linestyle=(0, dashes.tolist()) if len(dashes) else "solid",
            capstyle="round" if "stroke-linecap" in look else "butt",
            joinstyle="round",
            zorder=order,
        )
        axes.add_artist(patch)


def _outline(tag: str, look: Attributes) -> Path:
    if tag == "rect":
        x, y, width, height, radius = (float(look.get(key, 0)) for key in ("x", "y", "width", "height", "rx"))
        return BoxStyle.Round(0, radius)(x, y, width, height, 1)
    if tag == "line":
        return _path("M{x1} {y1} {x2} {y2}".format_map(look))
    return _path(f"M{look['points']}Z" if tag == "polygon" else look["d"])


def _path(steps: str) -> Path:
    points, codes = [np.zeros(2)], []
    for letter, text in re.findall(r"([MLVQCZ])([^MLVQCZ]*)", steps, re.IGNORECASE):
        kind, numbers = letter.upper(), _numbers(text)
        if kind == "Z":
            points.append(points[-1])
            codes.append(Path.CLOSEPOLY)
            continue
        if letter == "v":
            numbers = np.r_[0, numbers]
        for step, group in enumerate(numbers.reshape(-1, _POINTS.get(kind, 1), 2)):
            points += list(group + points[-1] * letter.islower())
            codes += [Path.LINETO if kind == "M" and step else _CODES[kind]] * len(group)
    return Path(points[1:], codes)


def _numbers(text: str) -> np.ndarray:
    return np.array(_NUMBER.findall(text), float)
