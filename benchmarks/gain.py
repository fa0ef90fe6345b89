"""The three answers for TsCM, from scores on disk and with nothing else kept: python -m benchmarks.gain"""

import os
import time
from itertools import pairwise

from benchmarks.support import SLICE, best_time, empty_workspace, store_standard_size
from sgg_core import Comparison, Gain, open_run
from sgg_core.workspace import open_files


def times(data: object) -> tuple[float, float, float, float]:
    """The verdict, the other two answers, all three for a new slider value, and a pass over the scores."""
    open_files.forget()
    before, run = open_run(data, alpha=0).evaluate(), open_run(data, alpha=5)
    gain = Gain(Comparison(before, run.evaluate("tscm")))
    _ = before.headline, gain.comparison.after.headline
    moments = [time.perf_counter()]
    for work in (
        lambda: gain.verdict,
        lambda: gain.metrics,
        lambda: Gain(Comparison(before, run.evaluate("tscm", beta=2))).to_dict(),
    ):
        work()
        moments.append(time.perf_counter())
    verdict, rest, again = (end - start for start, end in pairwise(moments))
    return verdict, rest, again, best_time(before.trial.scores.foreground.max)


if __name__ == "__main__":
    with empty_workspace():
        for name, data in ("Slice", SLICE), ("Standard size, simulated", store_standard_size()):
            times(data)
            os.sync()
            verdict, rest, again, bare = map(min, zip(*(times(data) for _ in range(3))))
            print(
                f"{name}: the verdict takes {verdict:.2f} s ({verdict / bare:.0f} passes), all three answers "
                f"{verdict + rest:.2f} s, and {again:.2f} s for a new slider value"
            )
