import streamlit as st

from sgg_core.errors import InputError
from sgg_core.reports import FORMATS, Report
from sgg_core.reports.report import TITLES

from ..state import session
from ..state.selection import Selection
from ..state.view import MOST_ROWS, Row
from ..widgets import controls, ui


def show(selection: Selection) -> None:
    ui.header(
        "Report",
        "Tables for a paper, of the baseline, the rows that you keep, and the sidebar's setting. "
        "Keep a row, change the model, method or mode, and keep the next.",
    )
    kept = selection.view.kept
    with st.container(horizontal=True):
        st.button(
            "Keep this row",
            icon=":material/add:",
            on_click=lambda: session.change(kept=(*kept, Row.parse(selection.pick.token))[-MOST_ROWS:]),
        )
        st.button("Clear kept rows", on_click=lambda: session.change(kept=()), disabled=not kept)
    evaluations = [selection.before]
    for pick in kept:
        try:
            evaluations.append(selection.evaluate_pick(pick))
        except InputError as error:
            ui.error(error)
    report = Report.of([*evaluations, selection.after])

    with st.container(horizontal=True):
        for suffix, kind in FORMATS.items():
            st.download_button(
                kind.label,
                lambda kind=kind: kind.write(report),  # type: ignore[misc]
                f"sgg-lens-report{suffix}",
                kind.mime,
                on_click="ignore",
                icon=":material/download:",
                type="primary" if suffix == ".html" else "secondary",
            )
    table = report.table(controls.views("table", list(TITLES), "Table"))
    ui.table(table.flat())
    st.caption(f"{table.title}, in percent. The downloads hold every table, and these notes.")
    for number, lines in enumerate(report.sources(), 1):
        st.caption(f"**{number}.** {ui.plain(lines)}")
