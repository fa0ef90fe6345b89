from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from sgg_core.analysis.alias_draft import draft
from sgg_core.analysis.alias_worth import alias_worth
from sgg_core.catalog import uploads
from sgg_core.data.aliases import KINDS, Alias, Aliases
from sgg_core.debias.setting import UNADJUSTED
from sgg_core.errors import InputError
from sgg_core.formats.aliases import COLUMNS, aliases_of, as_csv, read_aliases
from sgg_core.runs.evaluation import Evaluation

from ..state import held, navigation, session
from ..state.selection import Selection
from ..state.waiting import wait_for
from ..widgets import ui

_EDITED = "the app's table"  # what results call aliases that no file holds
_TYPES = dict.fromkeys(COLUMNS, "object") | {"use": "bool", "inverse": "bool", "count": "Int64"}


def show(selection: Selection) -> None:
    ui.header(
        "Aliases",
        "A name that the dataset lacks counts as a miss. Say here what this run's own names mean, and every page "
        "scores it so. Only the lines that you tick and apply are used.",
    )
    run, model = selection.run, selection.view.model
    if run.has_probabilities or run.trial(selection.split).protocol.match == "masks":
        st.info("This page is for a list of named triplets, such as a language model's responses.")
        navigation.link("data", "Import one on the Data page")
        return
    evaluation, applied = selection.evaluate(run, UNADJUSTED), run.protocol.aliases or Aliases(_EDITED, ())
    applied = dict(selection.view.aliases).get(model, applied)  # with the lines that are not in use
    key = f"aliases-{held.token((model, applied))}"  # of the lines that were drafted or uploaded since
    start: Aliases = st.session_state.get(key, applied)

    _recalls(selection, evaluation)
    buttons, notices = st.container(horizontal=True, vertical_alignment="center"), st.container()
    lines = _table(start, evaluation, f"{key}-{held.token(start)}")
    table = Aliases(start.source if lines == start.lines else _EDITED, lines)
    with buttons:
        applies = st.button("Apply", type="primary")
        drafts = st.button("Draft lines for the unknown names", disabled=run.dataset is None)
        ui.download("aliases.csv", partial(as_csv, lines), "aliases.csv", "text/csv", disabled=not lines)
        file = st.popover("Upload a file").file_uploader(
            "A CSV file, or R1-SGG's name map", ["csv", "tsv", "json"], max_upload_size=20, key=f"{key}-file"
        )
        if lines != applied.lines:
            st.caption("This table is not applied yet.")
    with notices, ui.showing_refusals():
        if applies:
            _apply(selection, table, key)
        if drafts:
            spec = replace(
                selection.source, protocol=replace(run.protocol, aliases=aliases_of(table.source, lines))
            )
            drafted, st.session_state[f"{key}-warning"] = wait_for(
                ("draft", spec), "Drafting", partial(draft, spec)
            )
            st.session_state[key] = Aliases(_EDITED, tuple(drafted))
            st.rerun()
        if file and st.session_state.get(f"{key}-read") != file.file_id:
            with uploads.unpacked([file]) as path:
                st.session_state[key], st.session_state[f"{key}-read"] = read_aliases(path), file.file_id
            st.rerun()
        if warning := st.session_state.get(f"{key}-warning"):
            st.warning(ui.plain(ui.for_this_user(warning)))
    st.caption(
        "**Worth** is the R that is lost without that one line, so the lines' worths need not add up. Choose lines by "
        "what the names mean: choosing them by their worth on test images is fitting on those images. Download the "
        "table to keep it, since the app holds it only until it stops."
    )
    ui.provenance(evaluation)


def _recalls(selection: Selection, evaluation: Evaluation) -> None:
    plain, before = _with(selection, Aliases(_EDITED, ())), None
    with suppress(InputError):  # a stated mode may need them
        before = plain.evaluate(plain.run, UNADJUSTED).headline if evaluation.run.protocol.aliases else None
    for column, name in zip(st.columns(4), ("R", "mR")):
        value = evaluation.headline[name]
        gain = f"{value - before[name]:+.1f} from {before[name]:.1f} without aliases" if before else None
        column.metric(evaluation.metric_name(name), f"{value:.1f}", gain)


def _table(start: Aliases, evaluation: Evaluation, key: str) -> tuple[Alias, ...]:
    worth = {}
    if aliases := evaluation.run.protocol.aliases:
        values = wait_for(("worth", evaluation), "Weighing the aliases", partial(alias_worth, evaluation))
        worth = dict(zip(aliases.lines, values))
    frame = pd.DataFrame([[getattr(line, name) for name in COLUMNS] for line in start.lines], columns=COLUMNS)
    frame = frame.astype(_TYPES).assign(worth=pd.Series(map(worth.get, start.lines), dtype=float))
    config = st.column_config
    edited = st.data_editor(
        frame,
        key=key,
        num_rows="dynamic",
        hide_index=True,
        placeholder="–",
        column_order=(*COLUMNS[:-1], "worth", "basis"),
        disabled=("count", "worth", "basis"),
        column_config={
            "use": config.CheckboxColumn("Use", default=True),
            "kind": config.SelectboxColumn("Kind", options=KINDS, default=KINDS[0], required=True),
            "name": config.TextColumn("The run's name"),
            "means": config.TextColumn("The dataset's name"),
            "inverse": config.CheckboxColumn(
                "Inverse", default=False, help="Subject and object change places."
            ),
            "count": config.NumberColumn("Count"),
            "worth": config.NumberColumn(f"Worth in {evaluation.metric_name('R')}", format="%.2f"),
            "basis": config.TextColumn(
                "Basis", help="A guess lists the closest names, with their similarity from 0 to 1."
            ),
        },
    )
    rows = edited[list(COLUMNS)].astype(object).where(edited.notna(), None).to_dict("records")
    blank: dict[str, Any] = {"kind": KINDS[0], "name": "", "means": "", "use": False}  # for empty cells
    filled = (blank | {name: cell for name, cell in row.items() if cell is not None} for row in rows)
    lines = (Alias(**row, place=f"row {number}") for number, row in enumerate(filled, 1))
    return tuple(line for line in lines if line.name or line.means)


def _apply(selection: Selection, table: Aliases, key: str) -> None:
    """Only if the run opens with them, so that a wrong line breaks no other page."""
    changed = _with(selection, aliases_of(table.source, table.lines))
    changed.evaluate(changed.run, UNADJUSTED)
    st.session_state.pop(key, None)
    session.change(aliases=changed.view.aliases)
    st.rerun()


def _with(selection: Selection, aliases: Aliases) -> Selection:
    view = selection.view
    return selection.but(aliases=tuple((dict(view.aliases) | {view.model: aliases}).items()))
