"""Several evaluations as a paper's tables, in one file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sgg_core.errors import InputError
from sgg_core.reports import csv, html, latex
from sgg_core.reports.report import Report
from sgg_core.workspace.folders import write_file

__all__ = ["FORMATS", "Report", "format_of", "save_report"]


@dataclass(frozen=True)
class Format:
    label: str
    mime: str
    write: Callable[[Report], bytes]


FORMATS = {
    ".html": Format("HTML report", "text/html", html.write),
    ".csv": Format("CSV", "text/csv", csv.write),
    ".tex": Format("LaTeX", "application/x-tex", latex.write),
}


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path} must end in {', '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]


def save_report(report: Report, path: str | Path) -> None:
    write_file(Path(path), format_of(Path(path)).write(report))
