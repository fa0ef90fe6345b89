import streamlit as st

from sgg_core.analysis import estimators
from sgg_core.debias.label_frequency import MOMENTUM
from sgg_core.figures import bars, curves
from sgg_core.figures.curves import METHOD_COLOURS
from sgg_core.runs.evaluation import Evaluation

from ..state import navigation
from ..state.selection import Selection
from ..widgets import controls, ui
from ..widgets.glossary import HELP

VIEWS = {  # the column of `estimates`, its axis, and what it means
    "Label frequency": ("frequency", "estimated label frequency", HELP["label frequency"]),
    "Valid examples": (
        "valid",
        "% of training triplets",
        "The triplets that gave the estimator an example. With given boxes all do; in SGDet, only detected ones.",
    ),
    "Recall gained": ("gain", "points of recall", "Against the same model with no adjustment."),
}


def show(selection: Selection) -> None:
    ui.header(
        "Label frequency",
        "Annotators skip most true relations, and some predicates far more than others. DLFE and Train-Est "
        "estimate how often each predicate gets labelled, and divide its score by that.",
    )
    after, record = selection.after, selection.run.label_record
    momentum = _momentum(after)
    evaluations = estimators.estimator_evaluations(after, momentum)
    for column, (label, evaluation) in zip(st.columns(3), evaluations.items()):
        recall = evaluation.headline
        with column.container(border=True, gap=None):
            st.metric(f"{after.metric_name('mR')}, {label}", f"{recall['mR']:.1f}", help=HELP["mR"])
            st.caption(f"{after.metric_name('R')} {recall['R']:.1f}")

    frame = estimators.estimates(after, momentum)
    suffix, axis, meaning = VIEWS[controls.views("view", list(VIEWS))]
    st.caption(meaning)
    shown = frame.rename(columns=lambda name: name.removesuffix(f" {suffix}"))
    colours = {
        name: METHOD_COLOURS[each.setting.method.name] for name, each in evaluations.items() if name in shown
    }
    chart = bars.per_predicate(shown, axis, colours, logarithmic=suffix == "frequency")
    ui.chart(chart, "estimates", lambda name: navigation.go("predicate", focus=name))

    if record:
        ui.section(
            "DLFE's estimate over the course of training", "It starts at 0.03, and each batch moves it by m."
        )
        names = frame["predicate"].tolist()
        spread = list(dict.fromkeys(names[:: max(len(names) // 4, 1)][:4]))
        chosen = controls.multiselect("Predicates", "courses", names, spread)
        labels = selection.run.vocabulary.predicates
        courses = {name: estimators.course_of(record, labels.index(name), momentum) for name in chosen}
        ui.chart(curves.courses(courses), "course")
    ui.provenance(evaluations["Train-Est"])


def _momentum(after: Evaluation) -> float:
    if after.run.label_record is None:
        st.info("These scores have no record from training, so there is Train-Est here and no DLFE.")
        return MOMENTUM.default
    if (momentum := after.setting.values.get(MOMENTUM.name)) is not None:
        st.caption(f"DLFE's momentum is the sidebar's: {momentum:g}.")
        return momentum
    p = MOMENTUM
    label = "m, DLFE's momentum"
    return controls.slider(label, "m", p.low, p.high, p.default, p.step, help=p.help, width=420)
