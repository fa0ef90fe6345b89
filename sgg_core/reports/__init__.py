"""Several evaluations as a paper's tables, in one file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sgg_core.errors import InputError
from sgg_core.reports import csv, html, latex
from sgg_core.reports.report import Report

__all__ = ["FORMATS", "Report", "format_of"]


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
