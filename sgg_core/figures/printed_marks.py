"""A chart's bars, points, lines, cells and rectangles, drawn with matplotlib from their Plotly description."""

import html
import re
from typing import Any

import numpy as np
from matplotlib import colors, ticker
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.transforms import blended_transform_factory

from sgg_core.figures.style import Spec

FONT = 7  # points
PIXEL = 0.5  # points on paper for a pixel on the screen
_MARKERS = {"circle": "o", "diamond": "D", "square": "s", "triangle-up": "^", "star": "*", "x-thin": "x"}
_MARKER_SCALE = {"D": 0.8, "*": 1.25}  # so that each looks as large as in Plotly


def _bars(axes: Axes, trace: Spec) -> Any:
    sideways = trace.get("orientation") == "h"
    places, values = (_numbers(trace[key]) for key in ("yx" if sideways else "xy"))
    slot, slots = trace.get("slot", (0, 1))
    thickness, known = 0.8 / slots, np.isfinite(values)
    shades = np.broadcast_to(_colours(trace["marker"]["color"]), (len(values), 4))
    draw = axes.barh if sideways else axes.bar
    bars = draw(
        (places - 0.4 + (slot + 0.5) * thickness)[known], values[known], thickness, color=shades[known]
    )
    if digits := re.search(r":(.*)}", trace.get("texttemplate", "")):
        form = digits[1].replace("d", ".0f")
        axes.bar_label(bars, [f"{value:{form}}" for value in values[known]], padding=2, size=FONT - 1)
    return bars


def _points(axes: Axes, trace: Spec) -> Any:
    x, y, mode = _numbers(trace["x"]), _numbers(trace["y"]), trace.get("mode", "lines+markers")
    line, marker, artists = trace.get("line", {}), trace.get("marker", {}), list[Any]()
    shades = _colours(marker.get("color") or marker.get("line", {}).get("color") or line.get("color"))
    if "lines" in mode:
        artists += axes.plot(x, y, color=colour(line.get("color")), linewidth=PIXEL * line.get("width", 2))
    if marker.get("symbol") == "arrow":  # at the end of each stroke of a line with gaps
        look = {
            "arrowstyle": "-|>",
            "color": shades[0],
            "linewidth": 0,
            "shrinkB": PIXEL * marker["standoff"],
        }
        for end in np.flatnonzero(marker["size"]):
            axes.annotate("", (x[end], y[end]), (x[end - 1], y[end - 1]), arrowprops=look)
    elif "markers" in mode and shades[:, 3].any():  # unseen points only take clicks
        symbol = _MARKERS.get(marker.get("symbol", "circle"), "o")
        sizes = np.square(PIXEL * _MARKER_SCALE.get(symbol, 1) * _numbers(marker.get("size", 6)))
        stroke = 0.7 if symbol == "x" else 0
        artists.append(axes.scatter(x, y, sizes, shades, marker=symbol, linewidths=stroke, zorder=3))
    above = trace.get("textposition") == "top center"
    for place, text in zip(zip(x, y), trace["text"] if "text" in mode else ()):
        font: Spec = {
            "size": FONT - 1,
            "weight": "bold" if "<b>" in text else "normal",
            "ha": "center",
            "va": "center",
        }
        axes.annotate(plain(text), place, (0, FONT if above else 0), textcoords="offset points", **font)
    return tuple(artists)


def _cells(axes: Axes, trace: Spec) -> None:
    values, bar = _numbers(trace["z"]), trace.get("colorbar", {})
    low, high = trace.get("zmin"), trace.get("zmax")
    if trace.get("zmid") is not None and high is None:
        high = np.nanmax(np.abs(values), initial=0) or 1
        low = -high
    # On white paper, since printers blend transparency badly.
    stops = [
        (at, np.multiply((c := colour(shade))[:3], c[3]) + 1 - c[3]) for at, shade in trace["colorscale"]
    ]
    shades = colors.LinearSegmentedColormap.from_list("scale", stops)
    edges = (np.arange(size + 1) - 0.5 for size in values.shape[::-1])
    mesh = axes.pcolormesh(*edges, values, cmap=shades, vmin=low, vmax=high, edgecolors="face", linewidth=0.1)
    title = plain(bar.get("title", {}).get("text", ""))
    scale = axes.figure.colorbar(mesh, ax=axes, label=title, fraction=0.04, pad=0.02, aspect=30)
    scale.outline.set_visible(False)
    if "ticktext" in bar:
        scale.locator = ticker.FixedLocator(bar["tickvals"])
        scale.formatter = ticker.FixedFormatter(bar["ticktext"])


DRAW = {"bar": _bars, "scatter": _points, "heatmap": _cells}


def rectangle(axes: Axes, shape: Spec) -> None:
    whole_height, whole_width = shape.get("yref") == "paper", shape.get("xref") == "paper"
    frame = blended_transform_factory(
        *(axes.transAxes if whole else axes.transData for whole in (whole_width, whole_height))
    )
    (x0, x1, y0, y1), line = (shape[key] for key in ("x0", "x1", "y0", "y1")), shape.get("line", {})
    look: Spec = {
        "facecolor": colour(shape.get("fillcolor", "none")),
        "edgecolor": colour(line.get("color")),
    }
    look |= {"linewidth": PIXEL * line.get("width", 2), "zorder": 0 if shape.get("layer") == "below" else 3}
    axes.add_artist(Rectangle((x0, y0), x1 - x0, y1 - y0, transform=frame, **look))
    if label := shape.get("label"):
        beside = {"x": 1.01, "y": (y0 + y1) / 2, "rotation": -90, "va": "center"}
        where: Spec = (
            beside if whole_width else {"x": (x0 + x1) / 2, "y": 1.01, "ha": "center", "va": "bottom"}
        )
        axes.text(s=plain(label["text"]), transform=frame, color="0.4", **where)


def _numbers(values: Any) -> np.ndarray:
    return np.array(values, float)  # a gap is None


def _colours(given: Any) -> np.ndarray:
    """(n, 4), from one colour or a list of them."""
    return np.reshape([colour(each) for each in np.ravel(given)], (-1, 4))


def colour(css: str | None) -> tuple[float, ...]:
    if css and css.startswith("rgb"):
        red, green, blue, opacity = [*map(float, re.findall(r"[\d.]+", css)), 1][:4]
        return red / 255, green / 255, blue / 255, opacity
    return colors.to_rgba(css or "black")


def plain(markup: object) -> str:
    """Plotly's text may hold tags, and so a user's text in it is escaped."""
    return html.unescape(re.sub("<[^>]*>", "", str(markup).replace("<br>", "\n")))
