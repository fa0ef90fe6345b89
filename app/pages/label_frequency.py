import streamlit as st

from sgg_core.analysis import estimators
from sgg_core.debias.label_frequency import DLFE, MOMENTUM
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.figures import bars, curves
from sgg_core.runs.evaluation import Evaluation

from ..state import navigation, session
from ..state.selection import Selection
from ..widgets import controls, ui
from ..widgets.glossary import HELP

VIEWS = {  # the column of `estimates`, its axis, and what it means
    "Label frequency": ("frequency", "estimated label frequency", HELP["label frequency"]),
    "Valid examples": (
        "valid",
        "% of training triplets",
        "These triplets gave the estimator an example. With given boxes all do, and in SGDet only detected ones.",
    ),
    "Recall gained": ("gain", "points of recall", "The gain is over the same model with no adjustment."),
}


def show(selection: Selection) -> None:
    ui.header(
        "Label frequency",
        "DLFE and Train-Est divide each predicate's score by its *label frequency*, which they estimate from the "
        "model's scores. Where a pair could have several predicates, as in VG150, it also measures ambiguity and "
        "rarity. So read these values as adjustment factors, and not as annotation rates.",
    )
    after, record = selection.after, selection.run.label_record
    if reason := selection.run.why_not(Setting.of("train-est")):
        raise InputError(reason)
    momentum = _momentum(after)
    evaluations = estimators.estimator_evaluations(after, momentum)
    st.caption(f"Each of these starts from the scores of **{ui.plain(after.run.label)}**.")
    for column, (label, evaluation) in zip(st.columns(len(evaluations)), evaluations.items()):
        recall = evaluation.headline
        with column.container(border=True, gap=None):
            st.metric(f"{after.metric_name('mR')}, {label}", f"{recall['mR']:.1f}", help=HELP["mR"])
            st.caption(f"{after.metric_name('R')} {recall['R']:.1f}")

    frame = estimators.estimates(after, momentum)
    suffix, axis, meaning = VIEWS[controls.views("view", list(VIEWS))]
    st.caption(meaning)
    shown = frame.rename(columns=lambda name: name.removesuffix(f" {suffix}"))
    colours = {
        name: curves.method_colour(each.setting.method.name)
        for name, each in evaluations.items()
        if name in shown
    }
    chart = bars.per_predicate(shown, axis, colours, logarithmic=suffix == "frequency")
    ui.chart(chart, "estimates", lambda name: navigation.go("predicate", focus=name))

    if record:
        ui.section(
            "DLFE's estimate over the course of training",
            "It starts at 0.03, and each batch moves it towards that batch's mean by the momentum.",
        )
        names = frame["predicate"].tolist()
        spread = list(dict.fromkeys(names[:: max(len(names) // 4, 1)][:4]))
        chosen = controls.multiselect("Predicates", "courses", names, spread)
        labels = selection.run.vocabulary.predicates
        courses = {name: estimators.course_of(record, labels.index(name), momentum) for name in chosen}
        ui.chart(curves.courses(courses), "course")
    ui.provenance(*(each for each in evaluations.values() if each.setting.method.fit))


def _momentum(after: Evaluation) -> float:
    if after.run.label_record is None:
        st.info(
            "DLFE needs a record made during training, and these scores have none. Train-Est needs no record."
        )
    elif after.setting.method is DLFE:
        st.caption("The sidebar's slider sets DLFE's momentum.")
        return after.setting.values[MOMENTUM.name]
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"DLFE has its default momentum of {MOMENTUM.default:g} here.", width="content")
            st.button(
                "Choose DLFE in the sidebar to move it",
                on_click=lambda: session.change(setting=Setting.of(DLFE.name)),
            )
    return MOMENTUM.default
