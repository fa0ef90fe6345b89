"""The rows that a user keeps for the report: adding, naming, ordering and removing them."""

from functools import partial

import streamlit as st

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
_TUNED_HELP = "The row takes the method's parameters that give the highest F on the validation images."


def offer_keeping(selection: Selection) -> Exception | None:
    """Returns why the sidebar's setting cannot be evaluated, and so cannot be kept, if it cannot."""
    view, obstacle = selection.view, None
    try:
        _ = selection.comparison
    except (InputError, OSError) as error:
        obstacle = error
    row = KeptRow.parse(selection.pick.token).but(split=view.split, baseline=view.baseline)
    known, full = row in (each.but(name="") for each in view.kept), len(view.kept) >= MOST_ROWS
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


def edit(selection: Selection) -> list[Entry]:
    """A line for each kept row. Returns the entries of those that can be evaluated."""
    entries, rows = [], selection.view.kept
    for number, row in enumerate(rows):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            try:
                entries.append(entry := _entry(selection, row))
                source = entry.evaluation.provenance
                words = f"{entry.evaluation.label} · {remarks.scored_on(source)}, {source.mode_name}"
                st.markdown(f":small[{ui.plain(words)}]", width="stretch")
            except (InputError, OSError) as error:
                st.markdown(
                    f":small[:red[{ui.plain(row.model)}: {ui.plain(ui.for_this_user(error))}]]",
                    width="stretch",
                )
            _controls(rows, number)
    if rows:
        st.caption(_NAMES)
    return entries


def _entry(selection: Selection, row: KeptRow) -> Entry:
    kept = selection.of(row).but(split=row.split, baseline=row.baseline)
    entry = Entry(kept.after, row.name or None, baseline=kept.before)
    return (
        wait_for((row, kept.after), "Trying settings on validation", entry.at_its_best)
        if row.tuned
        else entry
    )


def _controls(rows: tuple[KeptRow, ...], number: int) -> None:
    row, before, after = rows[number], rows[:number], rows[number + 1 :]

    def change(field: str, value: object) -> None:
        now = session.view().kept
        _keep((*now[:number], now[number].but(**{field: value}), *now[number + 1 :]))

    named = controls.bound_field(f"row-name-{number}", row.name, lambda name: change("name", name.strip()))
    st.text_input("Model name", placeholder="Model name", label_visibility="collapsed", width=130, **named)
    st.checkbox(
        "Tuned",
        help=_TUNED_HELP,
        **controls.bound(f"row-tuned-{number}", row.tuned, partial(change, "tuned")),
    )
    moves = {
        "Up": ("arrow_upward", (*before[:-1], row, *before[-1:], *after)),
        "Down": ("arrow_downward", (*before, *after[:1], row, *after[1:])),
        "Remove": ("close", (*before, *after)),
    }
    for label, (icon, moved) in moves.items():
        st.button(
            f":material/{icon}:",
            key=f"row-{label.lower()}-{number}",
            help=label,
            type="tertiary",
            disabled=moved == rows,
            on_click=partial(_keep, moved),
        )


def _keep(rows: tuple[KeptRow, ...]) -> None:
    session.change(kept=tuple(dict.fromkeys(rows)))
