"""Moving along a method's parameters: its curve, and its best setting on validation."""

from dataclasses import dataclass

from sgg_core.debias import METHODS
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.support.progress import track

CURVE_STEPS = 11


@dataclass(frozen=True)
class Point:
    setting: Setting
    recalls: dict[str, float]  # R, mR, F and more


def curve(evaluation: Evaluation, setting: Setting, steps: int | None = None) -> list[Point]:
    """R, mR and F along the setting's main parameter, for the evaluation's run, split and k."""
    return _points(evaluation, setting.along(steps), evaluation.split, f"Sweeping {setting.method.label}")


def curves(evaluation: Evaluation) -> dict[str, list[Point]]:
    """The curve of each method that applies, by its label. The current method keeps its other values."""
    return {setting.title: curve(evaluation, setting, CURVE_STEPS) for setting in applicable(evaluation)}


def best_on_validation(evaluation: Evaluation, metric: str = "F", any_method: bool = True) -> Point:
    """The slider positions with the highest metric on validation images. Test images play no part."""
    if "val" not in evaluation.run.splits:
        raise InputError(
            "There are no validation images to choose on. For predictions, give a file to fit on."
        )
    starts = applicable(evaluation) if any_method else [evaluation.setting]
    settings = [setting for start in starts for setting in start.everywhere()]
    points = _points(evaluation, settings, "val", "Trying settings on validation")
    return max(points, key=lambda point: point.recalls[metric])


def applicable(evaluation: Evaluation) -> list[Setting]:
    """The evaluation's own setting, and each other method that its run allows at its defaults."""
    current = evaluation.setting
    settings = [current if name == current.method.name else Setting.of(name) for name in METHODS]
    # Another readout means scoring every image again, which nobody should wait for unasked.
    return [s for s in settings if s.readout in ("softmax", current.readout) and _fits(evaluation, s)]


def _fits(evaluation: Evaluation, setting: Setting) -> bool:
    try:
        return evaluation.but(setting).fitted is not None
    except InputError:
        return False  # choosing that method shows why


def _points(evaluation: Evaluation, settings: list[Setting], split: str, description: str) -> list[Point]:
    run: Run = evaluation.run
    return [
        Point(setting, run.recalls(setting, split, evaluation.k, evaluation.graph_constraint))
        for setting in track(settings, description)
    ]
