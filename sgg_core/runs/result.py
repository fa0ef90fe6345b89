"""Metrics together with where they come from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from sgg_core.data.protocol import PROTOCOLS
from sgg_core.data.provenance import Provenance
from sgg_core.evaluation.intervals import LEVEL, RESAMPLES, Interval
from sgg_core.runs import remarks

if TYPE_CHECKING:
    import pandas as pd

_WITHOUT_K = "value"
_FAIR = "fair: each true pair gets one prediction, however many predicted pairs overlap it."


@dataclass(frozen=True, repr=False)
class Result:
    """All in percent."""

    provenance: Provenance

    metrics: dict[str, float]
    recall_per_predicate: dict[str, dict[str, float]]  # by k, under the graph constraint
    support: dict[str, int]  # the images that hold each predicate
    intervals: dict[str, Interval]

    def headline(self) -> Result:
        """With only R, mR, F and zR, the recalls of the protocol's groups, and what else its project reports."""
        protocol = self.provenance.protocol
        names = {"R", "mR", "F", "zR", "wmAP_rel", "wmAP_phr", "score_wtd", "failure-rate"}
        names |= {f"{group}-{name}" for group, _ in protocol.groups for name in ("R", "mR")}
        names |= {f"{prefix}-R" for prefix in PROTOCOLS[protocol.name].variants}
        return replace(
            self, metrics={name: value for name, value in self.metrics.items() if name.split("@")[0] in names}
        )

    def to_dict(self) -> dict[str, Any]:
        present = {"predicates_with_ground_truth": sum(images > 0 for images in self.support.values())}
        tables = {
            name: getattr(self, name) for name in ("metrics", "recall_per_predicate", "support", "intervals")
        }
        return (
            remarks.as_dict(self.provenance) | present | {name: each for name, each in tables.items() if each}
        )

    def to_frame(self) -> pd.DataFrame:
        """One row a metric, one column a k."""
        import pandas as pd

        return pd.DataFrame.from_dict(self._by_name(), orient="index")

    def _by_name(self) -> dict[str, dict[str, float]]:
        rows: dict[str, dict[str, float]] = {}
        for metric, value in self.metrics.items():
            name, at, k = metric.partition("@")
            rows.setdefault(name, {})[at + k or _WITHOUT_K] = value
        return rows

    def __repr__(self) -> str:
        rows, width = self._by_name(), 22 if self.intervals else 9

        def cell(name: str, k: str) -> str:
            interval = self.intervals.get(name + k.removesuffix(_WITHOUT_K))
            suffix = f" [{interval[0]:.2f}, {interval[1]:.2f}]" if interval else ""
            return (f"{rows[name][k]:6.2f}{suffix}" if k in rows[name] else "").ljust(width + 1)

        ks, margin = rows["R"], max(14, *map(len, rows)) + 1
        single = [name for name in rows if _WITHOUT_K in rows[name]]
        table = ["In percent".ljust(margin) + "".join(f"{k:>6}".ljust(width + 1) for k in ks)]
        table += [
            name.ljust(margin) + "".join(cell(name, k) for k in ks) for name in rows if name not in single
        ]
        table += [""] * bool(single) + [name.ljust(margin) + cell(name, _WITHOUT_K) for name in single]
        if "fair-R" in rows:
            table += ["", _FAIR]
        if self.intervals:
            table += ["", f"Brackets: {LEVEL}% intervals from {RESAMPLES:,} resamples of the images."]
        return "\n".join([remarks.as_text(self.provenance), "", *map(str.rstrip, table)])
