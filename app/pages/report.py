from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from sgg_core.analysis.comparison import SOURCES
from sgg_core.analysis.gain import gain_name
from sgg_core.reports import FORMATS, Entry, Report, Table
from sgg_core.reports.report import TITLES
from sgg_core.reports.table import Design

from ..state.selection import Selection
from ..widgets import controls, kept_rows, ui
from ..widgets.downloads import file_stem
from ..widgets.report_table import draw

FOR_A_PAPER = "For a paper"
COLUMNS = "R@50/100, mR@50/100, F@50/100"
COLUMNS_HELP = (
    "List metrics with their k, separated by commas: R, mR, F, MR, zR, head-mR, middle-mR or tail-mR. Put ng- before "
    "one to drop the graph constraint. mAP, and some of a protocol's own such as wmAP_rel, take no k.\n\n"
    "Gains are measured against each row's baseline: `mR-over-frontier@100`, and parts of the change such as "
    "`mR-from-vaguer@100` for what was fixed and `R-to-synonym@100` for what was broken. A part ends in "
    f"one of {', '.join(SOURCES)}.\n\n"
    "DLFE's Table 3 is `ng-head-mR@50/100, ng-middle-mR@50/100, ng-tail-mR@50/100`."
)
BASELINES_HELP = (
    "Without their rows, arrows mark differences from the first row. A table with columns of gains still measures "
    "each row against its own baseline."
)
BARE_HELP = "Only the `tabular`, for your own table environment and caption. The notes are in its comments."
PAPERS = [f"{paper}{backbone}" for paper in ("TsCM", "DLFE") for backbone in ("", ":Motifs", ":VCTree")]


def show(selection: Selection) -> None:
    ui.header(
        "Report",
        "Build a table for a paper. Keep the sidebar's setting as a row, change the model, method or mode, and "
        "keep the next. A row remembers the whole sidebar, its aliases and its baseline, so later changes there "
        "leave its numbers alone.",
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        obstacle = kept_rows.offer_keeping(selection)
        with_current = controls.toggle("Show the sidebar's setting", "report.current", True)
        with_baselines = controls.toggle("Show baselines", "report.baselines", True, help=BASELINES_HELP)
    if obstacle:
        ui.error(obstacle)
    entries = kept_rows.edit(selection, with_current and not obstacle)
    if not entries:
        st.info("There is no row to show. Keep one, or show the sidebar's setting.")
        return
    report = Report.of(_with_baselines(entries) if with_baselines else entries)

    titles = [name for name in TITLES if name != "Protocol" or any(e.evaluation.own_metrics for e in entries)]
    name = controls.views("report.table", [FOR_A_PAPER, *titles], "Table")
    table = _paper_table(report, with_baselines) if name == FOR_A_PAPER else report.table(name)
    st.caption(ui.plain(table.title))
    draw(table)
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


def _paper_table(report: Report, with_baselines: bool) -> Table:
    columns, published = st.columns([3, 2])
    with columns:
        metrics = controls.text("Columns", "report.columns", COLUMNS, help=COLUMNS_HELP)
    with published:
        meaning = "Published rows are marked as not comparable unless yours are on the standard split."
        papers = controls.multiselect(
            "Published rows", "report.papers", PAPERS, [], help=meaning, placeholder="none"
        )
    caption, label, switch = st.columns([4, 2, 2], vertical_alignment="bottom")
    with caption:
        title = controls.text(
            "Caption", "report.caption", placeholder="Leave it empty for one that is written for you."
        )
    with label:
        tex_label = controls.text("LaTeX label", "report.label", placeholder="tab:results")
    with switch:
        intervals = controls.toggle("Intervals", "report.intervals")
    if not with_baselines and not any(map(gain_name, Design(metrics).metrics)):
        report = Report.of(replace(each, baseline=None) for each in report.entries)
    design = {"caption": title or None, "label": tex_label, "intervals": intervals, "published": papers}
    return report.paper_table(metrics, **design)


def _downloads(report: Report, table: Table, stem: str) -> None:
    def offer(label: str, content: Report | Table, name: str, suffix: str, help: str | None = None) -> None:
        make, file = partial(FORMATS[suffix].write, content), f"{stem}-{name}{suffix}"
        ui.download(label, make, file, FORMATS[suffix].mime, key=name + suffix, help=help)

    with _line("This table as"):
        offer("LaTeX", table, "table", ".tex")
        offer("Bare tabular", replace(table, bare=True), "tabular", ".tex", BARE_HELP)
        offer("CSV", table, "table", ".csv")
        offer("HTML", table, "table", ".html")
    with _line("Every table as"):
        offer("LaTeX", report, "report", ".tex")
        offer("CSV", report, "report", ".csv")
        moved = [row for row, each in zip(report.rows, report.evaluations) if each.setting.method.parameters]
        offer("HTML with live sliders" if moved else "HTML", report, "report", ".html")
        if moved:
            st.caption(ui.plain("The sliders are those of “{}: {}”.".format(*moved[-1])), width="content")


def _line(label: str) -> DeltaGenerator:
    line = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    line.markdown(label, width=110)
    return line
