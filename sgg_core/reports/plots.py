"""The charts that `sgg-lens plot` and Tune save, each of an evaluation or its seeds against a baseline."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from sgg_core.adjustment import adjustment_of
from sgg_core.analysis import confusion
from sgg_core.analysis.comparison import Comparison, group_recalls
from sgg_core.analysis.cost import predicate_costs
from sgg_core.analysis.counts import predicate_frame
from sgg_core.analysis.gain import Gain
from sgg_core.analysis.misses import miss_prices
from sgg_core.analysis.published import published_points
from sgg_core.debias import METHODS, NICKNAMES
from sgg_core.debias.setting import FRONTIER, UNADJUSTED, MethodLike, Setting
from sgg_core.errors import InputError
from sgg_core.evaluation.groups import commonest_first
from sgg_core.figures import bars, heatmaps, style
from sgg_core.figures.chart import WARNING, Chart, stamp
from sgg_core.figures.seeds import Seeds
from sgg_core.figures.trade_off import BASELINES_FRONTIER, Curve, looks, named, trade_off
from sgg_core.runs import remarks, tuning
from sgg_core.runs.comparable import why_not_comparable
from sgg_core.runs.evaluation import Evaluation

CONFUSED = 25  # predicates in the matrix by default: as many as can be read at column width
OF_ONE_RUN = ("confusion", "factors", "long-tail")
BASELINE = "baseline-frontier"  # the one curve to choose that is not a method's


def plot(
    name: str,
    comparison: Comparison | Sequence[Comparison],
    top: int | None = None,
    legend: Sequence[str] = (),
    curves: str | Sequence[MethodLike] | None = None,
) -> Chart:
    """One of `PLOTS`, of only the `top` commonest predicates. `legend` renames "before" and "after".

    Several comparisons are seeds, and are drawn as their mean ± the sample standard deviation. They may share one
    baseline. `curves` has the methods to draw on the trade-off, and "baseline-frontier"; by default, all that apply.

    Raises `InputError` for another name, for seeds that are not comparable or that the chart cannot show, for a
    curve that does not apply, and for "factors" if the method fits none.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> change = Comparison(run.evaluate(), run.evaluate("prior"))
    >>> [trace.name for trace in plot("trade-off", change, legend=["Motifs", "Ours"], curves="prior").data]
    ['Prior adjustment', 'Motifs', 'Ours']
    """
    comparisons = [comparison] if isinstance(comparison, Comparison) else list(comparison)
    curves = check_plot(name, len(comparisons) > 1, curves)
    seeds = Seeds(comparisons)
    drawn = _curves(seeds, curves) if name == "trade-off" else []
    chart = _trade_off(seeds, drawn) if name == "trade-off" else _CHARTS[name](seeds, top)
    names = {side: side for side in style.SIDES} | dict(zip(style.SIDES, legend))
    for trace in chart.data:
        trace.name = style.text(names[trace.name]) if trace.name in names else trace.name
    notes = [seeds.note(names)]
    if seeds.several and name == "precision":
        notes[0] += ", or those of them that predict it"
    if not seeds.paired and any((curve.name, curve.look) != BASELINES_FRONTIER for curve in drawn):
        notes.append(f"methods applied to the model of {names['after']}")
    if name.endswith("-parts"):
        notes.append(f"words sorted by {comparisons[0].relatives_in_use.source}")
    brief = remarks.briefly(*(each.provenance for each in (*seeds.before, *seeds.after)))
    if note := "; ".join(filter(None, [*notes, brief])):
        stamp(chart, note, WARNING if brief else style.ERROR)
    return chart


def check_plot(
    name: str, several_runs: bool, curves: str | Sequence[MethodLike] | None
) -> list[MethodLike] | None:
    """Refuse what needs no scores to be found wrong. Gives the curves as a list."""
    if name not in PLOTS:
        raise InputError(f"There is no chart {name!r}. Choose from {', '.join(PLOTS)}.")
    if several_runs and name in OF_ONE_RUN:
        raise InputError(
            f"The {name} chart is of one run, so it cannot show seeds or a baseline. Give one run, or choose from "
            f"{', '.join(each for each in PLOTS if each not in OF_ONE_RUN)}."
        )
    if curves is None:
        return None
    if name != "trade-off":
        raise InputError(f"The {name} chart has no curves to choose. Only trade-off has.")
    chosen = [each.strip() for each in curves.split(",")] if isinstance(curves, str) else list(curves)
    for each in chosen:
        if (
            isinstance(each, str)
            and each.lower() not in map(str.lower, [*METHODS, *NICKNAMES])
            and each != BASELINE
        ):
            raise InputError(f"There is no curve {each!r}. Choose from {', '.join([*METHODS, BASELINE])}.")
    return list(chosen)


def why_no_groups(before: Evaluation, after: Evaluation) -> str | None:
    return why_not_comparable(before, after, after.metric_name("head-mR"))


def factor_chart(after: Evaluation, top: int | None = None) -> Chart | None:
    """None if the setting fits no factors. A cross-fitted one shows those of its first fold."""
    fitted, run = adjustment_of(after.fitted, 0).factors, after.run
    if after.setting.method.fit is None or not fitted.size:
        return None
    if fitted.ndim == 1:
        frame = predicate_frame(after, factor=fitted)[:top]
        return bars.per_predicate(frame, "factor", {"factor": style.SIDES["after"]}, 280, logarithmic=True)
    shown = commonest_first(run.counts)[:top]
    return heatmaps.factors(fitted[shown], _names(after, shown), run.counts[shown])


def _recall(seeds: Seeds, top: int | None) -> Chart:
    frame = predicate_frame(seeds.after[0]).join(seeds.frame(_recalls))
    return bars.per_predicate(frame[:top], seeds.after[0].metric_name("recall"))


def _change(seeds: Seeds, top: int | None) -> Chart:
    after = seeds.after[0]
    if seeds.several:
        frame = predicate_frame(after).join(seeds.change(_recalls))
    else:
        frame = seeds.comparisons[0].per_predicate()
    return bars.change_per_predicate(frame[:top], f"change in {after.metric_name('recall')}")


def _groups(seeds: Seeds, _top: int | None) -> Chart:
    for each in (*seeds.before, *seeds.after[1:]):
        if reason := why_no_groups(each, seeds.after[0]):
            raise InputError(f"{reason} Give both the same dataset, with its training split.")
    frame = seeds.frame(lambda each: pd.Series(group_recalls(each)))
    return bars.sideways(frame, seeds.after[0].metric_name("mR"))


def _trade_off(seeds: Seeds, curves: list[Curve]) -> Chart:
    published = published_points(seeds.after[0])
    return trade_off(curves, seeds.before, seeds.after, None if published.empty else published)


def _curves(seeds: Seeds, chosen: list[MethodLike] | None) -> list[Curve]:
    before, after = seeds.before, seeds.after
    if chosen is None:
        settings = [each for each in tuning.applicable(after[0]) if not _why_no_curve(after, each)]
        has_baseline = not _why_no_curve(before, FRONTIER)
    else:
        settings = [_setting(each, after[0].setting) for each in chosen if each != BASELINE]
        has_baseline = BASELINE in chosen
    left_out = [UNADJUSTED.method]
    if has_baseline and {each.run for each in before} == {each.run for each in after}:
        left_out.append(FRONTIER.method)  # it is the baseline's
    settings = [each for each in dict.fromkeys(settings) if each.method not in left_out]
    curves = [Curve(*BASELINES_FRONTIER, _points(before, FRONTIER))] if has_baseline else []
    for setting, look in zip(settings, looks([each.method for each in settings])):
        points = _points(after, setting, tuning.CURVE_STEPS)
        if points[0]:  # `tuning.failures` tells why a plug-in has none
            curves.append(Curve(named(setting.title, setting.method, after[0].run.alpha), look, points))
    return curves


def _setting(method: MethodLike, current: Setting) -> Setting:
    """The current method keeps its other values, so that its curve passes through its own point."""
    setting = Setting.of(method)
    return current if isinstance(method, str) and setting.method is current.method else setting


def _why_no_curve(seeds: list[Evaluation], setting: Setting) -> str | None:
    return next(filter(None, (each.run.why_not(setting) for each in seeds)), None)


def _points(seeds: list[Evaluation], setting: Setting, steps: int | None = None) -> list[list[tuning.Point]]:
    """Each seed's curve, at the settings that work for all of them."""
    if reason := _why_no_curve(seeds, setting):
        raise InputError(reason)
    curves = [tuning.curve(each, setting, steps) for each in seeds]
    shared = set.intersection(*({point.setting for point in curve} for curve in curves))
    return [[point for point in curve if point.setting in shared] for curve in curves]


