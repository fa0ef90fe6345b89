"""Draws a chart's Plotly description with matplotlib, at the size at which it is printed.

It knows what this package's charts use: bars, points, lines, heatmaps, rectangles and arrows.
"""

import html
import io
import re
import threading
from itertools import compress
from typing import Any

import matplotlib
import numpy as np
from matplotlib import colors, font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sgg_assets import ASSETS
from sgg_core.errors import InputError

Spec = dict[str, Any]

FONT = 7  # points
SMALLEST_NAME = 5  # points. A bar chart whose names would be smaller is turned on its side.
PIXEL = 0.5  # points on paper for a pixel on the screen
_STYLE: Any = {
    "font.family": ["Arimo", "sans-serif"],
    "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],
    "font.size": FONT,
    "text.parse_math": False,
    "svg.fonttype": "none",  # text stays text, in both
    "pdf.fonttype": 42,
    "svg.hashsalt": "sgg-lens",
    "savefig.dpi": 600,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.5,
    "axes.labelpad": 2,
    "grid.color": "0.9",
    "grid.linewidth": 0.4,
    "figure.constrained_layout.h_pad": 0.02,
    "figure.constrained_layout.w_pad": 0.02,
    "legend.frameon": False,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1,
    "legend.borderaxespad": 0,
    "legend.labelspacing": 0.25,
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {"major.size": 2, "major.width": 0.5, "major.pad": 1.5, "minor.size": 0}.items()
    },
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # equal charts, equal files
_MARKERS = {"circle": "o", "diamond": "D", "square": "s", "triangle-up": "^", "star": "*", "x-thin": "x"}
_MARKER_SCALE = {"D": 0.8, "*": 1.25}  # so that each looks as large as in Plotly
_styled = threading.Lock()  # matplotlib's settings are global

for _font in (ASSETS / "fonts").glob("Arimo-*.ttf"):
    font_manager.fontManager.addfont(_font)


def printed(traces: list[Spec], layout: Spec, kind: str, width: float, height: float | None) -> bytes:
    if unknown := {trace["type"] for trace in traces} - _DRAW.keys():
        raise InputError(f"A {unknown.pop()} trace cannot be saved this way. Use Plotly's write_image.")
    names = len(layout.get("xaxis", {}).get("ticktext", ()))
    if all(trace["type"] == "bar" for trace in traces) and names * SMALLEST_NAME > 72 * (width - 0.45):
        traces, layout = _turned(traces, layout)
    file = io.BytesIO()
    with _styled, matplotlib.rc_context(_STYLE):
        figure = Figure((width, height or _height(traces, layout, width)), layout="constrained")
        _draw(figure, traces, layout)
        figure.savefig(file, format=kind, metadata=_UNDATED.get(kind))
    return file.getvalue()


def _turned(traces: list[Spec], layout: Spec) -> tuple[list[Spec], Spec]:
    """The bars on their side, the first at the top."""
    swap = {"x": "y", "x0": "y0", "x1": "y1", "xref": "yref"}
    swap |= {second: first for first, second in swap.items()}

    def turn(spec: Spec) -> Spec:
        return {swap.get(key, key): value for key, value in spec.items()}

    names = layout["xaxis"] | {"range": layout["xaxis"]["range"][::-1], "tickangle": 0}
    turned = {"xaxis": layout["yaxis"], "yaxis": names, "shapes": list(map(turn, layout.get("shapes", ())))}
    return [turn(trace) | {"orientation": "h"} for trace in traces], layout | turned


def _height(traces: list[Spec], layout: Spec, width: float) -> float:
    across, down = (layout.get(axis, {}) for axis in ("xaxis", "yaxis"))
    under = 0.55 if across.get("tickangle") else 0  # room for upright names
    if not _is_named(down):
        return min(0.7 * width, 4.2 if down.get("visible") is False else 2.2) + under / 2
    rows = len(down["ticktext"])
    if any(trace["type"] == "heatmap" for trace in traces):
        return 0.4 + under + min(0.16 * rows, width - 1.2)
    labelled = sum("texttemplate" in trace for trace in traces)
    return 0.6 + rows * (0.04 + 0.11 * labelled if labelled else 0.085)


def _is_named(axis: Spec) -> bool:
    return "ticktext" in axis and axis.get("type") != "log"


