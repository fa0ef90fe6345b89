"""The population graph and the map of relationship features."""

import numpy as np
import pandas as pd

from sgg_core.debias.populations import Populations
from sgg_core.evaluation.groups import GROUPS, group_of_predicates
from sgg_core.figures.chart import Chart, figure
from sgg_core.figures.style import FAINT, GAIN, GROUP_COLOURS, LEGEND, LOSS, PALETTE, Spec, scatter, text
from sgg_core.support.memo import remembered

_HIDDEN = {"visible": False}


@remembered
def population_layout(populations: Populations, alpha: int) -> np.ndarray:
    """(K, 2): positions that keep each predicate near its population, and clear of the others."""
    import networkx as nx
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    graph = nx.from_numpy_array(populations.members(alpha), create_using=nx.DiGraph)
    wanted = np.array(list(nx.spring_layout(graph.to_undirected(), seed=0).values()))
    wanted = wanted.argsort(axis=0).argsort(axis=0) / max(len(wanted) - 1, 1)
    # Each node takes its own place on a staggered grid, so that no two labels overlap.
    side = int(np.ceil(np.sqrt(1.6 * len(wanted))))
    row, column = np.divmod(np.arange(side**2), side)
    places = np.stack([(column + row % 2 / 2) / (side - 0.5), (row + column % 2 / 5) / (side - 0.8)], axis=1)
    return places[linear_sum_assignment(cdist(wanted, places, "sqeuclidean"))[1]]


def population_graph(
    places: np.ndarray, members: np.ndarray, names: tuple[str, ...], counts: np.ndarray, focus: int
) -> Chart:
    """An arrow from each predicate to each member of its population. A click gives the predicate."""
    sources, targets = np.nonzero(members)
    outward, inward = sources == focus, targets == focus
    traces = [
        _arrows(places, sources[chosen], targets[chosen], name, colour, width)
        for chosen, name, colour, width in [
            (~outward & ~inward, "", FAINT, 0.6),
            (inward, f"has {names[focus]} as a member", LOSS, 1.5),
            (outward, f"members of {names[focus]}", GAIN, 2.5),
        ]
    ]
    group, sizes = group_of_predicates(counts), 8 + 3 * np.log10(np.maximum(counts, 1))
    for index, name in enumerate(GROUPS):
        nodes = np.flatnonzero(group == index).tolist()
        labels = [f"<b>{text(names[node])}</b>" if node == focus else text(names[node]) for node in nodes]
        marker = {"size": sizes[nodes].tolist(), "color": GROUP_COLOURS[name], "opacity": 1}
        written = {"mode": "markers+text", "text": labels, "textposition": "top center"}
        named = [names[node] for node in nodes]
        traces.append(
            scatter(places[nodes, 0], places[nodes, 1], name, named, marker, customdata=named) | written
        )
    return figure(
        traces, 620, _HIDDEN | {"range": [-0.07, 1.07]}, _HIDDEN | {"range": [-0.04, 1.07]}, wide=True
    )


def feature_points(kinds: pd.DataFrame, xy: np.ndarray, highlighted: list[str]) -> Chart:
    """Some predicates in colour over all the others, the first on top. A click gives the triplet's names."""
    triplets, predicates = kinds[["subject", "predicate", "object"]].to_numpy(), kinds["predicate"].to_numpy()
    symbols, layers = ["circle", "diamond", "square", "triangle-up"], []
    for n, name in enumerate(highlighted):
        marker = {"color": PALETTE[n % (len(PALETTE) - 1)], "symbol": symbols[n % len(symbols)]}
        layers.append((name, predicates == name, marker))
    layers.append(("other predicates", ~np.isin(predicates, highlighted), {"color": "rgba(140,148,160,0.2)"}))
    (x, y), words = xy.astype(float).round(4).T, np.array([" ".join(each) for each in triplets], object)
    # Of two points under the pointer Plotly takes the smaller. With one size it takes the one on top.
    traces = [
        scatter(x[rows], y[rows], name, words[rows], marker | {"size": 8}, customdata=triplets[rows].tolist())
        for name, rows, marker in reversed(layers)
    ]
    return figure(traces, 560, _HIDDEN, _HIDDEN, wide=True, legend=LEGEND | {"traceorder": "reversed"})


def _arrows(
    places: np.ndarray, sources: np.ndarray, targets: np.ndarray, name: str, colour: str, width: float
) -> Spec:
    gaps = np.full((len(sources), 2), np.nan)
    x, y = np.stack([places[sources], places[targets], gaps], axis=1).reshape(-1, 2).round(4).T.tolist()
    heads = {"symbol": "arrow", "angleref": "previous", "standoff": 8, "color": colour, "opacity": 1}
    heads |= {"size": [0, 6 + 2 * width, 0] * len(sources), "line": {"width": 0}}
    lines = {"mode": "lines+markers", "line": {"color": colour, "width": width}, "showlegend": bool(name)}
    return scatter(x, y, name, [], heads, hoverinfo="skip", hovertemplate=None) | lines
