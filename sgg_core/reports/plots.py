"""The charts that `sgg-lens plot` and Tune save, each of an evaluation against its baseline."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from sgg_core.adjustment import adjustment_of
from sgg_core.analysis import confusion
from sgg_core.analysis.comparison import Comparison
from sgg_core.analysis.cost import predicate_costs
from sgg_core.analysis.counts import predicate_frame
from sgg_core.analysis.misses import miss_prices
from sgg_core.analysis.published import published_points
from sgg_core.errors import InputError
from sgg_core.evaluation.groups import commonest_first
from sgg_core.figures import bars, curves, heatmaps, style
from sgg_core.figures.chart import Chart, stamp
from sgg_core.runs import remarks, tuning
from sgg_core.runs.evaluation import Evaluation

CONFUSED = 25  # predicates in the matrix by default: as many as can be read at column width


def plot(name: str, comparison: Comparison, top: int | None = None, legend: Sequence[str] = ()) -> Chart:
    """One of `PLOTS`, of only the `top` commonest predicates. `legend` renames "before" and "after".

    Raises `InputError` for another name, and for "factors" if the method fits none.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> chart = plot("groups", Comparison(run.evaluate(), run.evaluate("prior")), legend=["Motifs", "Ours"])
    >>> [trace.name for trace in chart.data]
    ['Motifs', 'Ours']
    """
    if name not in PLOTS:
        raise InputError(f"There is no chart {name!r}. Choose from {', '.join(PLOTS)}.")
    chart = PLOTS[name](comparison, top)
    names = dict(zip(style.SIDES, style.texts(legend)))
    for trace in chart.data:
        trace.name = names.get(trace.name, trace.name)
    if brief := remarks.briefly(comparison.before.provenance, comparison.after.provenance):
        stamp(chart, brief)
    return chart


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


def _recall(comparison: Comparison, top: int | None) -> Chart:
    return bars.per_predicate(comparison.per_predicate()[:top], comparison.after.metric_name("recall"))


def _change(comparison: Comparison, top: int | None) -> Chart:
    title = f"change in {comparison.after.metric_name('recall')}"
    return bars.change_per_predicate(comparison.per_predicate()[:top], title)


def _groups(comparison: Comparison, _top: int | None) -> Chart:
    return bars.sideways(comparison.per_group(), comparison.after.metric_name("mR"))


def _trade_off(comparison: Comparison, _top: int | None) -> Chart:
    before, after = comparison.before, comparison.after
    published = published_points(after)
    return curves.plane(tuning.curves(after), before, after, None if published.empty else published)


def _confusion(comparison: Comparison, top: int | None) -> Chart:
    after = comparison.after
    shown = commonest_first(after.run.counts)[: top or CONFUSED]
    shares = confusion.normalised(confusion.confusion_matrix(after), 1)[np.ix_(shown, shown)]
    return heatmaps.confusion(shares, {}, _names(after, shown), after.run.counts[shown], "share of true (%)")


def _factors(comparison: Comparison, top: int | None) -> Chart:
    if (chart := factor_chart(comparison.after, top)) is None:
        raise InputError(f"{comparison.after.setting.label} fits no factors. Choose a method such as tscm.")
    return chart


def _long_tail(comparison: Comparison, top: int | None) -> Chart:
    frame = predicate_frame(comparison.after).drop(columns="images")
    return bars.predicate_counts(frame[:top], logarithmic=True)


def _misses(comparison: Comparison, _top: int | None) -> Chart:
    prices = {"before": miss_prices(comparison.before)["mR"], "after": miss_prices(comparison.after)["mR"]}
    return bars.sideways(pd.DataFrame(prices), f"points of {comparison.after.metric_name('mR')} to gain")


def _precision(comparison: Comparison, top: int | None) -> Chart:
    before, after = predicate_costs(comparison.before), predicate_costs(comparison.after)
    frame = after.assign(before=before["precision"], after=after["precision"])
    return bars.per_predicate(frame[:top], "precision on annotated pairs (%)")


def _names(evaluation: Evaluation, labels: np.ndarray) -> tuple[str, ...]:
    return tuple(evaluation.run.vocabulary.predicates[label] for label in labels)


PLOTS: dict[str, Callable[[Comparison, int | None], Chart]] = {
    "recall": _recall,
    "change": _change,
    "groups": _groups,
    "trade-off": _trade_off,
    "confusion": _confusion,
    "factors": _factors,
    "long-tail": _long_tail,
    "misses": _misses,
    "precision": _precision,
}
