"""One model under every protocol, to show what the counting alone is worth."""

from dataclasses import dataclass, replace
from typing import Any

from sgg_core.data.protocol import PROTOCOLS
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.runs import remarks
from sgg_core.runs.result import Result
from sgg_core.runs.spec import RunSpec
from sgg_core.support.progress import track


@dataclass(frozen=True, repr=False)
class UnderEveryProtocol:
    results: dict[str, Result]
    refusals: dict[str, str]  # why each of the others does not apply

    def to_dict(self) -> dict[str, Any]:
        results = {name: result.to_dict() for name, result in self.results.items()}
        return {"protocols": results, "not_applicable": self.refusals}

    def __repr__(self) -> str:
        holders: dict[str, list[str]] = {}  # the protocols that each line is true of
        for name, result in self.results.items():
            for line in remarks.lines(replace(result.provenance, objects_found=None)):
                holders.setdefault(line, []).append(name)
        shared = [line for line, names in holders.items() if len(names) == len(self.results)]
        own = [f"{', '.join(names)}: {line}" for line, names in holders.items() if line not in shared]
        others = [f"{name} does not apply. {reason}" for name, reason in self.refusals.items()]
        return "\n".join([*shared, "", *self._table(), "", *own, *others]).strip()

    def _table(self) -> list[str]:
        columns = [result.headline().metrics for result in self.results.values()]
        by_name: dict[str, dict[str, None]] = {}
        for metric in (metric for column in columns for metric in column if "@AVG" not in metric):
            by_name.setdefault(metric.partition("@")[0], {})[metric] = None
        rows = {"In percent": list(self.results)} | {
            metric: [f"{column[metric]:.2f}" if metric in column else "" for column in columns]
            for metrics in by_name.values()
            for metric in metrics
        }
        margin, width = max(map(len, rows)), 2 + max(map(len, self.results))
        return [
            (name.ljust(margin) + "".join(cell.rjust(width) for cell in row)).rstrip()
            for name, row in rows.items()
        ]


def under_every_protocol(
    spec: RunSpec, setting: Setting, split: str | None = None, k: int = 100
) -> UnderEveryProtocol:
    """The spec's own protocol comes first, and must apply. What it changes in its rules holds for the others too."""
    own = spec.protocol
    results, refusals = {}, {}
    for name in track(list(dict.fromkeys([own.name, *PROTOCOLS])), "Counting by each protocol"):
        try:
            run = replace(spec, protocol=own.renamed(name)).open()
            results[name] = run.evaluate(setting, split=split, k=k).result()
        except InputError as error:
            if name == own.name:
                raise
            refusals[name] = str(error)
    return UnderEveryProtocol(results, refusals)
