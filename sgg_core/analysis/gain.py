"""Is a gain real? What reweighting the baseline gives for free, where the change came from, and what was learned."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sgg_core.analysis.comparison import SOURCES, Comparison
from sgg_core.analysis.counts import predicate_frame
from sgg_core.debias.setting import FRONTIER
from sgg_core.evaluation.intervals import LEVEL, Interval, middle, paired_intervals, resampled
from sgg_core.runs import remarks
from sgg_core.runs.evaluation import Evaluation, labels_apart
from sgg_core.runs.run import Run
from sgg_core.support.lazy import cached_property
from sgg_core.support.memo import remembered
from sgg_core.support.progress import track

OVER_FRONTIER = "mR-over-frontier"
WAYS = {"fixed": "from", "broken": "to"}
PARTS = {  # such as mR-from-vaguer: the mR of the triplets that were fixed from a vaguer word
    f"{metric}-{way}-{source}": (metric, status, source)
    for metric, (status, way), source in product(("mR", "R"), WAYS.items(), SOURCES)
}


class Curve(NamedTuple):
    recall: np.ndarray
    mean_recall: np.ndarray

    def unbeaten(self) -> "Curve":
        """By rising R, without the points that another beats in both. Where R is flat in λ, they would zigzag."""
        order = np.lexsort((self.mean_recall, self.recall))[::-1]
        kept = order[np.diff(np.maximum.accumulate(self.mean_recall[order]), prepend=-1) > 0][::-1]
        return Curve(self.recall[kept], self.mean_recall[kept])


@dataclass(frozen=True, eq=False, repr=False)
class Gain:
    """Three answers to whether the `after` of a comparison really gains on its `before`. Print it to read them.

    The frontier and the average precision are None where the predictions do not allow them. `parts` raises
    `InputError` if the comparison's list of relatives names a predicate that the dataset lacks.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> gain = Gain(Comparison(run.evaluate(), run.evaluate("dlfe")))
    >>> gain.over_frontier < 0, gain.metrics["mAP-change"]
    (True, 0.0)
    """

    comparison: Comparison

    @cached_property
    def frontier(self) -> list[Curve] | None:
        """The frontier method's curve on the baseline's scores: as measured, and then in each resample."""
        before = self.comparison.before
        if before.run.why_not(FRONTIER):
            return None
        return _frontier(before.run, before.split, before.k, before.graph_constraint)

    @cached_property
    def over_frontier_samples(self) -> np.ndarray | None:
        """Past an end of the frontier, that end counts."""
        if not self.frontier:
            return None
        recalls, mean_recalls = _sampled(self.comparison.after)
        return mean_recalls - [np.interp(recall, *curve) for recall, curve in zip(recalls, self.frontier)]

    @property
    def over_frontier(self) -> float | None:
        """mR, less what the baseline's frontier has at the same R."""
        return None if self.over_frontier_samples is None else float(self.over_frontier_samples[0])

    @property
    def recall_past_frontier(self) -> float:
        """How far R is above the frontier's highest or, as a negative number, below its lowest."""
        recall = self.comparison.after.headline["R"]
        return float(recall - np.clip(recall, *self.frontier[0].recall[[0, -1]])) if self.frontier else 0.0

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        before, after, over = self.comparison.before, self.comparison.after, self.over_frontier_samples
        changes = paired_intervals(after.outcome, before.outcome, after.k)
        found = {f"{name}-change": each for name, each in changes.items()}
        return found if over is None else found | {OVER_FRONTIER: middle(over[1:])}

    @cached_property
    def parts(self) -> pd.DataFrame:
        """The triplets that were fixed or broken, by source, and their worth. R and mR add up to their changes."""
        comparison, rows = self.comparison, pd.MultiIndex.from_product([WAYS, SOURCES])
        changed, broken = comparison.sources >= 0, comparison.before.hits
        row = (comparison.sources + len(SOURCES) * broken)[changed]
        old, new = (side.outcome.hit_weights for side in (comparison.before, comparison.after))
        worth = {
            "R": np.where(broken, -old.recall_worth, new.recall_worth),
            "mR": np.where(broken, -old.mean_recall_worth, new.mean_recall_worth),
        }
        sums = {name: np.bincount(row, each[changed], len(rows)) for name, each in worth.items()}
        return pd.DataFrame({"triplets": np.bincount(row, minlength=len(rows))} | sums, rows)

    @property
    def why_no_average_precision(self) -> str | None:
        return (
            self.comparison.before.why_no_average_precision or self.comparison.after.why_no_average_precision
        )

    @cached_property
    def average_precision(self) -> pd.DataFrame | None:
        """Of each predicate that occurs, before and after, commonest first."""
        before, after = self.comparison.before, self.comparison.after
        if self.why_no_average_precision:
            return None
        old, new = before.average_precision, after.average_precision
        return predicate_frame(after, before=old, after=new, change=new - old).dropna()

    def metric(self, name: str) -> float | None:
        """One of `metrics` that depends on k, worked out alone."""
        if name == OVER_FRONTIER:
            return self.over_frontier
        metric, status, source = PARTS[name]
        return float(self.parts.loc[(status, source), metric])

    @property
    def metrics(self) -> dict[str, float | None]:
        """All three answers as numbers, with the changes in R, mR and F."""
        before, after, precision = self.comparison.before, self.comparison.after, self.average_precision
        means = {"mAP": "after", "mAP-change": "change"}
        return (
            {f"{name}-change": value - before.headline[name] for name, value in after.headline.items()}
            | {name: self.metric(name) for name in (OVER_FRONTIER, *PARTS)}
            | {name: None if precision is None else float(precision[of].mean()) for name, of in means.items()}
        )

    @property
    def verdict(self) -> str:
        """In two sentences."""
        before, after, over = self.comparison.before, self.comparison.after, self.over_frontier
        change, past = round(after.headline["mR"] - before.headline["mR"], 1), self.recall_past_frontier
        moved = (
            f"mR {'rose' if change > 0 else 'fell'} by {abs(change):.1f}" if change else "mR did not change"
        )
        opening = f"{moved}{self._doubt('mR-change') if change else ''}."
        if over is None:
            return f"{opening} The baseline only lists triplets, so it cannot be reweighted to compare."
        gives = "as much"
        if round(over, 1):
            gives = f"{abs(over):.1f} {'less' if over > 0 else 'more'}"
        where = "at the same R"
        if round(past, 1):
            end, rest = ("highest", "short of") if past > 0 else ("lowest", "above")
            where = f"at its {end} R, {abs(past):.1f} {rest} this run's"
        doubt = self._doubt(OVER_FRONTIER) if round(over, 1) else ""
        # The run that beats it may be another reweighting.
        how = " by the frontier method" * (round(over, 1) > 0)
        return f"{opening} Reweighting the baseline{how} gives {gives} {where}{doubt}."

    def _doubt(self, name: str) -> str:
        low, high = self.intervals[name]
        return ", which is within noise" * (low <= 0 <= high)

    @property
    def on_fitting(self) -> str:
        """Which images shaped the frontier. Empty if there is none."""
        if not self.frontier:
            return ""
        return f"The frontier is fitted on {self.comparison.before.but(FRONTIER).adjustments[-1].fitted_on}."

    @property
    def on_relatives(self) -> str:
        """Which list sorted the words."""
        implies, relatives = self.comparison.implies, self.comparison.relatives_in_use
        related = int(((implies | implies.T).sum(axis=1) > 1).sum())
        return (
            f"Synonyms and vaguer words are from {relatives.source}, which relates {related} of the "
            f"{len(implies)} predicates."
        )

    @property
    def on_skipping(self) -> str:
        """Where a protocol skips other images in each run, a hit that both have is worth more in one."""
        before, after = self.comparison.before, self.comparison.after
        if np.array_equal(before.trial.skipped, after.trial.skipped):
            return ""
        rest = {
            name: after.headline[name] - before.headline[name] - self.parts[name].sum()
            for name in ("R", "mR")
        }
        return (
            "The protocol skips different images in the two runs, which changes R by a further "
            f"{rest['R']:+z.2f} and mR by {rest['mR']:+z.2f}."
        )

    @property
    def notes(self) -> list[str]:
        notes = self.on_fitting, self.on_relatives, self.on_skipping, self.why_no_average_precision
        return list(filter(None, notes))

    def to_dict(self) -> dict[str, Any]:
        before, precision = self.comparison.before, self.average_precision
        by_name = None if precision is None else precision.set_index("predicate")[["before", "after"]]
        return {
            "verdict": self.verdict,
            "k": before.k,
            **self.metrics,
            "R-past-frontier": self.recall_past_frontier if self.frontier else None,
            "intervals": self.intervals,
            "average_precision": None if by_name is None else by_name.to_dict("index"),
            "notes": self.notes,
            "baseline": remarks.as_dict(before.provenance) | {"metrics": before.metrics},
        }

    def __repr__(self) -> str:
        before, after, metrics = self.comparison.before, self.comparison.after, self.metrics
        titles = {f"{name}-change": f"Change in {after.metric_name(name)}" for name in ("R", "mR")}
        titles[OVER_FRONTIER] = "mR over the baseline's frontier"
        lines = [
            f"{titles[name]:32}{metrics[name]:+z6.2f} [{low:+z.2f}, {high:+z.2f}]"
            for name, (low, high) in self.intervals.items()
            if name in titles
        ]
        if metrics["mAP"] is not None:
            lines.append(f"{'Change in mAP':32}{metrics['mAP-change']:+z6.2f} to {metrics['mAP']:.2f}")
        parts = self.parts.set_axis([source_label(*row) for row in self.parts.index])
        return "\n\n".join(
            [
                f"Against {labels_apart(before, after)[0]}, on {remarks.counted(after.provenance.images, 'image')}:",
                self.verdict,
                "\n".join(lines),
                parts.to_string(float_format=lambda value: f"{value:+z.2f}"),
                "\n".join([f"Brackets: paired {LEVEL}% intervals.", *self.notes]),
            ]
        )


def gain_name(metric: str) -> str | None:
    """Such as 'mR-over-frontier' for 'ng-mR-over-frontier@50'. None for a metric that needs no baseline."""
    name = metric.removeprefix("ng-").partition("@")[0]
    return name if name == OVER_FRONTIER or name in PARTS else None


def source_label(status: str, source: str) -> str:
    return f"{status} {WAYS[status]} {SOURCES[source]}"


@remembered
def _frontier(run: Run, split: str, k: int, graph_constraint: bool) -> list[Curve]:
    settings = track(FRONTIER.along(), "Reweighting the baseline")
    points = [_sampled(Evaluation.of(run, each, split, k, graph_constraint)) for each in settings]
    return [Curve(*sample).unbeaten() for sample in np.transpose(points)]


def _sampled(evaluation: Evaluation) -> np.ndarray:
    draws = resampled(evaluation.outcome, evaluation.k)
    return np.array([np.r_[evaluation.headline[name], draws[name]] for name in ("R", "mR")])
