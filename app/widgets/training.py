"""Starting a background training, and following it."""

import streamlit as st

from sgg_core.catalog.datasets import is_simulated, open_dataset
from sgg_core.catalog.training_jobs import Job, Order, latest_job, start_job
from sgg_core.errors import InputError
from sgg_core.figures.curves import training_curves

from ..access import is_owner
from . import ui


def running_job() -> Job | None:
    """None to a visitor."""
    job = latest_job()
    return job if job and job.running and is_owner() else None


def offer(order: Order, label: str) -> None:
    """A button that starts the order."""
    if not is_owner():
        return
    if running_job():
        st.caption("A training is running, and its progress is at the top of the page.")
        return
    seconds = order.estimated_seconds(open_dataset(order.source).split("train"))
    photos = " The detector must first see each photo once." if order.recipes[0].needs_photos else ""
    if st.button(label, type="primary", icon=":material/model_training:"):
        start(order)
    st.caption(f"It runs in the background, for roughly {_duration(seconds)} on one CPU core.{photos}")


def start(order: Order) -> None:
    with ui.showing_refusals():
        start_job(order)
        st.rerun()


def follow() -> None:
    """The running job's progress, and the button that cancels it."""
    if job := running_job():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            with st.container():
                _progress(job)
            st.button(
                "Cancel the training", on_click=job.cancel, icon=":material/close:", key="cancel-training"
            )


def show_stop(order: Order | None = None) -> None:
    """Say that the last job failed or was cancelled, if it did. With an order, only if it is that one's."""
    if not (is_owner() and (job := latest_job()) and order in (None, job.order)):
        return
    status, label = job.status, job.order.label
    if status.state == "failed":
        ui.error(InputError(f"The training of {label} failed. {status.message}"))
    elif status.state == "cancelled":
        resume = (
            "The Train page can resume it from its last finished epoch."
            if status.can_resume
            else "No epoch of it is kept, so it would start anew."
        )
        st.warning(f"The training of {ui.plain(label)} was cancelled. {resume}")


def curves(job: Job) -> None:
    if histories := job.status.histories:
        ui.chart(training_curves(histories), "curves", simulated=is_simulated(job.order.source))


@st.fragment(run_every=1)
def _progress(job: Job) -> None:
    if not job.running:
        st.rerun()
    status = job.status
    left = "" if status.seconds_left is None else f", about {_duration(status.seconds_left)} left"
    st.progress(min(status.fraction, 1.0), ui.plain(f"{job.order.label}: {status.message}{left}"))


def _duration(seconds: float) -> str:
    return f"{max(5, 5 * round(seconds / 5))} seconds" if seconds < 90 else f"{seconds / 60:.0f} minutes"
