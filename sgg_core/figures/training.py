"""A training's loss and validation recall, epoch by epoch."""

from collections.abc import Mapping, Sequence

from sgg_core.figures.chart import Chart
from sgg_core.figures.style import PALETTE, Spec, figure, scatter, titled
from sgg_core.models.card import Epoch

_PANELS = {"loss": "Training loss", "R": "Validation R@100", "mR": "Validation mR@100"}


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
