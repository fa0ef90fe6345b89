"""Published results as rows of a user's table."""

from collections.abc import Iterator

import numpy as np

from sgg_core.analysis.published import CITATIONS, published_rows
from sgg_core.data.scores import MODE_NAMES
from sgg_core.errors import InputError
from sgg_core.evaluation.groups import GROUPS
from sgg_core.reports.design import Design
from sgg_core.reports.table import Cell, Column, Row
from sgg_core.runs.evaluation import Evaluation

INCOMPARABLE, DOUBTFUL = "†", "‡"


def published_beside(own: list[Evaluation], design: Design, columns: list[Column]) -> list[Row]:
    """A protocol with annotated pairs given has a name of its own, so no published value falls under it."""
    regrouped = any(name in GROUPS for each in own for name, _ in each.run.protocol.groups)
    marks = "" if all(each.provenance.standard for each in own) and not regrouped else INCOMPARABLE
    rows: dict[tuple[str, ...], Row] = {}
    for found in published_rows(design.published).to_dict("records"):
        cells = {
            column: Cell(found[column.metric])
            for column in columns
            if column.protocol == MODE_NAMES[found["mode"]] and np.isfinite(found.get(column.metric, np.nan))
        }
        if cells:
            method = "No adjustment" if found["method"] == "None" else found["method"]
            paper, model = CITATIONS[found["paper"]], found["backbone"]
            row = rows.setdefault((paper, model, method), Row(model, method, paper=paper, marks=marks))
            row.cells |= cells
            row.marks += DOUBTFUL if found["note"] and DOUBTFUL not in row.marks else ""
    if design.published and not rows:
        protocols = " or ".join(dict.fromkeys(column.protocol for column in columns))
        raise InputError(
            f"{', '.join(design.published)} gives none of {', '.join(design.metrics)} for {protocols}. "
            "Choose other columns, or leave the published rows out."
        )
    return list(rows.values())


def published_notes(rows: list[Row]) -> Iterator[str]:
    if any(INCOMPARABLE in row.marks for row in rows):
        yield (
            f"{INCOMPARABLE} Not comparable: published on the standard VG150 test split and protocol, which the "
            "rows above are not known to use."
        )
    if any(DOUBTFUL in row.marks for row in rows):
        yield f"{DOUBTFUL} The source disagrees with itself about this row."
