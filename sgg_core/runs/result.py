"""Figures together with where they come from."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from sgg_core.data.scores import MODE_NAMES, Mode
from sgg_core.evaluation.intervals import LEVEL, RESAMPLES, Interval
from sgg_core.version import VERSION

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Provenance:
    dataset: str
    split: str
    mode: Mode
    model: str
    alpha: int | None
    method: str
    parameters: dict[str, Any]
    setting: str
    fitted_on: str
    cross_fitted: bool
    images: int
    simulated: bool
    standard: bool  # all of standard VG150's test split, so the figures compare with published ones
    notes: list[str]
    version: str = VERSION

    @property
    def mode_name(self) -> str:
        return MODE_NAMES[self.mode]

    @property
    def caveat(self) -> str:
        if self.simulated:
            return "Simulated scenes: these are not measurements on real data."
        return (
            "" if self.standard else "Not known to be the standard VG150 test split, which papers report on."
        )

    def lines(self) -> list[str]:
        model = self.model if self.alpha is None else f"{self.model}, α {self.alpha}"
        return [
            f"Data: {self.dataset}, {self.split} split, {self.images:,} images, {self.mode_name}",
            f"Model: {model}",
            f"Method: {self.setting}",
            f"Fitted on: {self.fitted_on}",
            *filter(None, [self.caveat, *self.notes]),
        ]


@dataclass(frozen=True, repr=False)
class Result:
    """All in percent."""

    provenance: Provenance
    metrics: dict[str, float]
    recall_per_predicate: dict[str, dict[str, float]]  # by k, under the graph constraint
    support: dict[str, int]  # the images that hold each predicate
    intervals: dict[str, Interval]

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        present = {"predicates_with_ground_truth": sum(images > 0 for images in self.support.values())}
        return fields.pop("provenance") | present | {name: value for name, value in fields.items() if value}

    def to_frame(self) -> pd.DataFrame:
        """One row a metric, one column a k."""
        import pandas as pd

        return pd.DataFrame.from_dict(self._by_name(), orient="index")

    def _by_name(self) -> dict[str, dict[str, float]]:
        rows: dict[str, dict[str, float]] = {}
        for metric, value in self.metrics.items():
            name, k = metric.split("@")
            rows.setdefault(name, {})[f"@{k}"] = value
        return rows

    def __repr__(self) -> str:
        rows, width = self._by_name(), 22 if self.intervals else 9

        def cell(name: str, k: str) -> str:
            interval = self.intervals.get(name + k)
            suffix = f" [{interval[0]:.2f}, {interval[1]:.2f}]" if interval else ""
            return f"{rows[name][k]:6.2f}{suffix}".ljust(width + 1)

        table = [" " * 15 + "".join(f"{k:>6}".ljust(width + 1) for k in rows["R"])]
        table += [name.ljust(15) + "".join(cell(name, k) for k in values) for name, values in rows.items()]
        if self.intervals:
            table += ["", f"Brackets: {LEVEL}% intervals from {RESAMPLES:,} resamples of the images."]
        return "\n".join([*self.provenance.lines(), "", *map(str.rstrip, table)])
