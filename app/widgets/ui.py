"""Small parts that pages share."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import streamlit as st

from sgg_core.errors import InputError
from sgg_core.figures.chart import is_wide, stamp
from sgg_core.runs import remarks
from sgg_core.runs.evaluation import Evaluation, labels_apart
from sgg_core.support.background import Task
from sgg_core.support.progress import reporting_to

from ..access import is_owner

STAMP = "page-stamp"  # in the session's state: what the shell has each of the page's charts say in its corner
_TOOLBAR = {
    "displaylogo": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "zoomIn2d", "zoomOut2d", "autoScale2d"],
}
PATIENCE = 0.4  # seconds of work before a progress bar appears


def plain(text: object) -> str:
    """A user's text, for where Streamlit reads Markdown: labels, captions, alerts and metrics."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))
    # Links, emoji and icons are looked for after the escapes are read; a word joiner breaks them up.
    return re.sub(r"(\\:|\\@|www)(?=\S)", "\\1\u2060", escaped).replace("\n", " ")


def header(title: str, purpose: str = "") -> None:
    """A page's title, and a sentence or two on what it shows and how to read it."""
    st.container(key="title").header(title, anchor=False)
    if purpose:
        st.markdown(purpose)


def section(title: str, help: str | None = None) -> None:
    st.markdown(f"##### {title}", help=help, anchors=False)


def error(problem: BaseException | None) -> None:
    st.error(plain(for_this_user(problem)), icon=":material/error:")


@contextmanager
def showing_refusals() -> Iterator[None]:
    """A refusal ends the block, and is shown in its place."""
    try:
        yield
    except (InputError, OSError) as refusal:
        error(refusal)


def for_this_user(problem: BaseException | None) -> str:
    """A visitor is told the names of files, and not their folders."""
    folders = r"(?<![\w.])(?:[A-Za-z]:)?(?:[/\\][^/\\\n:]+)+[/\\]"
    return str(problem) if is_owner() else re.sub(folders, "", str(problem))


@contextmanager
def progress(within: Any = st) -> Iterator[None]:
    """Show here the progress of any library loop in the block that takes a noticeable time."""
    place, due, shown = within.empty(), time.monotonic() + PATIENCE, False

    def listen(description: str, done: float) -> None:
        nonlocal due, shown
        if done >= 1 and shown:
            place.empty()
            shown = False
        elif done < 1 and time.monotonic() > due:
            place.progress(done, plain(description))
            due, shown = time.monotonic() + 0.1, True

    with reporting_to(listen):
        yield
    if shown:
        place.empty()


@st.fragment(run_every=0.5)
def follow(task: Task[Any], waiting: str) -> None:
    """Show a task's progress without holding up the page, and draw the page again when it ends."""
    if task.done():
        st.rerun()
    st.progress(min(task.fraction, 1.0), plain(task.description or waiting))


def chart(
    figure: Any,
    key: str,
    on_click: Callable[..., None] | None = None,
    *,
    by_series: bool = False,
    simulated: bool | None = None,
) -> None:
    """`on_click` gets the clicked point's customdata and, with `by_series`, the name of its series.

    It is called as the page is drawn, so it may go to another page. `simulated` defaults to the sidebar's data.
    """
    config = _TOOLBAR | {"toImageButtonOptions": {"format": "svg", "filename": f"sgg-lens-{key}"}}
    if note := st.session_state.get(STAMP) if simulated is None else "simulated data" * simulated:
        stamp(figure, note)
    place: Any = st.container(key=f"wide-{key}") if is_wide(figure) else st
    key = f"chart-{key}"  # apart from the keys of widgets, which are names in the address
    clicked = f"{key}-clicked"  # set by the callback, so that a selection that lingers acts only once
    on_select = partial(st.session_state.update, {clicked: True}) if on_click else "ignore"
    event = place.plotly_chart(figure, key=key, config=config, selection_mode="points", on_select=on_select)
    if on_click and st.session_state.pop(clicked, False):
        for point in [point for point in event["selection"]["points"] if "customdata" in point][:1]:
            on_click(point["customdata"], *([figure.data[point["curve_number"]].name] if by_series else []))


def download(label: str, make: Callable[[], Any], file: str, mime: str | None = None, **button: Any) -> None:
    """The file is made only when the button is clicked."""
    st.download_button(label, make, file, mime, icon=":material/download:", on_click="ignore", **button)


def sides(before: Evaluation, after: Evaluation) -> None:
    old, new = labels_apart(before, after)
    st.caption(f"**Before**: {plain(old)}. **After**: {plain(new)}.")


def provenance(*evaluations: Evaluation) -> None:
    """Where the numbers come from. Of several evaluations, each line that they share is given once."""
    lines = dict.fromkeys(line for each in evaluations for line in remarks.lines(each.provenance))
    st.caption(" · ".join(plain(line.rstrip(".")) for line in lines))


def table(frame: Any, height: Any = "auto", **columns: Any) -> None:
    """Decimals to one place, unless `columns` configures them otherwise."""
    decimals = {name: st.column_config.NumberColumn(format="%.1f") for name in frame.select_dtypes("float")}
    st.dataframe(frame, hide_index=True, height=height, column_config=decimals | columns, placeholder="–")