def _draw(figure: Figure, traces: list[Spec], layout: Spec) -> None:
    suffixes = list(dict.fromkeys(trace.get("xaxis", "x")[1:] for trace in traces)) or [""]
    panels = dict(zip(suffixes, figure.subplots(1, len(suffixes), squeeze=False)[0]))
    bars = [trace for trace in traces if trace["type"] == "bar" and layout.get("barmode") != "overlay"]
    for slot, trace in enumerate(bars):
        trace["slot"] = slot, len(bars)
    entries = []
    for trace in traces:
        artist = _DRAW[trace["type"]](panels[trace.get("xaxis", "x")[1:]], trace)
        if artist and trace.get("name") and trace.get("showlegend", True):
            entries.append((artist, _plain(trace["name"])))
    for suffix, axes in panels.items():
        for name in "xy":
            _set_axis(axes, name, layout.get(f"{name}axis{suffix}", {}))
    for shape in layout.get("shapes", ()):
        _rectangle(panels[suffixes[0]], shape)
    for note in layout.get("annotations", ()):
        _annotation(panels[suffixes[0]], note)
    if entries and layout.get("showlegend", len(entries) > 1):
        _legend(figure, entries)
    if (title := layout.get("title", {})).get("text"):
        place, where = (
            (figure.supxlabel, {"x": 0.99, "ha": "right"}) if title.get("y") == 0 else (figure.suptitle, {})
        )
        place(_plain(title["text"]), size=FONT, color=_colour(title.get("font", {}).get("color")), **where)
    _fit_names(figure, panels[suffixes[0]], layout)


def _legend(figure: Figure, entries: list[tuple[Any, str]]) -> None:
    """In as few rows as fit."""
    for columns in range(len(entries), 0, -1):
        legend = figure.legend(*zip(*entries), loc="outside upper center", ncols=columns)
        if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


def _fit_names(figure: Figure, axes: Axes, layout: Spec) -> None:
    """Shrink the names along an axis until they no longer touch."""
    crowded: list[Any] = [
        name for name in "xy" if len(layout.get(f"{name}axis", {}).get("ticktext", ())) > 12
    ]
    if crowded:
        figure.draw_without_rendering()
    for name in crowded:
        length = 72 * getattr(axes.bbox, "width" if name == "x" else "height") / figure.dpi
        pitch = length / len(layout[f"{name}axis"]["ticktext"])
        axes.tick_params(name, labelsize=min(FONT, pitch), length=0)


def _set_axis(axes: Axes, name: str, spec: Spec) -> None:
    axis, logarithmic = getattr(axes, f"{name}axis"), spec.get("type") == "log"
    if logarithmic:
        axes.set(**{f"{name}scale": "log"})
        axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(ticker.NullFormatter())
        if np.ptp(np.log10(axis.get_view_interval())) < 2:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    elif isinstance(spec.get("dtick"), int):
        axis.set_major_locator(ticker.MultipleLocator(spec["dtick"]))
    limits = axis.get_view_interval().copy()
    if "ticktext" in spec:
        angle = 90 if spec.get("tickangle") else 0
        axis.set_ticks(spec["tickvals"], list(map(_plain, spec["ticktext"])), rotation=angle)
    if "range" in spec:
        limits = np.power(10.0, spec["range"]) if logarithmic else spec["range"]
    elif spec.get("rangemode") == "tozero":
        limits[0] = min(limits[0], 0)
    axes.set(**{f"{name}lim": limits, f"{name}label": _plain(spec.get("title", {}).get("text", ""))})
    axis.grid(not _is_named(spec))
    if spec.get("side") == "top":
        axis.tick_top()
        axis.set_label_position("top")
    if spec.get("visible") is False:
        axes.set_axis_off()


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
        dashes = "-" if line.get("dash", "solid") == "solid" else "--"
        artists += axes.plot(
            x, y, dashes, color=_colour(line.get("color")), linewidth=PIXEL * line.get("width", 2)
        )
    if marker.get("symbol") == "arrow":  # at the end of each stroke of a line with gaps
        for end in np.flatnonzero(np.broadcast_to(marker["size"], len(x))[1:]) + 1:
            _arrow(axes, (x[end - 1], y[end - 1]), (x[end], y[end]), shades[0], 0, marker.get("standoff", 0))
    elif "markers" in mode and shades[:, 3].any():  # unseen points only take clicks
        symbol = _MARKERS.get(marker.get("symbol", "circle"), "o")
        sizes = np.square(PIXEL * _MARKER_SCALE.get(symbol, 1) * _numbers(marker.get("size", 6)))
        edge = (
            {"linewidths": 0.7}
            if symbol == "x"
            else {"linewidths": 0.4 * ("line" in marker), "edgecolors": "white"}
        )
        artists.append(axes.scatter(x, y, sizes, shades, marker=symbol, zorder=3, **edge))
    if "text" in mode:
        side = {"top": 1, "bottom": -1}
        font, lift = trace.get("textfont", {}), PIXEL * np.max(marker.get("size", 0)) / 2 + 1
        positions = np.broadcast_to(trace.get("textposition", "middle center"), len(x))
        for place, text, position in zip(zip(x, y), trace["text"], positions):
            up = side.get(position.split()[0], 0)
            axes.annotate(
                _plain(text),
                place,
                (0, up * lift),
                textcoords="offset points",
                ha="center",
                va=("center", "bottom", "top")[up],
                size=PIXEL * font.get("size", 12),
                color=_colour(font.get("color")),
                weight="bold" if "<b>" in text else "normal",
                zorder=4,
            )
    return tuple(artists)


