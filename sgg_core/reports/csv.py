"""Unrounded values for a spreadsheet."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import pandas as pd

from sgg_core.analysis.comparison import Comparison
from sgg_core.analysis.gain import Gain
from sgg_core.evaluation.intervals import Interval
from sgg_core.formats.csv_table import as_text
from sgg_core.reports.entries import Entry
from sgg_core.reports.report import Report
from sgg_core.reports.table import Table
from sgg_core.runs import remarks
from sgg_core.runs.comparable import baseline_of, why_not_comparable


def write(report: Report) -> bytes:
    """One line for each evaluation, with where it comes from."""
    rows = []
    for entry, result in zip(report.entries, report.results):
        source = result.provenance
        notes = filter(None, [*remarks.caption(source), remarks.on_groups(source), *source.notes])
        about = remarks.as_dict(source) | {"notes": " ".join(notes)}
        del about["parameters"]
        about |= {"model": entry.name or source.model, "run": source.model, "chosen_by": entry.chosen_by}
        rows.append((about, source.parameters, result.metrics | _ends(result.intervals), _gain(entry)))
    return _file(*zip(*rows))


def _gain(entry: Entry) -> dict[str, Any]:
    """Against its own baseline, if it names one."""
    after = entry.evaluation
    if not entry.baseline or entry.is_of(entry.baseline) or why_not_comparable(entry.baseline, after):
        return {}
    gain = Gain(Comparison(baseline_of(after, entry.baseline), after, entry.relatives))
    named = {
        name if name.startswith("mAP") else after.metric_name(name): v for name, v in gain.metrics.items()
    }
    return {"baseline": entry.baseline.label, **named, **_ends(gain.intervals, after.metric_name)}


def _ends(intervals: dict[str, Interval], called: Callable[[str], str] = str) -> dict[str, float]:
    return {
        f"{called(metric)} {end}": value
        for metric, interval in intervals.items()
        for end, value in zip(("low", "high"), interval)
    }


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
