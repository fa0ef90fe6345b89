"""Buttons that take the current result home."""

from functools import partial

import streamlit as st

from sgg_core.runs import exports

from ..state.selection import Selection

_LARGEST_DOWNLOAD = 1e9  # bytes; a download is put together in memory
_BUTTONS = {
    "adjustment.json": (
        "Fitted adjustment",
        exports.write_adjustment,
        "The factors as a small JSON file, to apply to your model's scores in your own code.",
    ),
    "predictions.npz": (
        "Adjusted predictions",
        exports.write_plain,
        "Every pair's adjusted scores with the true graphs, as NumPy arrays.",
    ),
    "sgbench.json": ("SGBench triplets", exports.write_sgbench, "Each image's best triplets, in order."),
    "sgbench.psg.json": ("SGBench truth", exports.write_sgbench_truth, "What sgbench compares them with."),
}


def export_buttons(selection: Selection) -> None:
    """Each file is made only when its button is clicked."""
    evaluation, obstacles = selection.after, {}
    if reason := exports.why_no_adjustment(evaluation.setting):
        obstacles["adjustment.json"] = reason
    if evaluation.trial.scores.foreground.nbytes > _LARGEST_DOWNLOAD:
        obstacles["predictions.npz"] = "Too large for a browser. The command `sgg-lens export` writes it."
    with st.container(horizontal=True):
        for name, (label, writer, purpose) in _BUTTONS.items():
            st.download_button(
                label,
                partial(exports.as_bytes, writer, evaluation),
                f"{'simulated-' * selection.simulated}{evaluation.setting.method.name}-{name}",
                help=obstacles.get(name, purpose),
                disabled=name in obstacles,
                icon=":material/download:",
                on_click="ignore",
                key=f"export-{name}",
            )
