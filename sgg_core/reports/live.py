"""The numbers that the live view draws, as JSON. The browser computes no metric, and rounds none."""

from typing import Any

from sgg_core.analysis.comparison import Comparison, group_recalls
from sgg_core.analysis.counts import predicate_frame
from sgg_core.analysis.published import published_points, real_metrics
from sgg_core.debias.setting import FRONTIER, UNADJUSTED
from sgg_core.evaluation.groups import commonest_first
from sgg_core.figures.style import DASHES, SIDES, predicate_labels
from sgg_core.figures.trade_off import BASELINES_FRONTIER, Look, label_of, looks, named
from sgg_core.reports.sliders import ALPHA, Slider, Values
from sgg_core.runs import remarks, tuning
from sgg_core.runs.evaluation import Evaluation, labels_apart

Json = dict[str, Any]


def layout(comparison: Comparison, sliders: list[Slider]) -> Json:
    """What stays the same while the sliders move."""
    after = comparison.after
    frame, facts = predicate_frame(after), after.provenance
    predicates = frame[["group", "images"]].assign(name=frame["predicate"], label=predicate_labels(frame))
    return {
        "sliders": [slider.name for slider in sliders],
        "adjustable": after.run.has_probabilities or comparison.before.run is not after.run,
        "metrics": {name: after.metric_name(name) for name in (*after.headline, "recall")},
        "groups": list(group_recalls(after)),
        "scored_on": " ".join(
            [f"{remarks.data_line(facts)}.", *remarks.caption(facts), remarks.on_groups(facts)]
        ).strip(),
        "predicates": predicates.to_dict("records"),
        "baseline": _side(comparison.before, after),
        "published": [
            {"point": [row.R, row.mR], "text": f"{row.label}, published\nR {row.R}, mR {row.mR}"}
            for row in published_points(after).itertuples()
        ],
        "simulated": after.run.simulated,
        "colours": SIDES,
    }


def position(comparison: Comparison, values: Values, baseline: Json) -> Json:
    """One position of the sliders. It has a `before` only where that is not the layout's baseline."""
    before, after = comparison.before, comparison.after
    found = {
        "at": values,
        "after": _side(after, after),
        "change": {name: round(value - before.headline[name], 1) for name, value in after.headline.items()},
        "caption": "Before: {}. After: {}.".format(*labels_apart(before, after)),
        "story": _story(before, after),
    }
    if after.run.simulated and (real := real_metrics(after)):
        metrics = ", ".join(f"{name} {value:.1f}" for name, value in real[1].items())
        found["real"] = f"On real data ({real[0]}, test): {metrics}"
    side = _side(before, after)
    return found if side == baseline else found | {"before": side}


def curve(after: Evaluation, method: str, values: Values) -> Json:
    """A method's trade-off for the evaluation's run. It is empty where the method does not apply."""
    setting = next((each for each in tuning.applicable(after) if each.method.name == method), UNADJUSTED)
    if setting == UNADJUSTED:
        return {}
    points = tuning.curve(after, setting, tuning.CURVE_STEPS)
    if not points:
        return {}
    drawn = _curve(named(setting.title, setting.method, after.run.alpha), looks([setting.method])[0], points)
    for each, point in zip(drawn["points"], points):
        each["setting"] = point.setting.key
    return drawn | {"method": method, "at": dict(curve_key(after, method, values)[1])}


def baselines_frontier(before: Evaluation) -> Json:
    """No slider moves it, and no click leads to it. It is empty for a baseline that only lists triplets."""
    points = tuning.curve(before, FRONTIER)
    return _curve(*BASELINES_FRONTIER, points) | {"method": "", "at": {}} if points else {}


def _curve(name: str, look: Look, points: list[tuning.Point]) -> Json:
    return look._asdict() | {
        "curve": name,
        "dash": [look.width * length for length in DASHES[look.dash]],
        "points": [
            {
                "point": _point(point.recalls),
                "text": f"{label_of(point)}\nR {point.recalls['R']:.1f}, mR {point.recalls['mR']:.1f}",
            }
            for point in points
        ],
    }


def curve_key(after: Evaluation, method: str, values: Values) -> tuple[str, tuple[tuple[str, float], ...]]:
    """The method, and the sliders that its curve depends on: α, and its own that do not move along it."""
    own = after.setting.method.parameters[1:] if method == after.setting.method.name else ()
    names = ALPHA, *(parameter.name for parameter in own)
    return method, tuple((name, values[name]) for name in names if name in values)


def _side(side: Evaluation, after: Evaluation) -> Json:
    recall, counts = side.per_predicate, after.run.counts
    return {name: round(value, 1) for name, value in side.headline.items()} | {
        "point": _point(side.headline),
        "groups": {group: round(value, 1) for group, value in group_recalls(side).items()},
        "recall": [round(value, 1) for value in recall[commonest_first(counts)].tolist()],
    }


def _point(recalls: dict[str, float]) -> list[float]:
    return [round(recalls["R"], 2), round(recalls["mR"], 2)]


def _story(before: Evaluation, after: Evaluation) -> Json:
    """The bias and its repair, among the predicates that have a ground-truth triplet."""
    order = commonest_first(after.run.counts)
    present = order[after.outcome.hit_weights.support[order] > 0]
    return {
        "commonest": after.run.vocabulary.predicates[present[0]],
        "recall": round(float(before.per_predicate[present[0]])),
        "present": len(present),
        "never_before": int((before.per_predicate[present] == 0).sum()),
        "never_after": int((after.per_predicate[present] == 0).sum()),
    }
