"""Moving along a method's parameters: its curve, a sweep to print, and its best setting on validation."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from sgg_core.data.provenance import Provenance
from sgg_core.debias import METHODS
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError, option
from sgg_core.evaluation.metrics import metric_name
from sgg_core.runs import remarks
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.runs.spec import RunSpec
from sgg_core.support.memo import remembered
from sgg_core.support.progress import track

if TYPE_CHECKING:
    import pandas as pd

CURVE_STEPS = 11


@dataclass(frozen=True)
class Point:
    setting: Setting
    recalls: dict[str, float]  # R, mR, F and more
    headlines: dict[str, float]  # R, mR and F at 20, 50, 100 and k, by their full names
    alpha: int | None
    failures: tuple[str, ...] = ()  # of a best one: why some settings could not be tried


_Tried = tuple[list[Point], tuple[str, ...]]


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


def _tried(like: Evaluation, settings: Iterable[tuple[Run, Setting]], split: str) -> _Tried:
    """The settings that work, and a sentence for each method that fails at some, as a user's own may."""
    points, failed = [], dict[str, list[str]]()
    for run, setting in settings:
        try:
            points.append(point(like, setting, run, split))
        except InputError as error:
            failed.setdefault(setting.title, []).append(f"{setting.label}: {error}")
    return points, tuple(
        f"{title} fails at {len(causes):,} of its settings. Those are left out, and the first is {causes[0]}"
        for title, causes in failed.items()
    )


def curve(evaluation: Evaluation, setting: Setting, steps: int | None = None) -> list[Point]:
    """R, mR and F along the setting's main parameter, for the evaluation's run, split and k. See `failures`."""
    return _along(evaluation, setting, steps)[0]


def failures(evaluation: Evaluation) -> list[str]:
    """What is missing from `curves`, and why."""
    own = (setting for setting in _methods(evaluation) if setting.method.rescore)
    return [sentence for setting in own for sentence in _failures(evaluation, setting)]


@remembered  # or each failing setting would be tried again
def _failures(evaluation: Evaluation, setting: Setting) -> tuple[str, ...]:
    return _along(evaluation, setting, CURVE_STEPS)[1]


def _along(evaluation: Evaluation, setting: Setting, steps: int | None) -> _Tried:
    settings = track(setting.along(steps), f"Sweeping {setting.method.label}")
    return _tried(evaluation, ((evaluation.run, each) for each in settings), evaluation.split)


def curves(evaluation: Evaluation) -> dict[str, list[Point]]:
    """The curve of each method that applies, by its label. The current method keeps its other values.

    >>> from sgg_core import open_run
    >>> len(curves(open_run("simulated:100").evaluate())["Frontier"])
    11
    """
    return {setting.title: curve(evaluation, setting, CURVE_STEPS) for setting in applicable(evaluation)}


def best_on_validation(
    evaluation: Evaluation,
    metric: str = "F",
    any_method: bool = True,
    spec: RunSpec | None = None,
    held: Collection[str] = (),
) -> Point:
    """The slider positions with the highest metric on validation images. Test images play no part.

    `metric` is R, mR, F, MR or one of the protocol's own, such as score_wtd, at the evaluation's k. All methods are
    tried, unless `any_method` is false. With the `spec` that the run was opened from, every α that it allows is tried
    too. The parameters named in `held` keep the values of the evaluation's own setting. Raises `InputError` if the
    run has no validation images.

    >>> from sgg_core import open_run
    >>> best_on_validation(open_run("simulated:100").evaluate("prior"), "mR", any_method=False).setting.title
    'Prior adjustment'
    """
    if (split := evaluation.run.validation_split) is None:
        raise InputError(
            "There are no validation images to choose on, and settings are never chosen on training or test "
            f"images. For predictions, give those on the validation split as the file to fit on ({option('fit')})."
        )
    starts = _methods(evaluation) if any_method else [evaluation.setting]
    others = [spec.at(alpha).open() for alpha in spec.possible_alphas] if spec else []
    runs = {run.alpha: run for run in others or [evaluation.run]}
    tried = [
        (run, setting)
        for run in runs.values()
        for start in starts
        if not run.why_not(start)
        for setting in start.everywhere(held if start == evaluation.setting else ())
    ]
    points, failed = _tried(evaluation, track(tried, "Trying settings on validation"), split)
    if not points:
        raise InputError(failed[0])
    if (
        metric not in points[0].recalls
    ):  # the protocol's own take longer, so they are worked out only if asked for
        points = [
            _with_own_metrics(evaluation, each, runs[each.alpha], split) for each in track(points, "Counting")
        ]
    if metric not in points[0].recalls:
        raise InputError(f"There is no metric {metric!r} here. Choose from {', '.join(points[0].recalls)}.")
    return replace(max(points, key=lambda each: each.recalls[metric]), failures=failed)


