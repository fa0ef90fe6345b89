from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from sgg_core.reports import FORMATS, Entry, Report, Table
from sgg_core.reports.report import TITLES

from ..state.selection import Selection
from ..widgets import controls, kept_rows, ui
from ..widgets.downloads import file_stem

FOR_A_PAPER = "For a paper"
COLUMNS = "R@50/100, mR@50/100, F@50/100"
COLUMNS_HELP = (
    "List metrics with their k, separated by commas: R, mR, F, MR, zR, head-mR, middle-mR or tail-mR, or one of the "
    "protocol's own, such as wmAP_rel. Put ng- before one to drop the graph constraint. DLFE's Table 3 is "
    "`ng-head-mR@50/100, ng-middle-mR@50/100, ng-tail-mR@50/100`."
)
PAPERS = [f"{paper}{backbone}" for paper in ("TsCM", "DLFE") for backbone in ("", ":Motifs", ":VCTree")]


def show(selection: Selection) -> None:
    ui.header(
        "Report",
        "Build a table for a paper. Keep the sidebar's setting as a row, change the model, method or mode, and "
        "keep the next. Each row remembers its split and its baseline.",
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        obstacle = kept_rows.offer_keeping(selection)
        with_current = controls.toggle("Show the sidebar's setting", "current", True)
        with_baselines = controls.toggle("Show baselines", "baselines", True)
    if obstacle:
        ui.error(obstacle)
    entries = kept_rows.edit(selection)
    if with_current and not obstacle and not any(each.is_of(selection.after) for each in entries):
        entries.append(Entry(selection.after, baseline=selection.before))
    if not entries:
        st.info("There is no row to show. Keep one, or show the sidebar's setting.")
        return
    report = Report.of(
        _with_baselines(entries) if with_baselines else [replace(e, baseline=None) for e in entries]
    )

    titles = [name for name in TITLES if name != "Protocol" or entries[0].evaluation.own_metrics]
    name = controls.views("table", [FOR_A_PAPER, *titles], "Table")
    table = _paper_table(report) if name == FOR_A_PAPER else report.table(name)
    st.caption(ui.plain(table.title))
    _draw(table)
    st.caption(ui.plain(" ".join(table.notes)))
    _downloads(report, table, file_stem(entries[-1].evaluation))
    with st.expander("Where each row comes from"):
        for number, lines in enumerate(table.sources, 1):
            st.caption(f"**{number}.** {ui.plain(lines)}")


def _with_baselines(entries: list[Entry]) -> list[Entry]:
    """Each baseline stands before the first row that uses it, unless the user has kept it as a row."""
    rows: list[Entry] = []
    for entry in entries:
        baseline = entry.baseline
        if baseline and not any(each.is_of(baseline) for each in [*entries, *rows]):
            rows.append(
                Entry(baseline, entry.name if baseline.run.name == entry.evaluation.run.name else None)
            )
        rows.append(entry)
    return rows


def _paper_table(report: Report) -> Table:
    columns, published = st.columns([3, 2])
    with columns:
        metrics = controls.text("Columns", "columns", COLUMNS, help=COLUMNS_HELP)
    with published:
        meaning = "Published rows are marked as not comparable unless yours are on the standard split."
        papers = controls.multiselect(
            "Published rows", "papers", PAPERS, [], help=meaning, placeholder="none"
        )
    caption, label, switch = st.columns([4, 2, 2], vertical_alignment="bottom")
    with caption:
        title = controls.text(
            "Caption", "caption", placeholder="Leave it empty for one that is written for you."
        )
    with label:
        tex_label = controls.text("LaTeX label", "label", placeholder="tab:results")
    with switch:
        intervals = controls.toggle("Intervals", "intervals")
    design = {"caption": title or None, "label": tex_label, "intervals": intervals, "published": papers}
    return report.paper_table(metrics, **design)


def _draw(table: Table) -> None:
    frame = table.flat()
    bold = [
        [
            "",
            "",
            *("font-weight: bold" if at in row.cells and row.cells[at].best else "" for at in table.columns),
        ]
        for row in table.rows
    ]
    pinned = {name: st.column_config.TextColumn(pinned=True) for name in frame.columns[:2]}
    styled = frame.style.apply(lambda _: pd.DataFrame(bold, frame.index, frame.columns), axis=None)
    st.dataframe(styled, hide_index=True, height="content", column_config=pinned)


def _downloads(report: Report, table: Table, stem: str) -> None:
    for content, word, label in (table, "table", "This table as"), (report, "report", "Every table as"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(label, width=110)
            for suffix, kind in FORMATS.items():
                name = kind.label if content is report else kind.label.removesuffix(" report")
                file = f"{stem}-{word}{suffix}"
                ui.download(name, partial(kind.write, content), file, kind.mime, key=f"{word}{suffix}")
