"""The evaluator against sgbench and against one pass over the scores: python -m benchmarks.evaluation"""

import os
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
from sgbench.file import _work
from sgbench.pred import parse_pred

from benchmarks.support import DATA, SLICE, best_time, empty_workspace, measured_command, store_standard_size
from sgg_core import open_dataset, open_run
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scores import Scores
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.setting import Setting
from sgg_core.evaluation.intervals import intervals
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.formats.writers import sgbench
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import train
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.runs.tuning import applicable
from sgg_core.simulation import simulate

SGDET = DATA / "reference" / "sgdet" / "eval_results.pytorch"


def sgbench_time(evaluated: Evaluation) -> float:
    """Its work on each image, with triplets already ranked and parsed."""
    scenes = evaluated.scenes
    ranked = parse_pred(sgbench.predictions(evaluated.predictions(), evaluated.fitted, 100, 1))
    images = sgbench.ground_truth(scenes)["data"]
    jobs = [(image, ranked[image["image_id"]], None, None, len(evaluated.run.counts)) for image in images]
    return best_time(lambda: list(map(_work, jobs)), repeats=3)


def slider_time(run: Run, setting: Setting, graph_constraint: bool = True) -> float:
    """Fitting, adjusting, ranking and counting, for a value that nothing has been kept for."""
    if "beta" in setting.values:
        setting = setting.with_values(tail_weight=0.51)  # between the tables that a model carries
    return best_time(lambda: Evaluation.of(run, setting, "test", 100, graph_constraint).headline, repeats=15)


def bare_pass(trial: MatchedScores) -> float:
    return best_time(trial.scores.foreground.max, repeats=15)


def against_sgbench(run: Run) -> None:
    theirs = sgbench_time(run.evaluate())
    print(f"Slice: sgbench takes {theirs:.2f} s")
    for setting in [*applicable(run.evaluate()), Setting.of("tde")]:
        ours = slider_time(run, setting)
        print(f"  {setting.label:<38}{ours * 1e3:6.1f} ms {theirs / ours:6.0f}×")
    ours = best_time(lambda: replace(run).evaluate("frontier").result())  # a copy remembers no evaluation
    print(f"  {'All metrics, with ng and zero-shot':<38}{ours * 1e3:6.1f} ms {theirs / ours:6.0f}×")


def against_a_pass(name: str, run: Run) -> None:
    bare, settings = bare_pass(run.trial()), applicable(run.evaluate())
    ours, ng = (
        [slider_time(run, setting, constrained) / bare for setting in settings]
        for constrained in (True, False)
    )
    print(
        f"{name:<16}{len(run.trial().scores.pairs):>11,} pairs, a pass {bare * 1e3:6.2f} ms: each method takes "
        f"{min(ours):.1f} to {max(ours):.1f} passes, and {min(ng):.1f} to {max(ng):.1f} for ng"
    )


def new_alpha(name: str, run: Run) -> None:
    """From the scores at α 0 to R and mR: unadjusted, and with TsCM fitted on the derived scores."""

    def at_a_new_alpha(method: str) -> float:
        return best_time(lambda: replace(run).at_alpha(5, "context").evaluate(method).headline, repeats=4)

    own = best_time(lambda: run.evaluate(lambda pairs: pairs.scores * 2).headline, repeats=3)
    print(
        f"{name:<16}a new α takes {at_a_new_alpha('none'):.3f} s, and {at_a_new_alpha('tscm'):.3f} s with TsCM; "
        f"a user's function takes {own:.3f} s"
    )


def crowded(images: int, objects: int, triplets: int) -> None:
    """Random boxes, triplets and scores, with so many objects and true triplets in each image."""
    random, like, total = np.random.default_rng(0), simulate(images), images * objects
    corners = random.uniform(0, 300, (total, 2))
    xyxy = np.hstack([corners, corners + random.uniform(9, 99, (total, 2))]).astype(np.float32)
    labels, offsets = random.integers(150, size=total, dtype=np.int32), np.arange(images + 1)
    boxes = Objects(objects * offsets, xyxy, labels, np.ones(total, np.float32))
    pairs = Pairs.between(boxes)
    rows = random.integers(pairs.offsets[:-1], pairs.offsets[1:], (triplets, images)).T.ravel()
    predicates = random.integers(50, size=len(rows), dtype=np.int32)
    scenes = replace(
        like, objects=boxes, pairs=Pairs(triplets * offsets, pairs.ends[rows]), predicates=predicates
    )
    values = random.random((len(pairs), 50), np.float32)
    scores = Scores("predcls", boxes, pairs, values, values[:, 0].copy())
    seconds = best_time(lambda: open_run(scenes, predictions=scores).evaluate().result(), repeats=2)
    print(
        f"{images} × {objects} objects and {triplets:,} true triplets: opening and all metrics take {seconds:.2f} s"
    )


