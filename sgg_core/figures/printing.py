"""Lays a chart out with matplotlib, from its Plotly description, at the size at which it is printed."""

import io
import threading
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sgg_assets import ASSETS
from sgg_core.errors import InputError
from sgg_core.figures.printed_marks import DRAW, FONT, colour, plain, rectangle
from sgg_core.figures.style import Spec

SMALLEST_NAME = 5  # points. A bar chart whose names would be smaller is turned on its side.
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
_styled = threading.Lock()  # matplotlib's settings are global

for _font in (ASSETS / "fonts").glob("Arimo-*.ttf"):
    font_manager.fontManager.addfont(_font)


def printed(traces: list[Spec], layout: Spec, kind: str, width: float, height: float | None) -> bytes:
    if unknown := {trace["type"] for trace in traces} - DRAW.keys():
        raise InputError(f"A {unknown.pop()} trace cannot be saved this way. Use Plotly's write_image.")
    names = len(layout["xaxis"].get("ticktext", ()))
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
        artist = DRAW[trace["type"]](panels[trace.get("xaxis", "x")[1:]], trace)
        if artist and trace.get("name") and trace.get("showlegend", True):
            entries.append((artist, plain(trace["name"])))
    for suffix, axes in panels.items():
        for name in "xy":
            _set_axis(axes, name, layout.get(f"{name}axis{suffix}", {}))
    for shape in layout.get("shapes", ()):
        rectangle(panels[suffixes[0]], shape)
    if entries and layout.get("showlegend", len(entries) > 1):
        _legend(figure, entries)
    if (title := layout.get("title", {})).get("text"):
        place, where = (
            (figure.supxlabel, {"x": 0.99, "ha": "right"}) if title.get("y") == 0 else (figure.suptitle, {})
        )
        place(
            plain(title["text"]),
            size=FONT,
            wrap=True,
            color=colour(title.get("font", {}).get("color")),
            **where,
        )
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
        axis.set_ticks(spec["tickvals"], list(map(plain, spec["ticktext"])), rotation=angle)
    if "range" in spec:
        limits = np.power(10.0, spec["range"]) if logarithmic else spec["range"]
    elif spec.get("rangemode") == "tozero":
        limits[0] = min(limits[0], 0)
    axes.set(**{f"{name}lim": limits, f"{name}label": plain(spec.get("title", {}).get("text", ""))})
    axis.grid(not _is_named(spec))
    if spec.get("side") == "top":
        axis.tick_top()
        axis.set_label_position("top")
    if spec.get("visible") is False:
        axes.set_axis_off()
