"""The rows that a user keeps for the report: adding, naming, ordering and removing them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from sgg_core.errors import InputError
from sgg_core.reports import Entry
from sgg_core.runs import remarks

from ..state import session
from ..state.selection import Selection
from ..state.view import MOST_ROWS, KeptRow
from ..state.waiting import wait_for
from . import controls, ui

_NAMES = (
    "Runs that are given one model name share a row. In different modes they fill different columns, and in the same "
    "mode they count as seeds."
)
_TUNED_HELP = (
    "The row takes the method's parameters that give the highest F on the validation images. F is at the k and "
    "graph constraint that the sidebar has when you tick this."
)


def offer_keeping(selection: Selection) -> Exception | None:
    """Returns why the sidebar's setting cannot be evaluated, and so cannot be kept, if it cannot."""
    view, obstacle, pin = selection.view, None, None
    try:
        _ = selection.before
        pin = selection.pinned and view.baseline  # an unused pin must not matter to the row later
    except (InputError, OSError) as error:
        obstacle = error
    row = view.ruling(KeptRow.parse(selection.pick.token).but(split=view.split, baseline=pin))
    known = row in (each.but(name="").tuning(each.tuned, view) for each in view.kept)
    full = len(view.kept) >= MOST_ROWS
    st.button(
        "Keep this row",
        type="primary",
        icon=":material/add:",
        disabled=bool(obstacle) or known or full,
        help=f"A report holds {MOST_ROWS} rows. Remove one first." if full else None,
        on_click=lambda: session.change(kept=(*view.kept, row)),
    )
    st.button("Clear kept rows", on_click=lambda: session.change(kept=()), disabled=not view.kept)
    return obstacle


def edit(selection: Selection, with_current: bool) -> list[Entry]:
    """A line for each row. Returns the entries of those that can be evaluated, with the sidebar's last."""
    view, entries = selection.view, []
    for number, row in enumerate(view.kept):
        left, right = st.columns([5, 3], gap="xsmall", vertical_alignment="center")
        try:
            kept = selection.of_row(row)
            entry, warning = _entry(kept, row)
            entries.append(entry)
            # A tuned row stands for the setting that it was kept with, too.
            if with_current and any(Entry(selection.after).is_of(e) for e in (kept.after, entry.evaluation)):
                with_current = False
            words = _described(entry) + (f" · :orange[{ui.plain(warning)}]" if warning else "")
        except (InputError, OSError) as error:
            words = f":red[{ui.plain(f'{row.model} is left out. {ui.for_this_user(error)}')}]"
        left.markdown(f":small[{words}]")
        _controls(
            right.container(horizontal=True, vertical_alignment="center", gap="xsmall"), view.kept, number
        )
    if with_current:
        entries.append(Entry(selection.after, baseline=selection.before, relatives=view.relatives))
        st.markdown(f":small[:gray-badge[not kept] {_described(entries[-1])}]")
    if view.kept:
        st.caption(_NAMES)
    return entries


def _entry(kept: Selection, row: KeptRow) -> tuple[Entry, str]:
    """With a warning if its pinned baseline is gone. It is then its own, so that no other takes that place."""
    entry = Entry(kept.after, row.name or None, relatives=kept.view.relatives)
    if row.tuned:
        entry = wait_for((row, kept.after), "Trying settings on validation", entry.at_its_best)
    try:
        _ = row.baseline and kept.of(row.baseline).after
    except (InputError, OSError) as error:
        warning = f"No arrows or gains are measured against its baseline. {ui.for_this_user(error)}"
        return replace(entry, baseline=entry.evaluation), warning
    return replace(entry, baseline=kept.before), ""


def _described(entry: Entry) -> str:
    evaluation, baseline = entry.evaluation, entry.baseline
    facts = evaluation.provenance
    parts = [
        entry.chosen_by and f"tuned for {entry.chosen_by}",
        f"{remarks.scored_on(facts)}, {facts.mode_name}",
        remarks.briefly(facts),
        baseline and not entry.is_of(baseline) and f"against {baseline.label}",
    ]
    return " · ".join([f"**{ui.plain(evaluation.label)}**", *map(ui.plain, filter(None, parts))])


def _controls(line: DeltaGenerator, rows: tuple[KeptRow, ...], number: int) -> None:
    row, before, after = rows[number], rows[:number], rows[number + 1 :]

    def change(new: Callable[[KeptRow], KeptRow]) -> None:
        now = session.view().kept
        _keep((*now[:number], new(now[number]), *now[number + 1 :]))

    def rename(name: str) -> None:
        change(lambda row: row.but(name=name.strip()))

    def tune(tuned: bool) -> None:
        change(lambda row: row.tuning(tuned, session.view()))

    named = controls.bound_field(f"row-name-{number}", row.name, rename)
    line.text_input("Model name", placeholder="Model name", label_visibility="collapsed", width=130, **named)
    line.checkbox("Tuned", help=_TUNED_HELP, **controls.bound(f"row-tuned-{number}", row.tuned, tune))
    moves = {
        "Up": ("arrow_upward", (*before[:-1], row, *before[-1:], *after)),
        "Down": ("arrow_downward", (*before, *after[:1], row, *after[1:])),
        "Remove": ("close", (*before, *after)),
    }
    for label, (icon, moved) in moves.items():
        line.button(
            f":material/{icon}:",
            key=f"row-{label.lower()}-{number}",
            help=label,
            type="tertiary",
            disabled=moved == rows,
            on_click=partial(_keep, moved),
        )


def _keep(rows: tuple[KeptRow, ...]) -> None:
    session.change(kept=tuple(dict.fromkeys(rows)))