def _confusion(seeds: Seeds, top: int | None) -> Chart:
    (after,) = seeds.after
    shown = commonest_first(after.run.counts)[: top or CONFUSED]
    shares = confusion.normalised(confusion.confusion_matrix(after), 1)[np.ix_(shown, shown)]
    return heatmaps.confusion(shares, {}, _names(after, shown), after.run.counts[shown], "share of true (%)")


def _factors(seeds: Seeds, top: int | None) -> Chart:
    (after,) = seeds.after
    if (chart := factor_chart(after, top)) is None:
        raise InputError(f"{after.setting.label} fits no factors. Choose a method such as tscm.")
    return chart


def _long_tail(seeds: Seeds, top: int | None) -> Chart:
    frame = predicate_frame(seeds.after[0]).drop(columns="images")
    return bars.predicate_counts(frame[:top], logarithmic=True)


def _misses(seeds: Seeds, _top: int | None) -> Chart:
    prices = seeds.frame(lambda each: miss_prices(each)["mR"]).fillna(0)  # only a list has unknown predicates
    return bars.sideways(prices, f"points of {seeds.after[0].metric_name('mR')} to gain")


def _precision(seeds: Seeds, top: int | None) -> Chart:
    frame = predicate_frame(seeds.after[0]).join(seeds.frame(lambda each: predicate_costs(each)["precision"]))
    return bars.per_predicate(frame[:top], "precision on annotated pairs (%)")


def _average_precision(seeds: Seeds, top: int | None) -> Chart:
    frame = predicate_frame(seeds.after[0]).join(seeds.frame(lambda each: pd.Series(each.average_precision)))
    return bars.per_predicate(frame[:top], "average precision (%)")


def _parts(metric: str, seeds: Seeds, _top: int | None) -> Chart:
    if seeds.several:
        raise InputError(
            "The parts of a change cannot be drawn for seeds. Give one run, or put them in a report."
        )
    return bars.parts(Gain(seeds.comparisons[0]), metric)


def _recalls(evaluation: Evaluation) -> pd.Series:
    return pd.Series(evaluation.per_predicate)


def _names(evaluation: Evaluation, labels: np.ndarray) -> tuple[str, ...]:
    return tuple(evaluation.run.vocabulary.predicates[label] for label in labels)


_CHARTS: dict[str, Callable[[Seeds, int | None], Chart]] = {
    "recall": _recall,
    "change": _change,
    "groups": _groups,
    "confusion": _confusion,
    "factors": _factors,
    "long-tail": _long_tail,
    "misses": _misses,
    "precision": _precision,
    "average-precision": _average_precision,
    "mR-parts": partial(_parts, "mR"),
    "R-parts": partial(_parts, "R"),
}
PLOTS = ("trade-off", *_CHARTS)
