"""Colours and layout that all charts share. The colours read on light and dark, and for the colour-blind."""

import html
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from sgg_core.evaluation.intervals import TRUSTED_SUPPORT
from sgg_core.figures.chart import Chart

SIDES = {"before": "#9AA3AE", "after": "#1B7FC4"}
GROUP_COLOURS = {"head": "#E69F00", "middle": "#009E73", "tail": "#CC79A7"}
GAIN, LOSS, FAINT = "#1B7FC4", "#D55E00", "rgba(140,148,160,0.35)"
PALETTE = ["#1B7FC4", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C6BB1", "#9AA3AE"]
SEQUENTIAL = [[0, "rgba(27,127,196,0.03)"], [0.15, "rgba(27,127,196,0.35)"], [1, "rgba(27,127,196,1)"]]
DIVERGING = [
    [0, "rgba(213,94,0,1)"],
    [0.499, "rgba(213,94,0,0.03)"],
    [0.501, "rgba(27,127,196,0.03)"],
    [1, "rgba(27,127,196,1)"],
]
LEGEND = {"orientation": "h", "yanchor": "bottom", "y": 1, "x": 0}
LETTER = 5.6  # pixels, on average, in a label
LONGEST_LABEL = 36  # letters; a longer name is whole in the hover text
FEW_NAMES = 16  # as many as fit side by side on a phone
MOST_TICKS = 75  # with more names than this along an axis, only some are written

Spec = dict[str, Any]  # a trace or an axis, as Plotly's JSON


def figure(
    traces: Iterable[Spec], height: int, x: Spec | str, y: Spec | str, wide: bool = False, **layout: Any
) -> Chart:
    """An axis may be just its title. `margin` overrides single sides. A `wide` chart scrolls on a phone."""
    x, y = (titled(axis) if isinstance(axis, str) else axis for axis in (x, y))
    # Left to measure its labels and fit the margins, Plotly takes longer than all else that a slider starts.
    unmeasured = {"automargin": False, "ticklabeloverflow": "allow"}
    margin = {"l": _room(y, upright=True), "r": 16, "t": 32, "b": 20, "autoexpand": False}
    margin["t" if x.get("side") == "top" else "b"] = _room(x, upright=False)
    base = {
        "height": height,
        "margin": margin | layout.pop("margin", {}),
        "legend": LEGEND,
        "xaxis": unmeasured | x,
        "yaxis": unmeasured | y,
        "hovermode": "closest",
        "meta": {"wide": wide or len(x.get("ticktext", ())) > FEW_NAMES},
    }
    # Plotly's checks cost more than the evaluation behind a chart, so the tests run them instead.
    return Chart({"data": list(traces), "layout": base | layout}, _validate=False)


def _room(axis: Spec, upright: bool) -> int:
    """The pixels that an axis needs beside the plot, going by the length of its labels."""
    if axis.get("visible") is False:
        return 20
    longest = max((len(html.unescape(label)) for label in axis.get("ticktext", ())), default=6)
    labels = 16 + LETTER * longest if upright or "tickangle" in axis else 28
    return round(labels) + 26 * bool(axis.get("title", {}).get("text"))


def is_wide(chart: Chart) -> bool:
    return bool(chart.layout.meta and chart.layout.meta["wide"])


def stamp(chart: Chart, note: str) -> None:
    """Put a note in its corner that stays in a saved copy, such as that the data is simulated."""
    corner = {"x": 1, "y": 0, "xanchor": "right", "yanchor": "bottom", "pad": {"r": 6, "b": 3}}
    chart.layout["title"] = {"text": text(note), "font": {"size": 11, "color": "#C77700"}} | corner


def titled(title: str, **axis: Any) -> Spec:
    return {"title": {"text": title, "standoff": 8}} | axis


def text(name: object) -> str:
    """Plotly reads tags and links in text."""
    return html.escape(str(name), quote=False)


def texts(names: Iterable[object]) -> list[str]:
    return [text(name) for name in names]


def named_axis(names: Iterable[object], title: str = "", **axis: Any) -> Spec:
    """An axis on which name i stands at position i, so that names are never read as numbers or dates."""
    labels = texts(
        name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 1]}…" for name in map(str, names)
    )
    step = -(-len(labels) // MOST_TICKS) or 1
    ticks = {"tickmode": "array", "tickvals": list(range(0, len(labels), step)), "ticktext": labels[::step]}
    frame = {
        "range": [-0.6, len(labels) - 0.4],
        "showgrid": False,
        "zeroline": False,
        "tickfont": {"size": 11},
    }
    return titled(title) | ticks | frame | axis


def slanted_axis(names: Any, title: str = "", **axis: Any) -> Spec:
    """A `named_axis` along the foot of a chart. Many names stand upright, which takes less width."""
    return named_axis(names, title, tickangle=-60 if len(names) <= 55 else -90, **axis)


def predicate_axis(frame: pd.DataFrame) -> Spec:
    """With a star on each predicate that rests on too few images."""
    names = frame["predicate"].tolist()
    if "images" in frame:
        names = [
            f"{name}*" if images < TRUSTED_SUPPORT else name
            for name, images in zip(names, frame["images"].tolist())
        ]
    return slanted_axis(names)


def number_format(values: Any) -> str:
    """For hover text. Counts keep every digit, and other numbers keep four."""
    return ",.4~r" if (pd.Series(values, dtype=float) % 1).any() else ",d"


def bars(
    values: Any, name: str, colour: Any, hover: Iterable[str], customdata: Any = None, **trace: Any
) -> Spec:
    """Bars at positions 0, 1, … Pass orientation="h" to lay them on their side."""
    along, across = ("y", "x") if trace.get("orientation") == "h" else ("x", "y")
    return {
        "type": "bar",
        "name": text(name),
        along: list(range(len(values))),
        across: pd.Series(values).tolist(),
        "marker": {"color": colour},
        "hovertext": list(hover),
        "hovertemplate": f"%{{hovertext}}<br>{text(name)}: %{{{across}:{number_format(values)}}}<extra></extra>",
        **({} if customdata is None else {"customdata": list(customdata)}),
    } | trace


def scatter(x: Any, y: Any, name: str, hover: Any, marker: Spec, **trace: Any) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": np.asarray(x).tolist(),
        "y": np.asarray(y).tolist(),
        "name": text(name),
        "marker": marker,
        "hovertext": texts(np.asarray(hover, object)),
        "hovertemplate": "%{hovertext}<extra></extra>",
    } | trace


def click_targets(x: Any, y: Any, hover: list[str], customdata: Any) -> Spec:
    """Unseen points over a heatmap, whose own cells report no clicks. They answer without being drawn."""
    unseen = {"color": "rgba(0,0,0,0)", "maxdisplayed": 1}
    return scatter(x, y, "", [], unseen, customdata=customdata, showlegend=False) | {"hovertext": hover}