def _with_own_metrics(like: Evaluation, tried: Point, run: Run, split: str) -> Point:
    own = Evaluation.of(run, tried.setting, split, like.k, like.graph_constraint).own_metrics
    at_k = {name.removesuffix(f"@{like.k}"): value for name, value in own.items()}
    return replace(
        tried, recalls=tried.recalls | {name: value for name, value in at_k.items() if "@" not in name}
    )


def applicable(evaluation: Evaluation) -> list[Setting]:
    """The evaluation's own setting, and each other method that works on its run at its defaults."""
    settings = ((evaluation.run, each) for each in _methods(evaluation))
    return [each.setting for each in _tried(evaluation, settings, evaluation.split)[0]]


def _methods(evaluation: Evaluation) -> list[Setting]:
    current = evaluation.setting
    settings = {name: Setting.of(name) for name in METHODS} | {current.method.name: current}
    # Another readout means scoring every image again, which nobody should wait for unasked.
    quick = (each for each in settings.values() if each.readout in ("softmax", current.readout))
    return [each for each in quick if not evaluation.run.why_not(each)]


@dataclass(frozen=True, repr=False)
class Sweep:
    provenance: Provenance

    parameter: str
    points: dict[float, dict[str, float]]  # the metrics at each value

    def to_dict(self) -> dict[str, Any]:
        points = [{"value": value, "metrics": metrics} for value, metrics in self.points.items()]
        return remarks.as_dict(self.provenance) | {"parameter": self.parameter, "points": points}

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame.from_dict(self.points, orient="index").rename_axis(self.parameter)

    def __repr__(self) -> str:
        frame = self.to_frame().rename(index="{:g}".format).reset_index()
        table = frame.to_string(index=False, float_format="%.2f")
        return "\n".join([remarks.as_text(self.provenance), "", "In percent:", table])


def sweep(evaluation: Evaluation, steps: int = 11) -> Sweep:
    """R, mR and F at `steps` values of the main parameter of the evaluation's method, from end to end.

    A parameter that takes whole numbers may give fewer. Raises `InputError` for a method without parameters.

    >>> from sgg_core import open_run
    >>> list(sweep(open_run("simulated:100").evaluate("frontier"), steps=3).points)
    [0.0, 0.5, 1.0]
    """
    method = evaluation.setting.method
    if not method.parameters:
        choices = ", ".join(name for name, other in METHODS.items() if other.parameters)
        raise InputError(f"Method {method.name} has no parameter to sweep. Choose from {choices}.")
    main, setting = method.parameters[0], evaluation.setting
    settings = track(setting.along(steps), f"Sweeping {method.label}")
    points = {each.values[main.name]: point(evaluation, each).headlines for each in settings}
    others = setting.values
    value = others.pop(main.name)
    label = setting.label.replace(f"{main.symbol} {value:g}", f"{main.symbol} {main.low:g} to {main.high:g}")
    *earlier, own = evaluation.adjustments
    adjustments = (*earlier, replace(own, parameters=others, setting=label))
    return Sweep(replace(evaluation.provenance, adjustments=adjustments), main.name, points)
