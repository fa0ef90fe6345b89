"""A table of results: what a user chooses of it, and what every format writes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import pandas as pd

from sgg_core.analysis.gain import gain_name
from sgg_core.analysis.published import published_rows
from sgg_core.errors import InputError
from sgg_core.evaluation.intervals import Interval
from sgg_core.evaluation.metrics import WITHOUT_K
from sgg_core.reports.differences import Sample

ARROWS = {1: "↑", -1: "↓"}


@dataclass(frozen=True)
class Design:
    """What a user chooses of a table besides its rows. It is checked when it is made, before any long work."""

    columns: Sequence[str] = ("R@50/100", "mR@50/100", "F@50/100")
    caption: str | None = None
    label: str = ""
    intervals: bool = False
    published: Sequence[str] = ()  # each is PAPER, PAPER:BACKBONE or PAPER:BACKBONE:METHOD
    bold: bool = True
    marks: bool = True
    against: int | None = None  # the number of the row to mark differences from; by default each entry's own
    bare: bool = False  # in LaTeX, only the tabular

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9:._/-]*", self.label):
            raise InputError(
                f"The label {self.label!r} may hold only letters, digits and : . _ / -, as in tab:main."
            )
        if not self.metrics:
            raise InputError("Choose at least one column, such as mR@100.")
        published_rows(self.published)

    @property
    def metrics(self) -> list[str]:
        """
        >>> Design(["R@50/100, ng-mR@avg"]).metrics
        ['R@50', 'R@100', 'ng-mR@AVG']
        """
        texts = [self.columns] if isinstance(self.columns, str) else self.columns
        metrics = []
        for column in filter(None, (part.strip() for text in texts for part in text.split(","))):
            name, _, ks = column.partition("@")
            if column in WITHOUT_K:
                metrics.append(column)
                continue
            if not re.fullmatch(r"(?i)((0*[1-9]\d{0,6}|avg|all)(/|$))+", ks):
                raise InputError(
                    f"The column {column!r} must be a metric and its k, such as mR@100 or R@50/100."
                )
            listed = filter(None, ks.lower().replace("avg", "AVG").split("/"))
            metrics += [f"{name}@{k.lstrip('0')}" for k in listed]
        return list(dict.fromkeys(metrics))


class Column(NamedTuple):
    protocol: str  # such as "PredCls"
    metric: str  # such as "ng-mR@50"


@dataclass
class Cell:
    value: float  # with several seeds, their mean
    seeds: int = 1
    deviation: float | None = None  # the seeds' sample standard deviation
    interval: Interval | None = None
    best: bool = False
    difference: int | None = None  # from the baseline: 1 or −1 if it is real, 0 if not, None if untested

    @staticmethod
    def of(sample: Sample, intervals: bool) -> "Cell":
        cell = Cell(float(sample.values.mean()), len(sample.values))
        if cell.seeds > 1:
            cell.deviation = float(sample.values.std(ddof=1))
        elif intervals:
            cell.interval = sample.interval
        return cell

    @property
    def number(self) -> str:
        return _number(self.value)

    @property
    def arrow(self) -> str:
        return ARROWS.get(self.difference or 0, "")

    @property
    def spread(self) -> str:
        if self.deviation is not None:
            return f"± {self.deviation:.1f}"
        return "[{}, {}]".format(*map(_number, self.interval)) if self.interval else ""

    def __str__(self) -> str:
        return f"{self.number}{self.arrow} {self.spread}".strip()


@dataclass
class Row:
    model: str
    method: str
    cells: dict[Column, Cell] = field(default_factory=dict)
    paper: str = ""  # that published it
    marks: str = ""  # which the notes explain


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    title: str  # the caption
    columns: list[Column]
    rows: list[Row]
    notes: list[str]  # what a reader needs to read it rightly
    sources: list[str]  # where each evaluation comes from
    label: str = ""  # LaTeX's
    bare: bool = False
    stamp: str = ""  # what must stay with the numbers, such as that they are simulated

    @property
    def frame(self) -> pd.DataFrame:
        """Unrounded. Rows by model and method, columns by protocol and metric, and NaN where there is no run."""
        values = [
            [row.cells[at].value if at in row.cells else None for at in self.columns] for row in self.rows
        ]
        rows = pd.MultiIndex.from_tuples([(row.model, row.method) for row in self.rows])
        return pd.DataFrame(values, rows, pd.MultiIndex.from_tuples(self.columns), float)

    def flat(self) -> pd.DataFrame:
        """As text, with its arrows and spreads, under a single line of headings."""
        several = len({column.protocol for column in self.columns}) > 1
        names = [" ".join(column) if several else column.metric for column in self.columns]
        rows = [
            [row.model, row.method + row.marks, *(str(row.cells.get(at, "–")) for at in self.columns)]
            for row in self.rows
        ]
        return pd.DataFrame(rows, columns=["Model", "Method", *names])

    def headings(self) -> list[list[tuple[str, int]]]:
        """The lines above the columns. Each heading comes with the number of columns that it spans."""
        paths: list[tuple[str, ...]] = [(protocol, *_heading(metric)) for protocol, metric in self.columns]
        has_gains = any(gain_name(metric) for _, metric in self.columns)  # too long for one line
        if len({path[:2] for path in paths}) == len(paths) and not has_gains:  # no metric stands at several k
            paths = list(self.columns)
        return [
            [(path[-1], len(list(spanned))) for path, spanned in groupby(path[:depth] for path in paths)]
            for depth in range(1, len(paths[0]) + 1)
        ]

    def __repr__(self) -> str:
        return "\n".join([self.title, "", self.flat().to_string(index=False), "", *self.notes]).strip()


def _heading(metric: str) -> tuple[str, str]:
    """
    >>> _heading("ng-R@50"), _heading("mR-from-vaguer@100")
    (('ng-R', '@50'), ('mR@100', 'from vaguer'))
    """
    name, at, k = metric.partition("@")
    if gain_name(metric):
        recall, _, rest = name.partition("R-")
        return f"{recall}R@{k}", rest.replace("-", " ")
    return name, at + k


def _number(value: float) -> str:
    return f"{value:z.1f}".replace("-", "−")
