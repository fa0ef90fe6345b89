"""Unrounded values for a spreadsheet."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from sgg_core.formats.csv_table import as_text
from sgg_core.reports.report import Report
from sgg_core.reports.table import Table
from sgg_core.runs import remarks


def write(report: Report) -> bytes:
    """One line for each evaluation, with where it comes from."""
    rows = []
    for entry, result in zip(report.entries, report.results):
        source = result.provenance
        notes = filter(None, [*remarks.caption(source), remarks.on_groups(source), *source.notes])
        about = remarks.as_dict(source) | {"notes": " ".join(notes)}
        del about["parameters"]
        about |= {"model": entry.name or source.model, "run": source.model, "chosen_by": entry.chosen_by}
        ends = {
            f"{metric} {end}": value
            for metric, interval in result.intervals.items()
            for end, value in zip(("low", "high"), interval)
        }
        rows.append((about, source.parameters, result.metrics | ends))
    return _file(*zip(*rows))


def write_table(table: Table) -> bytes:
    """One line for each cell."""
    lines, notes = [], " ".join([table.title, *table.notes])
    for row in table.rows:
        for column, cell in row.cells.items():
            fields = asdict(cell)
            fields["low"], fields["high"] = fields.pop("interval") or (None, None)
            about = {"published_by": row.paper, "marks": row.marks.strip(), "notes": notes}
            lines.append({"model": row.model, "method": row.method, **column._asdict(), **fields, **about})
    return _file(lines)


def _file(*parts: Any) -> bytes:
    frame = pd.concat([pd.DataFrame(part, dtype=object) for part in parts], axis=1)
    frame = frame.map(as_text, na_action="ignore").rename(columns=as_text)
    return frame.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")  # Excel needs the mark for α