def _cells(axes: Axes, trace: Spec) -> None:
    values, bar = _numbers(trace["z"]), trace.get("colorbar", {})
    low, high = trace.get("zmin"), trace.get("zmax")
    if trace.get("zmid") is not None and high is None:
        high = np.nanmax(np.abs(values), initial=0) or 1
        low = -high
    # On white paper, since printers blend transparency badly.
    stops = [
        (at, np.multiply((c := _colour(shade))[:3], c[3]) + 1 - c[3]) for at, shade in trace["colorscale"]
    ]
    shades = colors.LinearSegmentedColormap.from_list("scale", stops)
    edges = (np.arange(size + 1) - 0.5 for size in values.shape[::-1])
    mesh = axes.pcolormesh(*edges, values, cmap=shades, vmin=low, vmax=high, edgecolors="face", linewidth=0.1)
    title = _plain(bar.get("title", {}).get("text", ""))
    scale = axes.figure.colorbar(mesh, ax=axes, label=title, fraction=0.04, pad=0.02, aspect=30)
    scale.outline.set_visible(False)
    if "ticktext" in bar:
        shown = [mesh.norm(tick) == np.clip(mesh.norm(tick), 0, 1) for tick in bar["tickvals"]]
        scale.set_ticks(list(compress(bar["tickvals"], shown)), labels=list(compress(bar["ticktext"], shown)))


_DRAW = {"bar": _bars, "scatter": _points, "heatmap": _cells}


def _rectangle(axes: Axes, shape: Spec) -> None:
    whole_height, whole_width = shape.get("yref") == "paper", shape.get("xref") == "paper"
    frame = (
        axes.get_xaxis_transform()
        if whole_height
        else axes.get_yaxis_transform()
        if whole_width
        else axes.transData
    )
    (x0, x1, y0, y1), line = (shape[key] for key in ("x0", "x1", "y0", "y1")), shape.get("line", {})
    look: Spec = {
        "facecolor": _colour(shape.get("fillcolor", "none")),
        "edgecolor": _colour(line.get("color")),
    }
    look |= {"linewidth": PIXEL * line.get("width", 2), "zorder": 0 if shape.get("layer") == "below" else 3}
    axes.add_artist(Rectangle((x0, y0), x1 - x0, y1 - y0, transform=frame, **look))
    if label := shape.get("label"):
        beside = {"x": 1.01, "y": (y0 + y1) / 2, "rotation": -90, "va": "center"}
        where: Spec = (
            beside if whole_width else {"x": (x0 + x1) / 2, "y": 1.01, "ha": "center", "va": "bottom"}
        )
        axes.text(s=_plain(label["text"]), transform=frame, color="0.4", **where)


def _annotation(axes: Axes, note: Spec) -> None:
    if note.get("axref") == "x":
        ends = (note["ax"], note["ay"]), (note["x"], note["y"])
        _arrow(
            axes, *ends, _colour(note.get("arrowcolor")), note.get("arrowwidth", 1), note.get("standoff", 0)
        )
    if note.get("text"):
        frames: Any = tuple("axes fraction" if note.get(f"{name}ref") == "paper" else "data" for name in "xy")
        axes.annotate(_plain(note["text"]), (note["x"], note["y"]), xycoords=frames, ha="center")


def _arrow(axes: Axes, tail: Any, head: Any, colour: Any, width: float, standoff: float) -> None:
    gaps = dict.fromkeys(("shrinkA", "shrinkB"), PIXEL * standoff)
    look = {"arrowstyle": "-|>", "color": colour, "linewidth": PIXEL * width, "mutation_scale": 6}
    axes.annotate("", head, tail, arrowprops=look | gaps)


def _numbers(values: Any) -> np.ndarray:
    return np.array(values, float)


def _colours(given: Any) -> np.ndarray:
    """(n, 4), from one colour or a list of them."""
    return np.array(
        [_colour(each) for each in (given if isinstance(given, list | tuple) else [given])]
    ).reshape(-1, 4)


def _colour(css: str | None) -> tuple[float, ...]:
    if css and css.startswith("rgb"):
        red, green, blue, opacity = [*map(float, re.findall(r"[\d.]+", css)), 1][:4]
        return red / 255, green / 255, blue / 255, opacity
    return colors.to_rgba(css or "black")


def _plain(markup: object) -> str:
    """Plotly's text may hold tags, and so a user's text in it is escaped."""
    return html.unescape(re.sub("<[^>]*>", "", str(markup).replace("<br>", "\n")))