def ten_times(trial: MatchedScores) -> None:
    """Matching, fitting and a first outcome; then a slider. Memory is what comes on top of the scores."""
    times = []
    for copies in (1, 10):
        images = np.tile(np.arange(len(trial.scenes)), copies)
        scenes, scores = trial.scenes.take(images), trial.scores.take(images)
        tracemalloc.start()
        fresh, setting = MatchedScores(scenes, scores), Setting.of("adaptive")
        first = best_time(lambda: fresh.outcome(setting.fit(Evidence.of(fresh, ""))).headline(100), repeats=1)  # noqa: B023
        extra = tracemalloc.get_traced_memory()[1] / scores.foreground.nbytes
        tracemalloc.stop()
        adjustment = Setting.of("frontier").fit(Evidence.of(trial, ""))
        slider = best_time(lambda: fresh.outcome(adjustment).headline(100))  # noqa: B023
        times.append(np.array([first, slider]))
        print(
            f"{copies:>2}× standard size: first result {first:.2f} s, slider {slider * 1e3:.0f} ms "
            f"({slider / bare_pass(fresh):.1f} passes), memory + {extra:.0%} of the scores"
        )
    print("Ten times the data takes {:.1f}× and {:.1f}× the time".format(*times[1] / times[0]))


def ten_times_as_a_command(standard: str) -> None:
    times = []
    for data in (standard, store_standard_size(10)):
        line = "evaluate", "--data", data, "--method", "adaptive"
        measured_command(*line)
        os.sync()
        seconds, _, memory = min(measured_command(*line) for _ in range(3))
        scores = open_run(data).trial().scores.foreground.nbytes / 1e9
        print(f"evaluate on {data}: {seconds:.1f} s, {memory:.2f} GB beside {scores:.2f} GB of mapped scores")
        times.append(seconds)
    print(f"Ten times the data takes the command {times[1] / times[0]:.1f}× the time")


def whole_process(name: str, *source: object) -> None:
    run = partial(subprocess.run, check=True, capture_output=True)
    bare = best_time(partial(run, [sys.executable, "-c", "import numpy, numba, pandas"]))
    ours = best_time(
        partial(run, [sys.executable, "-m", "sgg_app", "evaluate", *source, "--method", "adaptive"])
    )
    print(f"evaluate on {name:<16}{ours:5.2f} s, {ours / bare:.1f}× the bare imports")


def main() -> None:
    train(open_dataset(DATA / "vrd"), "vrd", Recipe(epochs=1))
    sources = {
        "slice": {"data": SLICE},
        "VRD": {"data": DATA / "vrd", "model": "vrd"},
        "imported SGDet": {"predictions": SGDET},
        "standard size": {"data": store_standard_size()},
    }
    for source in sources.values():
        open_run(**source).evaluate("adaptive", tail_weight=0.51).result()
    os.sync()  # or the disk would still be taking these scores during the timings
    against_sgbench(open_run(SLICE))
    for name, source in sources.items():
        against_a_pass(name, open_run(**source))
    for name, source in sources.items():
        new_alpha(name, open_run(**{"data": SLICE} | source))
    crowded(20, 300, 200)
    crowded(1, 500, 20_000)
    for name, source in sources.items():
        whole_process(name, *(part for option, value in source.items() for part in (f"--{option}", value)))
    standard = open_run(**sources["standard size"]).evaluate()
    first, again = (best_time(lambda: intervals(replace(standard.outcome), 100), repeats=n) for n in (1, 5))
    print(
        f"1,000 resamples of {len(standard.scenes):,} images: {first * 1e3:.0f} ms, then {again * 1e3:.0f} ms"
    )
    ten_times(standard.trial)
    ten_times_as_a_command(sources["standard size"]["data"])


if __name__ == "__main__":
    with empty_workspace():
        main()
