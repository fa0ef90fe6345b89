"""One row an evaluation, unrounded, with where it comes from."""

from dataclasses import asdict

import pandas as pd

from sgg_core.reports.report import Report


def write(report: Report) -> bytes:
    rows = []
    for result in report.results:
        source = result.provenance
        about = asdict(source) | {"notes": " ".join(filter(None, [source.caveat, *source.notes]))}
        del about["parameters"]
        about |= {"model": report.model_name or source.model, **source.parameters}
        ends = {
            f"{metric} {end}": value
            for metric, interval in result.intervals.items()
            for end, value in zip(("low", "high"), interval)
        }
        rows.append(({name: _as_text(value) for name, value in about.items()}, result.metrics | ends))
    frame = pd.concat([pd.DataFrame(part, dtype=object) for part in zip(*rows)], axis=1)
    return frame.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")  # Excel needs the mark for α


def _as_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value
