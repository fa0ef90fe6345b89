"""The columns that measure a row against its baseline's frontier, or say where its change came from."""

from collections.abc import Iterator, Sequence

import numpy as np

from sgg_core.analysis.comparison import Comparison
from sgg_core.analysis.gain import OVER_FRONTIER, PARTS, Gain, gain_name
from sgg_core.debias.setting import FRONTIER
from sgg_core.reports.differences import Sample, difference
from sgg_core.reports.entries import Entry
from sgg_core.reports.table import Cell
from sgg_core.runs.evaluation import Evaluation


class RowGains:
    """Each seed of a row is set against its own model among the baseline's seeds, or else against them all."""

    def __init__(self, entries: Sequence[Entry], baselines: Sequence[Evaluation]) -> None:
        own, theirs = (
            tuple(each.run.source for each in side) for side in ([e.evaluation for e in entries], baselines)
        )
        self._paired = set(own) <= set(theirs)
        self._runs = own, own if self._paired else theirs
        self._entries = entries
        self._baselines = [[baselines[theirs.index(run)]] if self._paired else baselines for run in own]
        self._gains: dict[tuple[int, bool], list[list[Gain]]] = {}

    def cell(self, metric: str, intervals: bool, marks: bool) -> Cell | None:
        """None where the predictions do not allow it."""
        name, depth, constrained = gain_name(metric), metric.partition("@")[2], not metric.startswith("ng-")
        if not (name and depth.isdigit() and (gains := self._at(int(depth), constrained))):
            return None
        values = np.array([[gain.metric(name) for gain in row] for row in gains], float)
        if np.isnan(values).any():
            return None
        if name != OVER_FRONTIER:
            return Cell.of(Sample(self._runs[0], values.mean(axis=1), None), intervals)
        samples = np.array([[gain.over_frontier_samples for gain in row] for row in gains])
        draws = samples.mean(axis=(0, 1))[1:]
        cell = Cell.of(sample := Sample(self._runs[0], values.mean(axis=1), draws), intervals)
        if marks:  # against 0, which varies as the frontiers of the baseline's seeds do
            zeros = np.zeros(len(values)) if self._paired else values.mean() - values.mean(axis=0)
            cell.difference = difference(sample, Sample(self._runs[1], zeros, np.zeros_like(draws)))
        return cell

    def notes(self, metrics: Sequence[str]) -> Iterator[str]:
        """On those of its columns that were measured."""
        gains = [gain for rows in self._gains.values() for row in rows for gain in row]
        names = list(filter(None, map(gain_name, metrics)))
        if OVER_FRONTIER in names:
            yield "“Over frontier” is mR less what reweighting the baseline gives at the same R."
            if any(gain.frontier and gain.comparison.before.but(FRONTIER).cross_fitted for gain in gains):
                yield "That reweighting is cross-fitted on the scored images."
            if any(round(gain.recall_past_frontier, 1) for gain in gains):
                yield "Where R is beyond the frontier, its nearest end is used."
        if PARTS.keys() & names:
            yield (
                "“From” sums the triplets that were fixed, by the kind of word that their pair said before, and "
                "“to” those that were broken, by what it says now."
            )
            yield gains[0].on_relatives
            if any(gain.on_skipping for gain in gains):
                yield "The parts leave out what skipping different images changes."

    def _at(self, k: int, constrained: bool) -> list[list[Gain]]:
        """(own seeds, the baseline's). Empty if a list was cut short of that metric."""
        sides = [*(entry.evaluation for entry in self._entries), *(b for row in self._baselines for b in row)]
        if not all(each.run.has_ranks_at(k, constrained) for each in sides):
            return []

        def gain(entry: Entry, baseline: Evaluation) -> Gain:
            before, after = (
                each.but(k=k, graph_constraint=constrained) for each in (baseline, entry.evaluation)
            )
            return Gain(Comparison(before, after, entry.relatives))

        if (k, constrained) not in self._gains:
            rows = zip(self._entries, self._baselines)
            self._gains[k, constrained] = [[gain(entry, each) for each in row] for entry, row in rows]
        return self._gains[k, constrained]
