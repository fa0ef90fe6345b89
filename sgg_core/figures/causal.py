"""TsCM's causal diagram."""

import plotly.graph_objects as go

from sgg_core.figures.style import GAIN, LOSS, SIDES, figure

NODES = {  # place, caption, and where the caption goes
    "X": ((0, 1), "the pair", "bottom center"),
    "Y": ((2, 1), "its predicate", "bottom center"),
    "S": ((1, 2), "semantic confusion: cut by P-Loss", "top center"),
    "L": ((1, 0), "long tail: cut by AL-Adjustment", "bottom center"),
}
EDGES = [("X", "Y"), ("S", "X"), ("S", "Y"), ("L", "X"), ("L", "Y")]


def causal_diagram() -> go.Figure:
    places, captions, sides = zip(*NODES.values())
    at = {"type": "scatter", "x": [x for x, _ in places], "y": [y for _, y in places], "hoverinfo": "skip"}
    discs = {"size": 40, "color": [GAIN, GAIN, LOSS, LOSS]}
    traces = [
        at | {"mode": "markers+text", "marker": discs, "text": captions, "textposition": sides},
        at | {"mode": "text", "text": list(NODES), "textfont": {"size": 18, "color": "white"}},
    ]
    arrows = [
        dict(zip(("ax", "ay", "x", "y"), (*NODES[cause][0], *NODES[effect][0])))
        | {"axref": "x", "ayref": "y", "text": "", "arrowhead": 2, "arrowwidth": 2}
        | {"standoff": 23, "startstandoff": 23, "arrowcolor": SIDES["before"]}
        for cause, effect in EDGES
    ]
    x, y = ({"visible": False, "fixedrange": True, "range": [-0.55, 2.55]} for _ in range(2))
    return figure(traces, 280, x, y, annotations=arrows, showlegend=False)
