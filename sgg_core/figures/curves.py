"""Line and scatter charts: the R–mR plane, a factor's bounds, predicted against true, and a training's course."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sgg_core.debias import METHODS
from sgg_core.debias.setting import UNADJUSTED
from sgg_core.figures.chart import Chart, figure
from sgg_core.figures.style import (
    FAINT,
    GAIN,
    LOSS,
    PALETTE,
    SIDES,
    Spec,
    number_format,
    scatter,
    text,
    titled,
)
from sgg_core.figures.trade_off import Curve, looks, named, trade_off
from sgg_core.models.card import Epoch
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.tuning import Point

_PANELS = {"loss": "Training loss", "R": "Validation R@100", "mR": "Validation mR@100"}


def method_colour(name: str) -> str:
    """That of the curve of one of `METHODS`."""
    return SIDES["before"] if name == "none" else looks([METHODS[name]])[0].colour


def plane(
    curves: dict[str, list[Point]],
    before: Evaluation,
    after: Evaluation,
    published: pd.DataFrame | None = None,
) -> Chart:
    """Each method's trade-off of mR against R, with a mark for `before` and for `after`.

    `curves` is what `tuning.curves` gives. `published` has the columns label, R and mR, or raises `KeyError`.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> [trace.name for trace in plane({}, run.evaluate(), run.evaluate("prior")).data]
    ['before', 'after']
    """
    drawn = {label: points for label, points in curves.items() if points[0].setting != UNADJUSTED}
    methods = [points[0].setting.method for points in drawn.values()]
    lines = [
        Curve(named(label, method, points[0].alpha), look, [points])
        for (label, points), method, look in zip(drawn.items(), methods, looks(methods))
    ]
    return trade_off(lines, [before], [after], published)


def factor_bounds(values: np.ndarray, is_lower: np.ndarray, weights: np.ndarray, chosen: float) -> Chart:
    """The weight of the bounds that each possible factor satisfies."""
    ends = min(values.min(initial=1), chosen) / 1.5, max(values.max(initial=1), chosen) * 1.5
    factors = np.unique(np.r_[np.geomspace(*ends, 300), chosen])
    passed = np.searchsorted(values, factors)
    lower = np.r_[0, np.cumsum(weights * is_lower)][passed]
    upper = (weights * ~is_lower).sum() - np.r_[0, np.cumsum(weights * ~is_lower)][passed]
    lines = {
        f"{is_lower.sum():,} lower bounds": (lower, GAIN),
        f"{(~is_lower).sum():,} upper bounds": (upper, LOSS),
        "both": (lower + upper, SIDES["before"]),
    }
    traces = [_line(factors, weight, name, colour) for name, (weight, colour) in lines.items()]
    at_choice = (lower + upper)[factors == chosen]
    traces.append(
        scatter([chosen], at_choice, f"chosen: × {chosen:.3g}", [""], {"size": 12, "color": PALETTE[2]})
    )
    return figure(
        traces,
        300,
        titled("factor", type="log", dtick="D2", minorloglabels="complete"),
        "weight of the bounds satisfied",
        margin={"t": 52},
    )


def courses(estimates: dict[str, pd.Series]) -> Chart:
    lines = zip(estimates.items(), PALETTE * len(estimates))
    traces = [_line(course.index, course, name, colour) for (name, course), colour in lines]
    y = titled("DLFE's estimate", rangemode="tozero")
    return figure(traces, 320, "% of the predicate's training batches", y, showlegend=True, margin={"t": 52})


def predicted_against_true(before: pd.DataFrame, after: pd.DataFrame) -> Chart:
    """From `predicate_costs`. Counts of 0 stand at the axis' foot. A click gives the predicate."""
    most = 1.5 * max(frame[["true", "predicted"]].to_numpy().max(initial=1) for frame in (before, after))
    traces = [_line([0.5, most], [0.5, most], "equal", FAINT)]
    for (side, colour), frame in zip(SIDES.items(), (before, after)):
        true, predicted, names = frame["true"], frame["predicted"], frame["predicate"].tolist()
        hover = [
            f"{name}: true on {t:,} pairs, and predicted on {p:,}"
            for name, t, p in zip(names, true, predicted)
        ]
        marker = {"size": 8, "color": colour}
        traces.append(scatter(true.clip(0.5), predicted.clip(0.5), side, hover, marker, customdata=names))
    ticks = {
        "type": "log",
        "tickvals": [0.5, *(10**n for n in range(8))],
        "ticktext": ["0", *(f"{10**n:,}" for n in range(8))],
    }
    return figure(
        traces,
        420,
        titled("annotated pairs on which it is true", **ticks),
        titled("annotated pairs on which it is predicted", **ticks),
    )


def training_curves(histories: Mapping[int, Sequence[Epoch]]) -> Chart:
    """A panel for each measure, and a line for each α."""
    traces: list[Spec] = []
    axes: dict[str, Spec] = {}
    step = -(-max(map(len, histories.values())) // 8)
    for panel, (measure, title) in enumerate(_PANELS.items()):
        axis = str(panel + 1) if panel else ""
        left = panel / 3 + 0.035 * panel
        axes[f"xaxis{axis}"] = titled("Epoch", domain=[left, left + 0.26], anchor=f"y{axis}", dtick=step)
        axes[f"yaxis{axis}"] = titled(title, domain=[0, 0.92], anchor=f"x{axis}")
        for colour, (alpha, history) in zip(PALETTE, histories.items()):
            values = [({"loss": epoch.loss} | epoch.validation).get(measure) for epoch in history]
            place = {
                "xaxis": f"x{axis}",
                "yaxis": f"y{axis}",
                "showlegend": not panel,
                "legendgroup": str(alpha),
            }
            dots = scatter(range(1, len(values) + 1), values, f"α {alpha}", [], {"color": colour})
            traces.append(dots | place | {"mode": "lines+markers", "hovertemplate": "%{y:.3~r}"})
    return figure(traces, 300, axes.pop("xaxis"), axes.pop("yaxis"), wide=True, **axes)


def _line(x: object, y: object, name: str, colour: str) -> Spec:
    hover = f"{text(name)}<br>%{{x:.3~r}}, %{{y:{number_format(y)}}}<extra></extra>"
    return scatter(x, y, name, [], {}, mode="lines", line={"color": colour, "width": 2}, hovertemplate=hover)
