"""Bar charts of predicates, groups and counts."""

from typing import Any

import pandas as pd

from sgg_core.analysis.comparison import SOURCES
from sgg_core.analysis.gain import WAYS, Gain, source_label
from sgg_core.figures import style
from sgg_core.figures.chart import Chart, figure
from sgg_core.figures.style import (
    GAIN,
    GROUP_COLOURS,
    LOSS,
    PALETTE,
    SIDES,
    Spec,
    bars,
    named_axis,
    spread_of,
    texts,
)


def per_predicate(
    frame: pd.DataFrame,
    title: str,
    columns: dict[str, str] = SIDES,
    height: int = 340,
    logarithmic: bool = False,
) -> Chart:
    """Bars side by side for each row of a table of predicates, such as `Comparison.per_predicate` gives.

    `title` names the values' axis, and `columns` maps each column to draw to its colour. `height` is in pixels.
    Raises `KeyError` if the table lacks a column. A click gives the predicate's name.

    >>> from sgg_core import Comparison, open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> table = Comparison(run.evaluate(), run.evaluate("prior")).per_predicate()
    >>> [trace.name for trace in per_predicate(table, "recall@100").data]
    ['before', 'after']
    """
    hover, names = _described(frame), frame["predicate"].tolist()
    traces = [
        bars(frame[c], c, colour, hover, names, frame.get(spread_of(c))) for c, colour in columns.items()
    ]
    labels = style.predicate_labels(frame)
    chart = _upright(traces, height, labels, title, logarithmic, bargap=0.2, **_group_bands(frame))
    # An error bar may reach below 0, where no value is.
    if any(spread_of(column) in frame for column in columns):
        chart.update_yaxes(rangemode="nonnegative")
    return chart


def change_per_predicate(frame: pd.DataFrame, title: str) -> Chart:
    colours = [GAIN if change >= 0 else LOSS for change in frame["change"]]
    hover = _described(frame)
    if "fixed" in frame:  # a mean over seeds has no triplets of its own
        hover = [
            f"{about}<br>{fixed:,} triplets fixed and {broken:,} broken"
            for about, fixed, broken in zip(hover, frame["fixed"], frame["broken"])
        ]
    trace = bars(
        frame["change"], "change", colours, hover, frame["predicate"].tolist(), frame.get(spread_of("change"))
    )
    return _upright([trace], 340, style.predicate_labels(frame), title, **_group_bands(frame))


def predicate_counts(frame: pd.DataFrame, logarithmic: bool) -> Chart:
    hover, names, counts = texts(frame["predicate"]), frame["predicate"].tolist(), frame["count"]
    traces = [
        bars(counts.where(frame["group"] == group), group, colour, hover, names)
        for group, colour in GROUP_COLOURS.items()
    ]
    return _upright(traces, 400, names, "triplets", logarithmic, barmode="overlay", hovermode="x")


def counts(
    names: list[str],
    values: pd.Series,
    title: str,
    logarithmic: bool,
    clicks: list,
    hover: list[str] | None = None,
) -> Chart:
    """A bar for each name, in the order given. A click gives its entry of `clicks`."""
    trace = bars(values, title, PALETTE[5], texts(hover or names), clicks)
    return _upright([trace], 420, names, title, logarithmic)


def ranked(frame: pd.DataFrame, title: str, most: int = 10) -> Chart:
    """The first rows of a frame of names and counts. A click gives the name."""
    shown = frame.head(most).set_index("name")
    return sideways(shown, title, {"count": PALETTE[5]}, ",d")


