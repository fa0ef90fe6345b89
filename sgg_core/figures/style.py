"""The colours, axes and traces of all charts. The colours read on light and dark, and for the colour-blind."""

import html
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from sgg_core.evaluation.intervals import TRUSTED_SUPPORT

SIDES = {"before": "#9AA3AE", "after": "#1B7FC4"}
GROUP_COLOURS = {"head": "#E69F00", "middle": "#009E73", "tail": "#CC79A7"}
GAIN, LOSS, FAINT = "#1B7FC4", "#D55E00", "rgba(140,148,160,0.35)"
ERROR = "#1F2933"  # of error bars, and of what a chart says about them
PALETTE = ["#1B7FC4", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C6BB1", "#9AA3AE"]
# Plotly's names for dashes, each with its strokes and gaps in widths of the line.
DASHES = {
    "solid": (),
    "dash": (4, 2),
    "dot": (1, 1.5),
    "dashdot": (4, 1.5, 1, 1.5),
    "longdash": (8, 2),
}
LEGEND = {"orientation": "h", "yanchor": "bottom", "y": 1, "x": 0}
LONGEST_LABEL = 36  # letters; a longer name is whole in the hover text
MOST_TICKS = 75  # with more names than this along an axis, only some are written

Spec = dict[str, Any]  # a trace or an axis, as Plotly's JSON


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


def downward_axis(names: Any, title: str = "", **axis: Any) -> Spec:
    """A `named_axis` along the side of a chart, with the first name at the top."""
    return named_axis(names, title, range=[len(names) - 0.5, -0.5]) | axis


def predicate_labels(frame: pd.DataFrame) -> list[str]:
    """With a star on each predicate that rests on too few images."""
    if "images" not in frame:
        return frame["predicate"].tolist()
    rows = zip(frame["predicate"].tolist(), frame["images"].tolist())
    return [f"{name}*" if images < TRUSTED_SUPPORT else name for name, images in rows]


def number_format(values: Any) -> str:
    """For hover text. Counts keep every digit, and other numbers keep four."""
    return ",.4~r" if (pd.Series(values, dtype=float) % 1).any() else ",d"


def spread_of(column: str) -> str:
    """The name of the column that holds a column's standard deviation over seeds."""
    return f"{column} spread"


def error_bars(spread: Any) -> Spec:
    return {"array": pd.Series(spread).tolist(), "color": ERROR, "thickness": 1, "width": 2}


def bars(
    values: Any,
    name: str,
    colour: Any,
    hover: Iterable[str],
    customdata: Any = None,
    spread: Any = None,
    **trace: Any,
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
        **({} if spread is None else {f"error_{across}": error_bars(spread)}),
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
