"""The confusion matrix, TsCM's factors, and a metric over α and β."""

from itertools import product

import numpy as np
import pandas as pd

from sgg_core.evaluation.groups import commonest_first
from sgg_core.figures.chart import Chart, figure, is_wide
from sgg_core.figures.style import LOSS, Spec, downward_axis, named_axis, scatter, slanted_axis, text

MOST_CONFUSED = 100  # predicates in a matrix, the commonest
ROWS_IN_SIGHT = 50  # as many as fit under their columns' names on a laptop's screen
_BESIDE_THE_SCALE = {"r": 84}
SEQUENTIAL = [[0, "rgba(27,127,196,0.03)"], [0.15, "rgba(27,127,196,0.35)"], [1, "rgba(27,127,196,1)"]]
DIVERGING = [
    [0, "rgba(213,94,0,1)"],
    [0.499, "rgba(213,94,0,0.03)"],
    [0.501, "rgba(27,127,196,0.03)"],
    [1, "rgba(27,127,196,1)"],
]


def confusion(
    values: np.ndarray,
    details: dict[tuple[int, int], str],
    names: tuple[str, ...],
    counts: np.ndarray,
    unit: str,
) -> Chart:
    """Commonest predicates first. A click gives the true and the predicted label.

    `details` has the hover text of each cell with triplets behind it. Every other cell answers as empty.
    """
    order = commonest_first(counts)[:MOST_CONFUSED]
    values, shown = values[np.ix_(order, order)], [names[label] for label in order]
    labels = list(product(order.tolist(), repeat=2))
    hover = [
        f"true <b>{text(names[true])}</b>, predicted <b>{text(names[predicted])}</b>: {details[true, predicted]}"
        if (true, predicted) in details
        else "none"
        for true, predicted in labels
    ]
    signed = bool((values < 0).any())
    cells = _cells(values, unit, signed) if "%" in unit else _counted_cells(values, unit, signed)
    x, y = slanted_axis(shown, "predicted", side="top"), downward_axis(shown, "true")
    traces = [cells, _click_targets(values, hover, labels)]
    height = max(360, min(190 + 14 * len(shown), 650))
    return figure(traces, height, x, y, margin=_BESIDE_THE_SCALE)


def in_window(matrix: Chart) -> Chart:
    """A `confusion` chart that never scrolls: its cells are dragged under their names, which stay in sight."""
    if not is_wide(matrix):
        return matrix
    # The columns are tied to the rows' height, so a narrow screen shows fewer of them and not thinner ones.
    columns = {"range": [-0.5, 0.5], "scaleanchor": "y", "scaleratio": 1.25, "constraintoward": "left"}
    rows = {"range": [min(len(matrix.data[0].z), ROWS_IN_SIGHT) - 0.5, -0.5], "tickfont": {"size": 10}}
    return matrix.update_layout(xaxis=columns, yaxis=rows, dragmode="pan", meta={"wide": False})


def factors(table: np.ndarray, names: tuple[str, ...], counts: np.ndarray) -> Chart:
    """The K × β table on its side. A click gives the predicate's name and the rank, from 1."""
    order = commonest_first(counts)
    values, shown = table[order].T, [names[label] for label in order]
    cells = [[name, rank + 1] for rank in range(len(values)) for name in shown]
    hover = [
        f"<b>{text(name)}</b> at rank {rank}: × {value:.3g}"
        for (name, rank), value in zip(cells, values.flat)
    ]
    scale: Spec = _cells(np.log10(values), "factor", signed=True) | {"zmin": -2, "zmax": 2}
    scale["colorbar"] |= {
        "tickvals": [-2, 0, 2],
        "ticktext": ["× 0.01", "× 1", "× 100"],
        "title": {"text": ""},
    }
    x, y = slanted_axis(shown), downward_axis(range(1, len(values) + 1), "rank")
    traces = [scale, _click_targets(values, hover, cells)]
    return figure(traces, 130 + 22 * len(values), x, y, margin=_BESIDE_THE_SCALE | {"t": 8})


def alpha_beta(grid: pd.DataFrame, metric: str, current: tuple[int | None, int | None]) -> Chart:
    """A click gives α and β. The current pair is outlined."""
    alphas, betas = [None if pd.isna(alpha) else int(alpha) for alpha in grid.index], grid.columns.tolist()
    values, cells = grid.to_numpy(), list(product(alphas, betas))
    hover = [f"α {alpha}, β {beta}: {value:.2f}" for (alpha, beta), value in zip(cells, values.flat)]
    scale = [[0, "rgba(27,127,196,0.03)"], [1, "rgba(27,127,196,0.75)"]]
    shades = _cells(values, metric, signed=False) | {"colorscale": scale, "zmin": None}
    targets = _click_targets(values, hover, cells)
    targets |= {"mode": "markers+text", "text": [f"{value:.1f}" for value in values.flat]}
    targets["marker"] |= {"size": 30, "maxdisplayed": 0}  # wide cells, each with its value
    outlines = [
        {"type": "rect", "line": {"color": LOSS}, "x0": x - 0.5, "x1": x + 0.5, "y0": y - 0.5, "y1": y + 0.5}
        for x, y, cell in zip(targets["x"], targets["y"], cells)
        if cell == current
    ]
    x, y = (
        named_axis(betas, "β"),
        downward_axis(["as saved" if each is None else each for each in alphas], "α"),
    )
    return figure([shades, targets], 110 + 36 * len(alphas), x, y, shapes=outlines, margin=_BESIDE_THE_SCALE)


def _cells(values: np.ndarray, unit: str, signed: bool) -> Spec:
    colours: Spec = {"colorscale": DIVERGING, "zmid": 0} if signed else {"colorscale": SEQUENTIAL, "zmin": 0}
    bar = {"title": {"text": text(unit), "side": "right"}, "thickness": 10, "outlinewidth": 0}
    return {"type": "heatmap", "z": values.round(3), "hoverinfo": "skip", "colorbar": bar} | colours


def _counted_cells(counts: np.ndarray, unit: str, signed: bool) -> Spec:
    """On a logarithmic scale, since the head's counts would leave every other row blank."""
    powers = 10 ** np.arange(8)
    ticks = np.r_[-powers[::-1], 0, powers]
    cells = _cells(np.sign(counts) * np.log1p(np.abs(counts)), unit, signed)
    places = np.sign(ticks) * np.log1p(np.abs(ticks))
    cells["colorbar"] |= {"tickvals": places.tolist(), "ticktext": [f"{tick:,}" for tick in ticks]}
    return cells


def _click_targets(values: np.ndarray, hover: list[str], clicks: list) -> Spec:
    """An unseen point over each cell, row by row, since a heatmap's own cells report no clicks."""
    rows, columns = np.indices(values.shape).reshape(2, -1)
    unseen = {"color": "rgba(0,0,0,0)", "maxdisplayed": 1}
    return scatter(columns, rows, "", [], unseen, customdata=clicks, showlegend=False) | {"hovertext": hover}