def sideways(frame: pd.DataFrame, title: str, columns: dict[str, str] = SIDES, digits: str = ".1f") -> Chart:
    """A row of labelled bars for each row of the frame. A click gives the row's name."""
    names = frame.index.tolist()
    spreads = {c: frame.get(spread_of(c)) for c in columns}
    written: dict[str, Any] = {
        "texttemplate": f"%{{x:{digits}}}",
        # Plotly would write a value over its error bar. A saved chart has it beyond the bar's end.
        "textposition": "outside" if all(each is None for each in spreads.values()) else "none",
        "cliponaxis": False,
    }
    traces = [
        bars(frame[c], c, colour, texts(names), names, spreads[c], orientation="h", **written)
        for c, colour in columns.items()
    ]
    longest = 1.15 * max([1, *(end for c in columns for end in frame[c] + frame.get(spread_of(c), 0))])
    rows = style.downward_axis(names, tickfont={"size": 12})
    height = 90 + len(names) * (8 + 18 * len(columns))
    legend = style.LEGEND | {"xref": "container"}  # long names leave the plot itself too narrow for it
    values = style.titled(title, range=[0, longest])
    reach = "closest" if len(columns) > 1 else "y"
    return figure(traces, height, values, rows, showlegend=len(columns) > 1, legend=legend, hovermode=reach)


def parts(gain: Gain, metric: str = "mR") -> Chart:
    """Gains to the right and losses to the left. A click gives the source."""
    frame, traces = gain.parts, []
    written: Spec = {"texttemplate": "%{x:.1f}", "textposition": "outside", "cliponaxis": False}
    for status, colour in zip(WAYS, (GAIN, LOSS)):
        own = frame.loc[status]
        hover = [
            f"{count:,} triplets {source_label(status, name)}" for name, count in own["triplets"].items()
        ]
        traces.append(
            bars(own[metric], f"{status} {WAYS[status]}", colour, hover, SOURCES, orientation="h", **written)
        )
    low, high = frame[metric].min(), frame[metric].max()
    room = 0.2 * max(high - low, 1)
    name = gain.comparison.after.metric_name(metric)
    values = style.titled(
        f"points of {name}, {frame[metric].sum():+z.1f} together", range=[low - room, high + room]
    )
    return figure(traces, 260, values, style.downward_axis(SOURCES.values()), barmode="overlay")


def true_choice(frame: pd.DataFrame, most: int = 10) -> Chart:
    shown = frame.head(most)
    hover = [f"choice {place}" for place in shown.index]
    traces = [bars(shown[column], column, colour, hover) for column, colour in zip(frame, PALETTE[4:])]
    return figure(traces, 280, named_axis(shown.index, "the true predicate is the model's nth choice"), "%")


def _described(frame: pd.DataFrame) -> list[str]:
    columns = (frame[name].tolist() for name in ("predicate", "group", "count", "images"))
    return [
        f"<b>{style.text(name)}</b> ({group}, by its count of {count:,}), in {images:,} scored images"
        for name, group, count, images in zip(*columns)
    ]


def _group_bands(frame: pd.DataFrame) -> Spec:
    """A band behind each group, with its name between the plot and the legend."""
    groups = frame["group"].tolist()
    starts = {group: groups.index(group) - 0.5 for group in dict.fromkeys(groups)}
    bands = [
        {
            "type": "rect",
            "x0": start,
            "x1": start + groups.count(group),
            "y0": 0,
            "y1": 1,
            "yref": "paper",
            "layer": "below",
            "line": {"width": 0},
            "fillcolor": "rgba(140,148,160,0.1)" if group == "middle" else "rgba(0,0,0,0)",
            "label": {
                "text": group,
                "textposition": "top center",
                "yanchor": "bottom",
                "font": {"size": 11, "color": SIDES["before"]},
            },
        }
        for group, start in starts.items()
    ]
    legend = style.LEGEND | {"yref": "container", "yanchor": "top"}
    return {"shapes": bands, "legend": legend, "margin": {"t": 48}}


def _upright(
    traces: list[Spec], height: int, names: list[str], title: str, logarithmic: bool = False, **layout: Any
) -> Chart:
    """Where a name has one bar, its whole column takes the pointer, since the bar may be too low to hit."""
    scale = {"type": "log", "dtick": 1, "tickformat": ",~r"} if logarithmic else {}
    layout = {"hovermode": "closest" if len(traces) > 1 else "x"} | layout
    return figure(traces, height, style.slanted_axis(names), style.titled(title) | scale, **layout)
