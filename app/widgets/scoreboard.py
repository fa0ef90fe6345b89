"""R, mR and F against the baseline, as the tiles at the top of a page."""

import streamlit as st

from sgg_core.analysis.card_figures import real_figures
from sgg_core.runs.evaluation import Evaluation

from . import ui
from .glossary import HELP


def scoreboard(before: Evaluation, after: Evaluation) -> None:
    real = real_figures(after) if after.run.simulated else None
    for column, (name, value) in zip(st.columns(3), after.headline.items()):
        with column.container(border=True, gap=None):
            change = value - before.headline[name]
            st.metric(
                after.metric_name(name),
                f"{value:.1f}",
                f"{change:+.1f}",
                delta_color="normal" if abs(change) >= 0.05 else "off",
                delta_description=f"from {before.headline[name]:.1f}",
                help=HELP[name],
            )
            if real:
                st.caption(f"On real data ({ui.plain(real[0])}, test): **{real[1][name]:.1f}**")
