"""Every position along each slider, worked out in the background and nearest first.

Nothing runs unasked. Each request starts one short turn of work, so the work ends when the requests do.
"""

import time
from collections.abc import Callable, Hashable
from functools import partial
from itertools import chain, zip_longest
from typing import NamedTuple

from sgg_core.analysis.comparison import Comparison
from sgg_core.debias import METHODS
from sgg_core.reports import live
from sgg_core.reports.live import Json
from sgg_core.reports.sliders import ALPHA, Slider, Values, values_of
from sgg_core.support import background

PARAMETERS, CURVES = "parameters", "curves"  # with ALPHA, the lanes of work
TURN = 0.08  # seconds
SMALL_SCORES = 200e6  # bytes. Each α has scores of its own, so larger ones wait until α is reached for.


class Job(NamedTuple):
    key: Hashable
    work: Callable[[], Json]
    failed: Json  # what the browser is told if the work fails


class Positions:
    """The positions of one set of sliders, for as long as nothing else about the evaluation changes."""

    def __init__(self, sliders: list[Slider], compare: Callable[[Values], Comparison]) -> None:
        self.compare = compare
        self.layout = live.layout(compare(values_of(sliders)), sliders)
        self.found: list[Json] = []  # only ever appended to, so a reader can ask for the rest
        self._done: set[Hashable] = set()
        self.settle(sliders)

    def settle(self, sliders: list[Slider]) -> Json:
        """Make these the sliders as they were last released, and give their position."""
        values = values_of(sliders)
        comparison = self.compare(values)
        self._settled = {slider.name: slider for slider in sliders}, values, comparison
        self._small = comparison.after.trial.scores.foreground.nbytes <= SMALL_SCORES
        return live.position(comparison, values, self.layout["baseline"])

    def missing(self, held: str | None = None, thumb: float | None = None) -> dict[str, list[Job]]:
        """The jobs that are left in each lane, most wanted first.

        `held` names the slider that was reached for last, and `thumb` is where it stands in mid-drag. A curve or
        another α may have to score images, so each has a lane in which it cannot hold up the method's sliders.
        """
        sliders, values, comparison = self._settled
        before, after = comparison.before, comparison.after
        thumbs = values if held is None or thumb is None else values | {held: thumb}
        lines = {
            name: [self._position(values | {name: stop}) for stop in slider.nearest_first(thumbs[name])]
            for name, slider in sliders.items()
        }
        alphas, first = lines.pop(ALPHA, []), lines.pop(held or "", [])
        lanes = {
            PARAMETERS: [*first, *filter(None, chain.from_iterable(zip_longest(*lines.values())))],
            CURVES: [
                Job(live.curve_key(after, name, values), partial(live.curve, after, name, values), {})
                for name in METHODS
            ]
            + [Job(before.run, partial(live.baselines_frontier, before), {})],
            ALPHA: alphas,
        }
        left = {lane: [job for job in jobs if job.key not in self._done] for lane, jobs in lanes.items()}
        if held != ALPHA and (left[PARAMETERS] or left[CURVES] or not self._small):
            del left[ALPHA]
        return {lane: jobs for lane, jobs in left.items() if jobs}

    def take_turn(self, lane: str, jobs: list[Job]) -> background.Task[None]:
        """All visitors share a lane's one thread. If another has it, this gives that visitor's turn."""
        return background.start((Positions, lane), partial(self._work, jobs))

    def _work(self, jobs: list[Job]) -> None:
        deadline = time.monotonic() + TURN
        for job in jobs:
            if job.key in self._done:
                continue
            try:
                item = job.work()
            except Exception:  # a user's own method may fail in any way; the page shows how on release
                item = job.failed
            self.found += [item] if item else []
            self._done.add(job.key)
            if time.monotonic() > deadline:
                return

    def _position(self, values: Values) -> Job:
        def work() -> Json:
            return live.position(self.compare(values), values, self.layout["baseline"])

        return Job(tuple(values.items()), work, {"at": values})
