"""The charts of a gain: a run beside its baseline's frontier, and where the change came from."""

from sgg_core.analysis.comparison import SOURCES
from sgg_core.analysis.gain import WAYS, Gain, source_label
from sgg_core.figures.chart import Chart, figure
from sgg_core.figures.style import GAIN, LOSS, Spec, bars, downward_axis, titled


def sources(gain: Gain, metric: str = "mR") -> Chart:
    """Gains to the right and losses to the left. A click gives the source."""
    parts, traces = gain.parts, []
    written: Spec = {"texttemplate": "%{x:.1f}", "textposition": "outside", "cliponaxis": False}
    for status, colour in zip(WAYS, (GAIN, LOSS)):
        own = parts.loc[status]
        hover = [
            f"{count:,} triplets {source_label(status, name)}" for name, count in own["triplets"].items()
        ]
        traces.append(
            bars(own[metric], f"{status} {WAYS[status]}", colour, hover, SOURCES, orientation="h", **written)
        )
    low, high = parts[metric].min(), parts[metric].max()
    room = 0.2 * max(high - low, 1)
    name = gain.comparison.after.metric_name(metric)
    values = titled(f"points of {name}, {parts[metric].sum():+z.1f} in all", range=[low - room, high + room])
    return figure(traces, 260, values, downward_axis(SOURCES.values()), barmode="overlay")
