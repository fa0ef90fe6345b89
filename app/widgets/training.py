"""Starting a background training, and following it."""

from pathlib import Path

import streamlit as st

from sgg_core.catalog.datasets import is_simulated, open_dataset
from sgg_core.catalog.training_jobs import Job, Order, latest_job, standard_order, start_job, unfinished
from sgg_core.errors import InputError
from sgg_core.figures.curves import training_curves
from sgg_core.models.store import model_alphas

from ..access import is_owner
from . import ui


def offer_standard_training(dataset_source: str) -> None:
    """Shows only on standard VG150, until its two models are trained."""
    if is_owner() and (order := standard_order(dataset_source, open_dataset(dataset_source))):
        with st.container(border=True):
            st.markdown(
                "The bundled models have seen some of this test split, so they are scored on the rest only. "
                "For results that compare with papers, train α 0 and 5 on the standard training split."
            )
            offer(order, "Train on the standard split")


def offer(order: Order, label: str, any_ending: bool = False) -> None:
    """A button that starts the order or, while any job runs, one that cancels that job.

    Below it goes this order's failure or cancellation or, with `any_ending`, that of any order.
    """
    if not is_owner():
        return
    job = latest_job()
    if job and job.running:
        st.button("Cancel the training", on_click=job.cancel, icon=":material/close:", key=f"cancel-{label}")
        if any_ending:
            _follow(job, with_curves=True)
        return
    seconds = order.estimated_seconds(open_dataset(order.source).split("train"))
    photos = " The detector must first see each photo once." if order.recipes[0].needs_photos else ""
    clicked = st.button(label, type="primary", icon=":material/model_training:", key=f"start-{label}")
    st.caption(f"It runs in the background, for roughly {_duration(seconds)} on one CPU core.{photos}")
    if clicked:
        _start(order)
    elif job and job.status.state != "done" and (any_ending or job.order == order):
        show_ending(job, label)


def follow() -> None:
    if is_owner() and (job := latest_job()) and job.running:
        _follow(job, with_curves=False)


def list_unfinished() -> None:
    """Trainings that were cancelled or killed, in this launch or an earlier one."""
    job = latest_job()
    if (job and job.running) or not (stopped := unfinished()):
        return
    with st.container(border=True):
        ui.section("Unfinished trainings")
        for number, each in enumerate(stopped):
            order, row = each.order, st.container(horizontal=True, vertical_alignment="center")
            done = f"{each.epochs_done} of {order.epochs} epochs"
            row.markdown(f"**{ui.plain(order.label)}** on {ui.plain(Path(order.source).name)}: {done}")
            resumed = row.button(
                "Resume", key=f"resume-{number}", type="primary", icon=":material/play_arrow:"
            )
            row.button("Discard", key=f"discard-{number}", on_click=each.discard, icon=":material/delete:")
            if resumed:
                _start(order)


def is_trained(job: Job) -> bool:
    """It has finished, and its model has not been removed since."""
    return job.status.state == "done" and job.order.recipes[-1].alpha in model_alphas(job.order.name)


def _start(order: Order) -> None:
    try:
        start_job(order)
    except InputError as refusal:
        ui.error(refusal)
    else:
        st.rerun()


def show_ending(job: Job, key: str) -> None:
    label = ui.plain(job.order.label)
    if job.status.state == "failed":
        ui.error(InputError(f"The training of {job.order.label} failed. {job.status.message}"))
    elif job.status.state == "cancelled":
        st.warning(
            f"The training of {label} was cancelled. The Train page can resume it from its last finished epoch."
        )
    else:
        st.success(f"{label} is trained.")
    _curves(job, key)


@st.fragment(run_every=1)
def _follow(job: Job, with_curves: bool) -> None:
    if not job.running:
        st.rerun()
    status = job.status
    left = "" if status.seconds_left is None else f", about {_duration(status.seconds_left)} left"
    st.progress(min(status.fraction, 1.0), ui.plain(f"{job.order.label}: {status.message}{left}"))
    if with_curves:
        _curves(job, "running")


def _curves(job: Job, key: str) -> None:
    if any(job.status.histories.values()):
        ui.chart(
            training_curves(job.status.histories), f"curves-{key}", simulated=is_simulated(job.order.source)
        )


def _duration(seconds: float) -> str:
    return f"{max(5, 5 * round(seconds / 5))} seconds" if seconds < 90 else f"{seconds / 60:.0f} minutes"
