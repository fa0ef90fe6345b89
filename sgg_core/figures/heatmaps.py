"""The confusion matrix, TsCM's factors, and a metric over α and β."""

from typing import Any

import numpy as np
import pandas as pd

from sgg_core.evaluation.groups import commonest_first
from sgg_core.figures.chart import Chart
from sgg_core.figures.style import (
    DIVERGING,
    LOSS,
    SEQUENTIAL,
    Spec,
    click_targets,
    figure,
    named_axis,
    slanted_axis,
    text,
)

MOST_CONFUSED = 100  # predicates shown in a matrix, the commonest
_BESIDE_THE_SCALE = {"r": 84}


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
    rows, columns = np.indices(values.shape, np.int16).reshape(2, -1)
    labels = np.stack([order[rows], order[columns]], axis=1).tolist()
    hover = [
        f"true <b>{text(names[true])}</b>, predicted <b>{text(names[predicted])}</b>: {details[true, predicted]}"
        if (true, predicted) in details
        else "none"
        for true, predicted in labels
    ]
    signed = bool((values < 0).any())
    cells = _cells(values, unit, signed) if "%" in unit else _counted_cells(values, unit, signed)
    x, y = slanted_axis(shown, "predicted", side="top"), _downwards(shown, "true")
    traces = [cells, click_targets(columns, rows, hover, labels)]
    return figure(traces, max(360, min(190 + 14 * len(shown), 1200)), x, y, margin=_BESIDE_THE_SCALE)


def factors(table: np.ndarray, names: tuple[str, ...], counts: np.ndarray) -> Chart:
    """The K × β table on its side. A click gives the predicate's name and the rank, from 1."""
    order = commonest_first(counts)
    values, shown = table[order].T, [names[label] for label in order]
    ranks, columns = (axis.ravel().tolist() for axis in np.indices(values.shape))
    cells = [[shown[column], rank + 1] for rank, column in zip(ranks, columns)]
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
    y = _downwards(range(1, len(values) + 1), "rank")
    return figure(
        [scale, click_targets(columns, ranks, hover, cells)],
        130 + 22 * len(values),
        slanted_axis(shown),
        y,
        margin=_BESIDE_THE_SCALE | {"t": 8},
    )


def alpha_beta(grid: pd.DataFrame, metric: str, current: tuple[int | None, int | None]) -> Chart:
    """A click gives α and β. The current pair is outlined."""
    alphas, betas = [None if pd.isna(alpha) else int(alpha) for alpha in grid.index], grid.columns.tolist()
    rows, columns = (axis.ravel().tolist() for axis in np.indices(grid.shape))
    cells = [[alphas[row], betas[column]] for row, column in zip(rows, columns)]
    hover = [f"α {alpha}, β {beta}: {value:.2f}" for (alpha, beta), value in zip(cells, grid.to_numpy().flat)]
    scale = [[0, "rgba(27,127,196,0.03)"], [1, "rgba(27,127,196,0.75)"]]
    values = _cells(grid.to_numpy(), metric, signed=False) | {"colorscale": scale, "zmin": None}
    targets = click_targets(columns, rows, hover, cells)
    targets |= {"mode": "markers+text", "text": [f"{value:.1f}" for value in grid.to_numpy().flat]}
    targets["marker"] |= {"size": 30, "maxdisplayed": 0}  # wide cells, each with its value
    outline = {"type": "rect", "line": {"color": LOSS}}
    outlines = [
        outline | {"x0": x - 0.5, "x1": x + 0.5, "y0": y - 0.5, "y1": y + 0.5}
        for x, y, cell in zip(columns, rows, cells)
        if tuple(cell) == current
    ]
    y = _downwards(["as saved" if alpha is None else alpha for alpha in alphas], "α")
    return figure(
        [values, targets],
        110 + 36 * len(alphas),
        named_axis(betas, "β"),
        y,
        shapes=outlines,
        margin=_BESIDE_THE_SCALE,
    )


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


def _downwards(names: Any, title: str) -> Spec:
    return named_axis(names, title, range=[len(names) - 0.5, -0.5])
