"""The part of the Tune page that shows what was fitted."""

import streamlit as st

from sgg_core.adjustment import adjustment_of
from sgg_core.analysis.confusion import true_choice
from sgg_core.debias.adaptive import explain
from sgg_core.debias.setting import UNADJUSTED
from sgg_core.figures import bars, curves
from sgg_core.reports.plots import factor_chart
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.fitting import scored_fitting

from ..state import session
from . import ui


def factors(after: Evaluation) -> None:
    ui.section(
        "The fitted factors of one fold" if after.cross_fitted else "The fitted factors",
        "Each score is multiplied by its predicate's factor. TsCM has a factor for each of a pair's first β "
        "ranks. Blue raises a score, and orange lowers it.",
    )
    if (chart := factor_chart(after)) is None:
        st.caption("This setting fits no factors. Choose TsCM with β above 0 to see its table.")
    elif (fitted := adjustment_of(after.fitted, 0).factors).ndim == 1:
        ui.chart(chart, "weights")
    else:
        ui.chart(chart, "factors", _open_factor)
        _bounds(after, fitted.shape[1])
    if after.run.has_probabilities:
        ui.section(
            "Where the ground-truth predicate ranks",
            "This is on the annotated pairs, before any adjustment. TsCM can change only a pair's first β choices.",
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
    fitting = scored_fitting(after.run, after.split, after.setting.readout)
    evidence = fitting.evidence[0 if fitting.fold_of_image is None else fitting.fold_of_image[0]]
    if evidence.examples is None:
        st.caption("These factors came with the model, without their bounds.")
        return
    chosen = float(adjustment_of(after.fitted, 0).factors[predicate, place])
    values = after.setting.values
    cell = explain(evidence, predicate, place, values["tail_weight"], values["bounds"])
    ui.chart(curves.factor_bounds(*cell, chosen), "bounds")
