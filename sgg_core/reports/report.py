"""What every format of a report is made from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sgg_core.analysis.comparison import group_recalls
from sgg_core.analysis.gain import OVER_FRONTIER, PARTS
from sgg_core.errors import InputError
from sgg_core.reports.entries import Entry, RowName, row_names
from sgg_core.reports.table import Design, Table
from sgg_core.reports.tabulation import tabulate
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.result import Result
from sgg_core.runs.run import Run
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
    "Groups": "Mean recall of each group",
    "Gain": "Whether each gain is real",
    "Protocol": "What the protocol and its groups add",
}
_GAIN = OVER_FRONTIER, *(name for name in PARTS if name.startswith(("mR-from", "R-to")))


@dataclass(frozen=True, eq=False)
class Report:
    """Several evaluations as the rows of tables. Make one with `Report.of`, and write it with `save_report`.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> Report.of([run.evaluate(), run.evaluate("prior")]).paper_table("R@100,mR@100").frame.shape
    (2, 2)
    """

    entries: tuple[Entry, ...]
    more_alphas: tuple[Run, ...] = ()

    @staticmethod
    def of(
        evaluations: Iterable[Evaluation | Entry],
        model_name: str | None = None,
        more_alphas: Iterable[Run] = (),
    ) -> "Report":
        """The rows keep this order. `model_name` is the `name` of each entry that has none.

        `more_alphas` are further runs for the HTML report's α slider. Raises `InputError` if there is no row.
        """
        entries: list[Entry] = []
        for each in evaluations:
            entry = each if isinstance(each, Entry) else Entry(each)
            entry = replace(entry, name=entry.name or model_name)
            alike = (other for other in entries if other.is_of(entry.evaluation))
            if not any((other.model, other.method) == (entry.model, entry.method) for other in alike):
                entries.append(entry)
        if not entries:
            raise InputError("A report needs at least one evaluation.")
        return Report(tuple(entries), tuple(more_alphas))

    @property
    def evaluations(self) -> tuple[Evaluation, ...]:
        return tuple(entry.evaluation for entry in self.entries)

    @cached_property
    def results(self) -> list[Result]:
        return [each.result(intervals=True) for each in track(self.evaluations, "Evaluating each row")]

    @cached_property
    def rows(self) -> list[RowName]:
        """The model and method under which each evaluation stands."""
        return row_names(self.entries)

    def sources(self) -> list[str]:
        return [entry.source() for entry in self.entries]

    def tables(self) -> dict[str, Table]:
        """Those of `TITLES` that hold a value."""
        has_baseline = len(self.entries) > 1 or self.entries[0].baseline
        tables = {name: self.table(name) for name in TITLES if name != "Gain" or has_baseline}
        return {name: table for name, table in tables.items() if any(row.cells for row in table.rows)}

    def table(self, name: str) -> Table:
        """One of `TITLES`: a metric at each k, the groups or the gain at 100, or the protocol's own metrics."""
        if name not in TITLES:
            raise InputError(
                f"There is no table {name!r}. Choose from {', '.join(TITLES)}, or use paper_table."
            )
        ks = sorted({k for each in self.evaluations for k in each.ks})
        columns = [f"{name}@{k}" for k in [*ks, "AVG"]]
        if name == "Groups":
            columns = [f"{group}-mR@100" for each in self.evaluations for group in group_recalls(each)]
        if name == "Gain":
            columns = ["mAP", *(f"{metric}@100" for metric in _GAIN)]
        if name == "Protocol":
            own = [metric for each in self.evaluations for metric in each.own_metrics if "@AVG" not in metric]
            columns = sorted(own, key=lambda metric: metric.partition("@")[0] * ("@" in metric)) or columns
        return tabulate(self.entries, self.rows, Design(columns, bold=False, marks=False), TITLES[name])

    def paper_table(self, columns: Sequence[str] = Design.columns, **design: Any) -> Table:
        """One table with the chosen columns. The other arguments are the fields of `Design`.

        Raises `InputError` for a column that no row has, or an unknown published row.
        """
        return tabulate(self.entries, self.rows, Design(columns, **design))
