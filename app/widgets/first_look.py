"""A chart of a few hundred images, to look at while all the others are scored."""

from concurrent.futures import wait
from dataclasses import replace

import numpy as np
import streamlit as st

from sgg_core.analysis.comparison import Comparison
from sgg_core.data.dataset import Dataset
from sgg_core.debias.setting import UNADJUSTED
from sgg_core.errors import InputError
from sgg_core.figures import bars
from sgg_core.models.store import find_model
from sgg_core.runs.from_model import model_run
from sgg_core.runs.run import Run
from sgg_core.support import progress

from ..state.selection import Selection
from ..state.waiting import wait_for
from . import ui

SAMPLE = 300  # images
_SEEN = "first-look"  # in the session's state: the last source whose whole result was shown


def first_look(selection: Selection) -> None:
    """Returns once the whole split is scored, with its chart taken off the page again."""
    place, source = st.empty(), replace(selection.source, alpha=None, populations=None)
    if st.session_state.get(_SEEN) != source and _is_long(selection):
        try:
            sample = wait_for(
                ("first look", selection.view), "Scoring a sample", lambda: _on_a_sample(selection)
            )
        except InputError:
            return  # the whole split may do better, and the page says if it does not
        with place.container():
            st.info(
                f"This is a first look at {len(sample.after.scenes)} random images, so it is noisy. "
                f"The result for all {len(selection.run.scenes(selection.split)):,} replaces it when they are scored."
            )
            title = f"{sample.after.metric_name('recall')} on a sample"
            ui.chart(bars.per_predicate(sample.per_predicate(), title), "first-look")
        _ = selection.comparison
        place.empty()
    st.session_state[_SEEN] = source


def _is_long(selection: Selection) -> bool:
    """Whether many images are being scored now, by a model that needs no detector."""
    run, card = selection.run, selection.run.card
    if not card or card.pixels or run.mode != "predcls" or selection.view.baseline:
        return False
    if len(run.scenes(selection.split)) < 8 * SAMPLE:
        return False
    task = selection.scoring(run.without_p_loss if run.step else run, "softmax")
    with progress.meter() as report:
        while not (task.fraction or wait([task], 0.05).done):
            report("Loading the model", 0)
        report("Loading the model", 1)
    return not task.done() and task.fraction < 0.5


def _on_a_sample(selection: Selection) -> Comparison:
    """The method is fitted on what the model carries from its own training, which takes no scoring."""
    run, dataset, split = selection.run, selection.dataset, selection.split
    assert run.card and dataset
    scenes = dataset.splits[split]
    unseen = np.flatnonzero(scenes.among(run.scenes(split).keys))
    chosen = np.sort(np.random.default_rng(0).choice(unseen, SAMPLE, replace=False))
    few = Dataset(dataset.name, {split: scenes.take(chosen)})

    def opened(alpha: int | None) -> Run:
        return model_run(find_model(run.name, alpha), few, run.mode)

    after = opened(run.origin.alpha).at_alpha(run.alpha, run.population_kind)
    before = opened(selection.source.baseline.alpha)
    return Comparison(selection.evaluate(before, UNADJUSTED), selection.evaluate(after, selection.setting))
