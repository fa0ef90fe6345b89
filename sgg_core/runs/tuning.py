"""Moving along a method's parameters: its curve, and its best setting on validation."""

from dataclasses import dataclass

from sgg_core.debias import METHODS
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.evaluation.metrics import metric_name
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.runs.spec import RunSpec
from sgg_core.support.memo import remembered
from sgg_core.support.progress import track

CURVE_STEPS = 11


@dataclass(frozen=True)
class Point:
    setting: Setting
    recalls: dict[str, float]  # R, mR, F and more
    headlines: dict[str, float]  # R, mR and F at 20, 50, 100 and k, by their full names
    alpha: int | None


def point(like: Evaluation, setting: Setting, run: Run | None = None, split: str | None = None) -> Point:
    """A setting's recalls at the evaluation's k."""
    return _point(run or like.run, setting, split or like.split, like.k, like.graph_constraint)


@remembered  # only this is kept of an evaluation, so a run may remember thousands
def _point(run: Run, setting: Setting, split: str, k: int, graph_constraint: bool) -> Point:
    at = Evaluation.of(run, setting, split, k, graph_constraint)
    headlines = {
        metric_name(name, each, graph_constraint): value
        for each in at.ks
        for name, value in at.outcome.headline(each).items()
    }
    return Point(setting, at.recalls, headlines, run.alpha)


def curve(evaluation: Evaluation, setting: Setting, steps: int | None = None) -> list[Point]:
    """R, mR and F along the setting's main parameter, for the evaluation's run, split and k."""
    settings = track(setting.along(steps), f"Sweeping {setting.method.label}")
    return [point(evaluation, each) for each in settings]


def curves(evaluation: Evaluation) -> dict[str, list[Point]]:
    """The curve of each method that applies, by its label. The current method keeps its other values."""
    return {setting.title: curve(evaluation, setting, CURVE_STEPS) for setting in applicable(evaluation)}


def best_on_validation(
    evaluation: Evaluation, metric: str = "F", any_method: bool = True, spec: RunSpec | None = None
) -> Point:
    """The slider positions with the highest metric on validation images. Test images play no part.

    With the `spec` that the run was opened from, every α that it allows is tried too.
    """
    if (split := evaluation.run.validation_split) is None:
        raise InputError(
            "There are no validation images to choose on, and settings are never chosen on training or test "
            "images. For predictions, give those on the validation split as the file to fit on (--fit)."
        )
    starts = applicable(evaluation, split) if any_method else [evaluation.setting]
    runs: list[Run] = [spec.at(alpha).open() for alpha in spec.possible_alphas] if spec else []
    tried = [
        (run, setting)
        for run in runs or [evaluation.run]
        for start in starts
        if not run.why_not(start)
        for setting in start.everywhere()
    ]
    tracked = track(tried, "Trying settings on validation")
    points = [point(evaluation, setting, run, split) for run, setting in tracked]
    if metric not in points[0].recalls:
        raise InputError(f"There is no metric {metric!r} here. Choose from {', '.join(points[0].recalls)}.")
    return max(points, key=lambda each: each.recalls[metric])


def applicable(evaluation: Evaluation, split: str | None = None) -> list[Setting]:
    """The evaluation's own setting, and each other method that its run allows at its defaults."""
    current = evaluation.setting
    settings = {name: Setting.of(name) for name in METHODS} | {current.method.name: current}

    def applies(setting: Setting) -> bool:
        try:
            return bool(point(evaluation, setting, split=split))
        except InputError:
            return False  # choosing that method shows why

    # Another readout means scoring every image again, which nobody should wait for unasked.
    return [
        each for each in settings.values() if each.readout in ("softmax", current.readout) and applies(each)
    ]
