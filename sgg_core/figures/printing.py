"""Draws a Plotly figure with matplotlib, at the size at which it is printed. Plotly itself needs a browser.

It knows kinds of trace and axis, and no single chart, so a new chart or a user's edit needs nothing here.
"""

import html
import io
import re
import textwrap
import threading
from typing import Any

import matplotlib
import numpy as np
from matplotlib import colors, font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.transforms import blended_transform_factory

from sgg_assets import ASSETS
from sgg_core.errors import InputError
from sgg_core.figures.style import DASHES, Spec

FONT = 7  # points
LEGEND_ROOM = 0.3  # inches of a chart's height: two rows of its legend
PIXEL = 0.5  # points on paper for a pixel on the screen
_MARKERS = {"circle": "o", "diamond": "D", "square": "s", "star": "*", "cross": "P", "x-thin": "x"}
_MARKERS |= {"triangle-up": "^", "triangle-down": "v", "triangle-left": "<", "triangle-right": ">"}
_MARKER_SCALE = {"D": 0.8, "s": 0.85, "*": 1.25}  # so that each looks as large as in Plotly
SMALLEST_NAME = 5  # points. A bar chart whose names would be smaller is turned on its side.
STYLE: Any = {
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
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # equal charts, equal files
styled = threading.Lock()  # matplotlib's settings are global

for _font in (ASSETS / "fonts").glob("Arimo-*.ttf"):
    font_manager.fontManager.addfont(_font)


def printed(traces: list[Spec], layout: Spec, kind: str, width: float, height: float | None) -> bytes:
    if unknown := {trace["type"] for trace in traces} - _DRAW.keys():
        raise InputError(f"A {unknown.pop()} trace cannot be saved this way. Use Plotly's write_image.")
    names = len(layout["xaxis"].get("ticktext", ()))
    if all(trace["type"] == "bar" for trace in traces) and names * SMALLEST_NAME > 72 * (width - 0.45):
        traces, layout = _turned(traces, layout)
    file = io.BytesIO()
    with styled, matplotlib.rc_context(STYLE):
        figure = Figure((width, height or _height(traces, layout, width)), layout="constrained")
        _draw(figure, traces, layout)
        if not height:  # so that a long legend takes no room from the plot
            rows = sum(legend.get_window_extent().height for legend in figure.legends) / figure.dpi
            figure.set_figheight(figure.get_figheight() + max(rows - LEGEND_ROOM, 0))
        figure.savefig(file, format=kind, metadata=UNDATED.get(kind))
    return file.getvalue()


def _turned(traces: list[Spec], layout: Spec) -> tuple[list[Spec], Spec]:
    """The bars on their side, the first at the top."""
    swap = {"x": "y", "x0": "y0", "x1": "y1", "xref": "yref", "error_x": "error_y"}
    swap |= {second: first for first, second in swap.items()}

    def turn(spec: Spec) -> Spec:
        return {swap.get(key, key): value for key, value in spec.items()}

    names = layout["xaxis"] | {"range": layout["xaxis"]["range"][::-1], "tickangle": 0}
    turned = {"xaxis": layout["yaxis"], "yaxis": names, "shapes": list(map(turn, layout.get("shapes", ())))}
    return [turn(trace) | {"orientation": "h"} for trace in traces], layout | turned


def _height(traces: list[Spec], layout: Spec, width: float) -> float:
    across, down = layout["xaxis"], layout["yaxis"]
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
    if entries and layout.get("showlegend", len(entries) > 1):
        _legend(figure, entries, any("dash" in trace.get("line", {}) for trace in traces))
    if (title := layout.get("title", {})).get("text"):
        _title(figure, title)
    _fit_names(figure, panels[suffixes[0]], layout)


def _title(figure: Figure, title: Spec) -> None:
    """In lines that fit. Matplotlib's own wrapping reads dollar signs as mathematics."""
    place, where = (
        (figure.supxlabel, {"x": 0.99, "ha": "right"}) if title.get("y") == 0 else (figure.suptitle, {})
    )
    words = _plain(title["text"])
    drawn = place(words, size=FONT, color=_colour(title.get("font", {}).get("color")), **where)
    letters = len(words)
    while (excess := drawn.get_window_extent().width / (0.96 * figure.bbox.width)) > 1:
        letters = int(letters / excess)
        drawn.set_text("\n".join(textwrap.fill(line, letters) for line in words.splitlines()))


def _legend(figure: Figure, entries: list[tuple[Any, str]], dashed: bool) -> None:
    """In as few rows as fit."""
    handles: Spec = {"handlelength": 2.8 if dashed else 1.2, "scatteryoffsets": [0.5]}
    for columns in range(len(entries), 0, -1):
        legend = figure.legend(*zip(*entries), loc="outside upper center", ncols=columns, **handles)
        if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


def _fit_names(figure: Figure, axes: Axes, layout: Spec) -> None:
    """Shrink the names along an axis until they no longer touch."""
    figure.draw_without_rendering()
    for axis, pixels, name in zip((axes.xaxis, axes.yaxis), axes.bbox.size, ("xaxis", "yaxis")):
        if _is_named(layout[name]):
            pitch = 72 * pixels / figure.dpi / max(len(layout[name]["ticktext"]), 1)
            axis.set_tick_params(labelsize=min(FONT, pitch), length=0)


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
    elif spec.get("rangemode") == "nonnegative":
        limits[0] = max(limits[0], 0)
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
    shades = np.broadcast_to(_colours(trace.get("marker", {}).get("color")), (len(values), 4))
    draw = axes.barh if sideways else axes.bar
    middles = places - 0.4 + (slot + 0.5) * thickness
    bars = draw(middles[known], values[known], thickness, color=shades[known])
    x, y = (values, middles) if sideways else (middles, values)
    bars.errorbar = _error_bars(axes, trace, x, y, known)
    if digits := re.search(r":(.*)}", trace.get("texttemplate", "")):
        form = digits[1].replace("d", ".0f")
        axes.bar_label(
            bars, [f"{value:z{form}}".replace("-", "−") for value in values[known]], padding=2, size=FONT - 1
        )
    return bars


def _error_bars(axes: Axes, trace: Spec, x: np.ndarray, y: np.ndarray, known: Any = ...) -> Any:
    drawn = None
    for name in "xy":
        if "array" in (errors := trace.get(f"error_{name}", {})):
            width = PIXEL * errors.get("thickness", 2)
            look: Spec = {"elinewidth": width, "capthick": width, "capsize": PIXEL * errors.get("width", 4)}
            look |= {f"{name}err": _numbers(errors["array"])[known], "ecolor": _colour(errors.get("color"))}
            drawn = axes.errorbar(x[known], y[known], fmt="none", zorder=2.5, **look)
    return drawn


def _fill(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str | None) -> None:
    """Gaps part the outlines. They make one shape, so it is no darker where they overlap."""
    parts = np.split(np.c_[x, y], np.flatnonzero(np.isnan(x)))
    outlines = [Path(part[np.isfinite(part[:, 0])]) for part in parts]
    axes.add_patch(PathPatch(Path.make_compound_path(*outlines), facecolor=_colour(colour), linewidth=0))


def _points(axes: Axes, trace: Spec) -> Any:
    x, y, mode = _numbers(trace["x"]), _numbers(trace["y"]), trace.get("mode", "lines+markers")
    line, marker, artists = trace.get("line", {}), trace.get("marker", {}), list[Any]()
    shades = _colours(marker.get("color") or marker.get("line", {}).get("color") or line.get("color"))
    if trace.get("fill") == "toself":
        _fill(axes, x, y, trace.get("fillcolor"))
    if "lines" in mode:
        width, dashes = PIXEL * line.get("width", 2), DASHES.get(line.get("dash"), ())
        artists += axes.plot(x, y, color=_colour(line.get("color")), linewidth=width, dashes=dashes)
    _error_bars(axes, trace, x, y)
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
        axes.annotate(_plain(text), place, (0, FONT if above else 0), textcoords="offset points", **font)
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
        scale.locator = ticker.FixedLocator(bar["tickvals"])
        scale.formatter = ticker.FixedFormatter(bar["ticktext"])


_DRAW = {"bar": _bars, "scatter": _points, "heatmap": _cells}


def _rectangle(axes: Axes, shape: Spec) -> None:
    whole_width, whole_height = (shape.get(ref, "").endswith(("paper", "domain")) for ref in ("xref", "yref"))
    frame = blended_transform_factory(
        *(axes.transAxes if whole else axes.transData for whole in (whole_width, whole_height))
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


def _numbers(values: Any) -> np.ndarray:
    return np.array(values, float)  # a gap is None


def _colours(given: Any) -> np.ndarray:
    """(n, 4), from one colour or a list of them."""
    return np.reshape([_colour(each) for each in np.ravel(given)], (-1, 4))


def _colour(css: str | None) -> tuple[float, ...]:
    if css and css.startswith("rgb"):
        red, green, blue, opacity = [*map(float, re.findall(r"[\d.]+", css)), 1][:4]
        return red / 255, green / 255, blue / 255, opacity
    return colors.to_rgba(css or "black")


def _plain(markup: object) -> str:
    """Plotly's text may hold tags, and so a user's text in it is escaped."""
    return html.unescape(re.sub("<[^>]*>", "", str(markup).replace("<br>", "\n")))
