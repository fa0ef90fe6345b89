"""A Plotly figure that can also be saved for a paper, without a browser."""

from pathlib import Path

import plotly.graph_objects as go

from sgg_core.errors import InputError
from sgg_core.workspace.folders import write_file

WIDTHS = {"column": 3.25, "page": 6.875}  # inches, in a two-column paper such as CVPR's
FORMATS = {".svg": "image/svg+xml", ".pdf": "application/pdf", ".png": "image/png"}
LARGEST = 40  # inches


class Chart(go.Figure):
    def save(self, path: str | Path, width: float | str = "column", height: float | None = None) -> None:
        """Write SVG, PDF or PNG, by the file's suffix. `width` is "column", "page" or inches, as is `height`."""
        write_file(Path(path), self.printed(suffix_of(Path(path)), width, height))

    def printed(self, suffix: str, width: float | str = "column", height: float | None = None) -> bytes:
        from sgg_core.figures.printing import printed  # matplotlib is slow to import

        traces = [trace.to_plotly_json() for trace in self.data]
        size = inches(width), None if height is None else inches(height)
        return printed(traces, self.layout.to_plotly_json(), suffix.removeprefix("."), *size)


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
