"""A Plotly figure that can also be saved for a paper, without a browser."""

import html
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from sgg_core.errors import InputError
from sgg_core.figures.style import LEGEND, Spec, text, titled
from sgg_core.workspace.folders import write_file

WIDTHS = {"column": 3.25, "page": 6.875}  # inches, in a two-column paper such as CVPR's
FORMATS = {".svg": "image/svg+xml", ".pdf": "application/pdf", ".png": "image/png"}
WARNING = "#C77700"
LARGEST = 40  # inches
LETTER = 5.6  # pixels, on average, in a label
FEW_NAMES = 16  # as many as fit side by side on a phone


class Chart(go.Figure):
    def save(self, path: str | Path, width: float | str = "column", height: float | None = None) -> None:
        """Write SVG, PDF or PNG, by the file's suffix. `width` is "column", "page" or inches, as is `height`.

        Raises `InputError` for another suffix or size, and for a trace that is not bars, points or a heatmap.
        """
        write_file(Path(path), self.printed(suffix_of(Path(path)), width, height))

    def printed(self, suffix: str, width: float | str = "column", height: float | None = None) -> bytes:
        from sgg_core.figures.printing import printed  # matplotlib is slow to import

        traces = [trace.to_plotly_json() for trace in self.data]
        size = inches(width), None if height is None else inches(height)
        return printed(traces, self.layout.to_plotly_json(), suffix.removeprefix("."), *size)


def figure(
    traces: Iterable[Spec], height: int, x: Spec | str, y: Spec | str, wide: bool = False, **layout: Any
) -> Chart:
    """An axis may be just its title. `margin` overrides single sides. A `wide` chart scrolls on a phone."""
    x, y = (titled(axis) if isinstance(axis, str) else axis for axis in (x, y))
    # Left to measure its labels and fit the margins, Plotly takes longer than all else that a slider starts.
    unmeasured = {"automargin": False, "ticklabeloverflow": "allow"}
    margin = {"l": _room(y, upright=True), "r": 16, "t": 32, "b": 20, "autoexpand": False}
    margin["t" if x.get("side") == "top" else "b"] = _room(x, upright=False)
    base = {
        "height": height,
        "margin": margin | layout.pop("margin", {}),
        "legend": LEGEND,
        "xaxis": unmeasured | x,
        "yaxis": unmeasured | y,
        "hovermode": "closest",
        "meta": {"wide": wide or len(x.get("ticktext", ())) > FEW_NAMES},
    }
    return Chart(list(traces), base | layout)


def _room(axis: Spec, upright: bool) -> int:
    """The pixels that an axis needs beside the plot, going by the length of its labels."""
    if axis.get("visible") is False:
        return 20
    longest = max((len(html.unescape(label)) for label in axis.get("ticktext", ())), default=6)
    labels = 16 + LETTER * longest if upright or "tickangle" in axis else 28
    return round(labels) + 26 * bool(axis.get("title", {}).get("text"))


def is_wide(chart: Chart) -> bool:
    return bool(chart.layout.meta and chart.layout.meta["wide"])


def stamp(chart: Chart, note: str, colour: str = WARNING) -> None:
    """Put a note in its corner that stays in a saved copy, such as that the data is simulated."""
    corner = {"x": 1, "y": 0, "xanchor": "right", "yanchor": "bottom", "pad": {"r": 6, "b": 3}}
    chart.layout["title"] = {"text": text(note), "font": {"size": 11, "color": colour}} | corner


def suffix_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"A chart is saved as {', '.join(FORMATS)}, so give {path} one of these endings.")
    return path.suffix.lower()


def inches(size: float | str) -> float:
    try:
        if 1 <= (value := float(WIDTHS.get(str(size), size))) <= LARGEST:
            return value
    except ValueError:
        pass
    raise InputError(
        f"A chart's size is column, page, or a number of inches from 1 to {LARGEST}, not {size}."
    )
