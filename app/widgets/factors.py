"""The part of the Tune page that shows what was fitted."""

import streamlit as st

from sgg_core.adjustment import CrossFitted, adjustment_of
from sgg_core.analysis.confusion import true_choice
from sgg_core.analysis.predicates import predicate_frame
from sgg_core.debias.adaptive import explain
from sgg_core.debias.setting import UNADJUSTED
from sgg_core.figures import bars, curves, heatmaps
from sgg_core.figures.style import SIDES
from sgg_core.runs.evaluation import Evaluation

from ..state import session
from . import ui


def factors(after: Evaluation) -> None:
    fitted, run = adjustment_of(after.fitted, 0).factors, after.run
    ui.section(
        "The fitted factors of one fold" if isinstance(after.fitted, CrossFitted) else "The fitted factors",
        "Each score is multiplied by its predicate's factor. TsCM has one for each of a pair's first β ranks: "
        "blue raises a score and orange lowers it.",
    )
    if after.setting.method.fit is None or not fitted.size:
        st.caption("This setting fits no factors. Choose TsCM with β above 0 to see its table.")
    elif fitted.ndim == 1:
        frame = predicate_frame(after, factor=fitted)
        ui.chart(
            bars.per_predicate(frame, "factor", {"factor": SIDES["after"]}, 280, logarithmic=True), "weights"
        )
    else:
        ui.chart(heatmaps.factors(fitted, run.vocabulary.predicates, run.counts), "factors", _open_factor)
        _bounds(after, fitted.shape[1])
    ui.section(
        "Where the true predicate stands",
        "Before any adjustment, on the annotated pairs. β reaches only this far down a pair's choices.",
    )
    ui.chart(bars.true_choice(true_choice(after.but(UNADJUSTED))), "choices")


def _open_factor(cell: list) -> None:
    session.choose(factor=cell[0], rank=cell[1])
    st.rerun()


def _bounds(after: Evaluation, beta: int) -> None:
    names = after.run.vocabulary.predicates
    name, rank = session.view().choice("factor"), session.view().choice("rank") or ""
    if name not in names or rank not in map(str, range(1, beta + 1)):
        st.caption("Click a factor to see its lower and upper bounds, and the value chosen.")
        return
    predicate, place = names.index(name), int(rank) - 1
    ui.section(
        f"The factor of *{ui.plain(name)}* at rank {rank}",
        "A pair for which this predicate is true sets a lower bound; one for which its best rival is true sets "
        "an upper bound. The factor is the middle of the best interval, or 1 if nothing is gained.",
    )
    fitting = after.run.scored_fitting(after.split, after.setting.readout)
    evidence = fitting.evidence[0 if fitting.fold_of_image is None else fitting.fold_of_image[0]]
    if evidence.bounds is None:
        st.caption("These factors came with the model, without their bounds.")
        return
    chosen = float(adjustment_of(after.fitted, 0).factors[predicate, place])
    values = after.setting.values
    cell = explain(evidence, predicate, place, values["tail_weight"], values["bounds"])
    ui.chart(curves.factor_bounds(*cell, chosen), "bounds")
