"""A table cell's uncertainty, and whether it really differs from its baseline's."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from sgg_core.evaluation.intervals import LEVEL, Interval, middle


@dataclass(frozen=True)
class Sample:
    """One metric of one or more seeds, on the same images."""

    runs: tuple[Hashable, ...]  # each seed's `Run.source`
    values: np.ndarray  # (seeds,)
    resamples: np.ndarray | None  # (resamples,): the seeds' mean in each resample of the images

    @property
    def interval(self) -> Interval | None:
        return None if self.resamples is None else middle(self.resamples)


def difference(sample: Sample, baseline: Sample) -> int | None:
    """1 or −1 if the sample is really higher or lower, 0 if that may be chance, and None if nothing can tell.

    Between single runs, the paired interval over images decides. With seeds it is Welch's t-test, in which
    the variance over images is added to that over seeds.
    """
    known = sample.resamples is not None and baseline.resamples is not None
    changes = np.subtract(sample.resamples, baseline.resamples) if known else None  # type: ignore[arg-type]
    if not (parts := _seed_variances(sample, baseline)):
        if changes is None:
            return None
        low, high = middle(changes)
        return (low > 0) - (high < 0)

    from scipy.special import stdtrit

    change = sample.values.mean() - baseline.values.mean()
    variance = sum(part for part, _ in parts) + (0 if changes is None else changes.var())
    unsure = sum(part**2 / freedom for part, freedom in parts)
    freedom = variance**2 / unsure if unsure else np.inf  # Welch and Satterthwaite's
    margin = stdtrit(freedom, (100 + LEVEL) / 200) * np.sqrt(variance)
    return int(np.sign(change)) if abs(change) > margin else 0


def _seed_variances(sample: Sample, baseline: Sample) -> list[tuple[float, int]]:
    """The parts of the difference's variance that come from seeds, each with its degrees of freedom."""
    several = [each.values for each in (sample, baseline) if len(each.values) > 1]
    if len(several) == 1:  # a single run is taken to vary as much as the other row's seeds do
        (values,) = several
        return [(values.var(ddof=1) * (1 / len(values) + 1), len(values) - 1)]
    if several and sample.runs == baseline.runs:  # two methods on the same seeds are compared seed by seed
        several = [sample.values - baseline.values]
    return [(values.var(ddof=1) / len(values), len(values) - 1) for values in several]
