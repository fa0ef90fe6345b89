"""What every format of a report is made from."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from sgg_core.data.scores import MODE_NAMES, MODES
from sgg_core.evaluation.groups import GROUPS
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.result import Result
from sgg_core.support.lazy import cached_property
from sgg_core.support.progress import track

TITLES = {
    "mR": "Mean recall",
    "R": "Recall",
    "F": "Harmonic mean of R and mR",
    "MR": "Mean of R and mR",
    "ng-mR": "Mean recall without the graph constraint",
    "ng-R": "Recall without the graph constraint",
    "zR": "Zero-shot recall",
    "Groups": "Mean recall at 100 of the head, middle and tail",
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
        return [each.result(intervals=True) for each in track(self.evaluations, "Evaluating each row")]

    @cached_property
    def rows(self) -> list[tuple[str, str]]:
        """The model and method under which each evaluation stands. No two of one mode share a row."""
        several = len({(each.provenance.dataset, each.split) for each in self.evaluations}) > 1
        rows: list[tuple[str, str, str]] = []
        for number, each in enumerate(self.evaluations, 1):
            source = each.provenance
            model = each.run.label.replace(each.run.name, self.model_name or each.run.name, 1)
            model += f" ({source.dataset}, {source.split})" * several
            method = each.setting_label
            rows.append(
                (model + f" [{number}]" * ((model, method, source.mode) in rows), method, source.mode)
            )
        return [row[:2] for row in rows]

    def tables(self) -> dict[str, Table]:
        """Those that hold a figure."""
        tables = {name: self.table(name) for name in TITLES}
        return {name: table for name, table in tables.items() if table.frame.notna().any(axis=None)}

    def table(self, name: str) -> Table:
        """A metric at 20, 50, 100 and their mean; or, for "Groups", head, middle and tail."""
        ks = [*sorted({k for each in self.evaluations for k in each.ks}), "AVG"]
        columns = {f"{name}@{k}": f"{name}@{k}" for k in ks}
        if name == "Groups":
            columns = {f"{group}-mR@100": group for group in GROUPS}
        modes = [mode for mode in MODES if any(each.run.mode == mode for each in self.evaluations)]
        found = {
            (row, each.run.mode): each.but(graph_constraint=not name.startswith("ng-")).metrics
            for row, each in zip(self.rows, self.evaluations)
        }
        rows = list(dict.fromkeys(self.rows))
        values = [
            [found.get((row, mode), {}).get(metric) for mode in modes for metric in columns] for row in rows
        ]
        header = pd.MultiIndex.from_product([[MODE_NAMES[mode] for mode in modes], list(columns.values())])
        title = TITLES[name] + " (simulated data)" * any(each.run.simulated for each in self.evaluations)
        return Table(title, pd.DataFrame(values, pd.MultiIndex.from_tuples(rows), header, float))

    def sources(self) -> list[str]:
        """Where each evaluation comes from, in a few sentences."""
        sources = (each.provenance for each in self.evaluations)
        sentences = ([*source.lines(), f"SGG Lens {source.version}"] for source in sources)
        return [" ".join(line.rstrip(".") + "." for line in lines) for lines in sentences]
