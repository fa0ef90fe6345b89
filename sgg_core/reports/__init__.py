"""Several evaluations as a paper's tables, in one file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sgg_core.errors import InputError
from sgg_core.reports import csv, html, latex
from sgg_core.reports.entries import Entry
from sgg_core.reports.report import Report
from sgg_core.reports.table import Table
from sgg_core.workspace.folders import write_file

__all__ = ["FORMATS", "Entry", "Report", "Table", "format_of", "save_report"]


@dataclass(frozen=True)
class Format:
    mime: str
    of_report: Callable[[Report], bytes]
    of_table: Callable[[Table], bytes]

    def write(self, content: Report | Table) -> bytes:
        return self.of_table(content) if isinstance(content, Table) else self.of_report(content)


FORMATS = {
    ".html": Format("text/html", html.write, html.write_table),
    ".csv": Format("text/csv", csv.write, csv.write_table),
    ".tex": Format("application/x-tex", latex.write, latex.write_table),
}


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"A report is written as {', '.join(FORMATS)}, so give {path} one of these endings.")
    return FORMATS[path.suffix.lower()]


def save_report(content: Report | Table, path: str | Path) -> None:
    """Write a whole report, or one table, to `path`. Raises `InputError` unless it ends in .html, .csv or .tex.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> save_report(Report.of([run.evaluate()]), "report.csv")
    """
    write_file(Path(path), format_of(Path(path)).write(content))
