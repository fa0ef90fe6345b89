"""The R–mR plane: how each curve is named and drawn, here and in the live view."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from sgg_core.debias import METHODS
from sgg_core.debias.method import Method
from sgg_core.debias.setting import TSCM
from sgg_core.figures.chart import Chart, figure
from sgg_core.figures.style import SIDES, Spec, error_bars, scatter
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.tuning import Point

# No blue, grey, star or diamond, which stand for before and after. The numbers of colours, symbols and dashes
# share no factor, so 420 curves look different, and 35 do in greyscale.
_COLOURS = [
    *("#8C6BB1", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#A0714F"),  # of the methods that are built in
    *("#999933", "#D6336C", "#2EC4B6", "#B84FE0", "#6DBE45", "#F4897B"),
]
_SYMBOLS = ["square", "triangle-up", "cross", "triangle-down", "circle", "triangle-left", "triangle-right"]
_DASHES = ["dash", "dot", "longdash", "dashdot", "solid"]


class Look(NamedTuple):
    colour: str
    symbol: str | None
    dash: str  # of `DASHES`
    width: float = 1.5


class Curve(NamedTuple):
    name: str
    look: Look
    seeds: Sequence[Sequence[Point]]  # each at the same settings


BASELINES_FRONTIER = "Baseline's frontier", Look(SIDES["before"], None, "solid", 3)


def looks(methods: Sequence[Method]) -> list[Look]:
    """A listed method looks the same in every chart. A function, or a method's second curve, takes a new look."""
    listed = [each for each in METHODS.values() if each.name != "none"]
    unused = count(len(listed))
    places = [
        listed.index(each) if each in listed and each not in methods[:n] else next(unused)
        for n, each in enumerate(methods)
    ]
    return [
        Look(_COLOURS[n % len(_COLOURS)], _SYMBOLS[n % len(_SYMBOLS)], _DASHES[n % len(_DASHES)])
        for n in places
    ]


def named(label: str, method: Method, alpha: int | None) -> str:
    """A method's title or a setting's label, with the α that it is applied at.

    TsCM is P-Loss and then AL-Adjustment, so without P-Loss only the second name is true.
    """
    if alpha:
        return f"{label}, α {alpha}"
    return label.replace("TsCM", "AL-Adjustment") if method is TSCM.method else label


def label_of(point: Point) -> str:
    return named(point.setting.label, point.setting.method, point.alpha)


def trade_off(
    curves: Sequence[Curve],
    before: Sequence[Evaluation],
    after: Sequence[Evaluation],
    published: pd.DataFrame | None = None,
) -> Chart:
    """Seeds are drawn as their mean: a curve with a band, and a point with error bars."""
    bands, traces = [], []
    for name, look, seeds in curves:
        values = np.array([[[point.recalls["R"], point.recalls["mR"]] for point in seed] for seed in seeds])
        hover = list(map(label_of, seeds[0]))
        marker: Spec = {"size": 6 if len(hover) > 1 else 9, "color": look.colour, "symbol": look.symbol}
        if len(hover) == 1:
            traces.append(_mark(values[:, 0], name, hover[0], marker))
            continue
        line = {"color": look.colour, "width": look.width, "dash": look.dash}
        mode, group = "lines+markers" if look.symbol else "lines", str(len(traces))
        mean = values.mean(0)
        traces.append(
            scatter(mean[:, 0], mean[:, 1], name, hover, marker, mode=mode, line=line, legendgroup=group)
        )
        if len(seeds) > 1:
            bands.append(_band(mean, values.std(0, ddof=1), look.colour) | {"legendgroup": group})
    if published is not None:
        marker = {"symbol": "x-thin", "size": 7, "line": {"width": 1.5, "color": SIDES["before"]}}
        traces.append(scatter(published["R"], published["mR"], "published", published["label"], marker))
    for side, runs, symbol, size in ("before", before, "diamond", 12), ("after", after, "star", 17):
        marker = {
            "symbol": symbol,
            "size": size,
            "color": SIDES[side],
            "line": {"width": 1, "color": "white"},
        }
        values = np.array([[each.headline["R"], each.headline["mR"]] for each in runs])
        traces.append(_mark(values, side, "; ".join(each.label for each in runs), marker))
    for trace in traces:
        trace["hovertemplate"] = "%{hovertext}<br>%{x:.4~r}, %{y:.4~r}<extra></extra>"
    x, y = (after[0].metric_name(name) for name in ("R", "mR"))
    legend = 12 + 20 * -(-len(traces) // 2)  # pixels, for two names in a row
    return figure([*bands, *traces], 328 + legend, x, y, wide=len(curves) > 1, margin={"t": legend})


def _mark(values: np.ndarray, name: str, hover: str, marker: Spec) -> Spec:
    """From (seeds, 2)."""
    spreads = zip(("error_x", "error_y"), values.std(0, ddof=1)) if len(values) > 1 else ()
    errors = {axis: error_bars([spread]) for axis, spread in spreads}
    x, y = values.mean(0)
    return scatter([x], [y], name, [hover], marker) | errors


def _band(mean: np.ndarray, spread: np.ndarray, colour: str) -> Spec:
    """R varies between seeds as mR does, so the band is what an ellipse of both spreads sweeps along the curve.

    Each stretch between two points is the outline around their two ellipses, so a curve may turn back on itself.
    """
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    rims = mean[:, None] + spread[:, None] * circle  # (points, angles, 2)
    facing = np.arctan2(spread[:, :1] * circle[:, 1], spread[:, 1:] * circle[:, 0])  # the rims' normals
    outlines = []
    for start in range(len(mean) - 1):
        rim, ways = rims[start : start + 2].reshape(-1, 2), np.sort(facing[start : start + 2], axis=None)
        farthest = (rim @ [np.cos(ways), np.sin(ways)]).argmax(0)
        outlines += [*rim[farthest].tolist(), [None, None]]
    red, green, blue = bytes.fromhex(colour[1:])
    fill = {"mode": "none", "fill": "toself", "fillcolor": f"rgba({red},{green},{blue},0.25)"}
    x, y = zip(*outlines)
    return {"type": "scatter", "x": x, "y": y, "showlegend": False, "hoverinfo": "skip"} | fill
