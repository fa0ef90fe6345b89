"""What every format of a report is made from."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from sgg_core.evaluation.groups import GROUPS
from sgg_core.progress import track
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.result import Result
from sgg_core.scores import MODE_NAMES, MODES

METRICS = {
    "mR": "Mean recall",
    "R": "Recall",
    "F": "Harmonic mean of R and mR",
    "MR": "Mean of R and mR",
    "ng-mR": "Mean recall without the graph constraint",
    "ng-R": "Recall without the graph constraint",
    "zR": "Zero-shot recall",
}


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    frame: pd.DataFrame  # rows by model and method; columns by mode, then metric; NaN where there is no run

    def flat(self) -> pd.DataFrame:
        modes = self.frame.columns.get_level_values(0).nunique()
        names = [f"{mode} {name}" if modes > 1 else name for mode, name in self.frame.columns]
        return self.frame.set_axis(names, axis=1).reset_index(names=["Model", "Method"])


@dataclass(frozen=True, eq=False)
class Report:
    evaluations: tuple[Evaluation, ...]
    model_name: str | None = None  # for files that are one model's predictions in several modes

    @staticmethod
    def of(evaluations: Iterable[Evaluation], model_name: str | None = None) -> "Report":
        unique = {(each.run, each.setting, each.split): each for each in evaluations}
        return Report(tuple(unique.values()), model_name)

    @cached_property
    def results(self) -> list[Result]:
        return [each.summary for each in track(self.evaluations, "Evaluating each row")]

    @cached_property
    def rows(self) -> list[tuple[str, str]]:
        """The model and method under which each evaluation stands. No two of one mode share a row."""
        several = len({(each.provenance.dataset, each.split) for each in self.evaluations}) > 1
        rows: list[tuple[str, str, str]] = []
        for number, each in enumerate(self.evaluations, 1):
            source = each.provenance
            model = each.run.label.replace(each.run.name, self.model_name or each.run.name, 1)
            model += f" ({source.dataset}, {source.split})" * several
            method = each.setting.label + " (cross-fitted)" * source.cross_fitted
            rows.append(
                (model + f" [{number}]" * ((model, method, source.mode) in rows), method, source.mode)
            )
        return [row[:2] for row in rows]

    def tables(self) -> dict[str, Table]:
        """One for each metric at 20, 50, 100 and their mean, and one for head, middle and tail."""
        ks = [*map(str, sorted({20, 50, 100, *(each.k for each in self.evaluations)})), "AVG"]
        tables = {
            name: self._table(title, {f"{name}@{k}": f"{name}@{k}" for k in ks})
            for name, title in METRICS.items()
        }
        groups = {f"{group}-mR@100": group for group in GROUPS}
        tables["Groups"] = self._table("Mean recall at 100 of the head, middle and tail", groups)
        return {name: table for name, table in tables.items() if table.frame.notna().any(axis=None)}

    def _table(self, title: str, columns: dict[str, str]) -> Table:
        cells: dict[tuple[str, str], dict[tuple[str, str], float]] = {row: {} for row in self.rows}
        for row, result in zip(self.rows, self.results):
            mode = MODE_NAMES[result.provenance.mode]
            cells[row] |= {
                (mode, name): result.metrics.get(metric, float("nan")) for metric, name in columns.items()
            }
        modes = [
            MODE_NAMES[mode] for mode in MODES if any(each.run.mode == mode for each in self.evaluations)
        ]
        header = pd.MultiIndex.from_product([modes, list(columns.values())])
        values = [[row.get(column, float("nan")) for column in header] for row in cells.values()]
        simulated = any(each.run.simulated for each in self.evaluations)
        return Table(
            title + " (simulated data)" * simulated,
            pd.DataFrame(values, pd.MultiIndex.from_tuples(cells), header),
        )

    def sources(self) -> list[str]:
        """Where each evaluation comes from, in a few sentences."""
        sentences = (
            [*result.provenance.lines(), f"SGG Lens {result.provenance.version}"] for result in self.results
        )
        return [" ".join(line.rstrip(".") + "." for line in lines) for lines in sentences]
