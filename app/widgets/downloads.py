"""Buttons that take the current result home."""

import re
from functools import partial

import streamlit as st

from sgg_core.data.protocol import BENCHMARK
from sgg_core.debias import METHODS
from sgg_core.debias.setting import FRONTIER, UNADJUSTED, Setting
from sgg_core.figures.chart import FORMATS, WIDTHS
from sgg_core.figures.trade_off import BASELINES_FRONTIER, named
from sgg_core.reports.plots import BASELINE, plot, why_no_groups
from sgg_core.runs import exports
from sgg_core.runs.evaluation import Evaluation

from ..state.selection import Selection
from . import controls, ui

_LARGEST_DOWNLOAD = 1e9  # bytes; a download is put together in memory
_CHARTS = {"recall": "Recall of each predicate", "trade-off": "Trade-off", "groups": "Groups"}
_EXPORTS = {
    "adjustment.json": (
        "Fitted adjustment",
        exports.write_adjustment,
        "The factors as a small JSON file, to apply to your model's scores in your own code.",
    ),
    "predictions.npz": (
        "Adjusted predictions",
        exports.write_plain,
        "Every pair's adjusted scores and the ground truth, as NumPy arrays.",
    ),
    "sgbench.json": ("SGBench triplets", exports.write_sgbench, "Each image's best triplets, in order."),
    "sgbench.psg.json": (
        "SGBench ground truth",
        exports.write_sgbench_ground_truth,
        "The annotations that sgbench compares those triplets with.",
    ),
}


def file_stem(evaluation: Evaluation) -> str:
    """A download's name, such as bundled-alpha5-vg150-test-predcls-adaptive-beta3-tail_weight0.5-weighted."""
    run, setting = evaluation.run, evaluation.setting
    values = [value if isinstance(value, str) else f"{name}{value:g}" for name, value in setting.items]
    alpha = [f"alpha{run.alpha}"] if run.alpha is not None else []
    if run.alpha:
        alpha += [each for each in (run.alpha_source, run.population_kind) if each in ("derived", "context")]
    data = [run.dataset.name[:40]] if run.dataset else []
    if run.simulated and "simulated" not in "".join(data):
        data.append("simulated")
    protocol = [] if run.protocol.name == BENCHMARK.name else [run.protocol.name]
    parts = [run.name[:50], *alpha, *data, evaluation.split, run.mode, *protocol, setting.method.name]
    return re.sub(r"[^\w.]+", "-", " ".join([*parts, *values])).strip("-.")[:180]


def downloads(selection: Selection) -> None:
    evaluation, stem = selection.after, file_stem(selection.after)
    obstacles = {
        "adjustment.json": exports.why_no_adjustment(evaluation),
        "sgbench.json": exports.why_no_list(evaluation),
    }
    if evaluation.trial.scores.foreground.nbytes > _LARGEST_DOWNLOAD:
        obstacles["predictions.npz"] = (
            "This is too large for a browser. The command `sgg-lens export` writes it."
        )
    with st.container(horizontal=True):
        with st.popover("Charts for a paper", icon=":material/bar_chart:"):
            _charts(selection, stem)
        for name, (label, writer, purpose) in _EXPORTS.items():
            make, obstacle = partial(exports.as_bytes, writer, evaluation), obstacles.get(name)
            is_zip = name.startswith("sgbench") and exports.matched_masks(evaluation)
            ui.download(
                label,
                make,
                f"{stem}-{name.replace('.json', '.zip') if is_zip else name}",
                help=obstacle or purpose,
                disabled=bool(obstacle),
                key=f"export-{name}",
            )


def _charts(selection: Selection, stem: str) -> None:
    def printed(name: str, suffix: str) -> bytes:
        chart = plot(name, selection.comparison, curves=curves if name == "trade-off" else None)
        return chart.printed(suffix)

    st.caption(
        f"Each is {WIDTHS['column']} inches wide. The command `sgg-lens plot` has more charts and sizes."
    )
    curves = _chosen_curves(selection)
    for name, title in _CHARTS.items():
        obstacle = why_no_groups(selection.before, selection.after) if name == "groups" else None
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(title, width=170)
            for suffix, mime in FORMATS.items():
                file = f"{stem}-{name}-{selection.after.metric_name('at').replace('@', '')}{suffix}"
                ui.download(
                    suffix[1:].upper(),
                    partial(printed, name, suffix),
                    file,
                    mime,
                    key=f"save-{name}{suffix}",
                    help=obstacle and ui.plain(obstacle),
                    disabled=bool(obstacle),
                )


def _chosen_curves(selection: Selection) -> list[str] | None:
    """None stands for those on the page, which change with the model and the method."""
    run, current = selection.run, selection.setting
    settings = {name: Setting.of(name) for name in METHODS} | {current.method.name: current}
    titles = {} if selection.before.run.why_not(FRONTIER) else {BASELINE: BASELINES_FRONTIER[0]}
    titles |= {
        name: named(each.title, each.method, run.alpha)
        for name, each in settings.items()
        if each != UNADJUSTED and not run.why_not(each)
    }
    label, unchosen = "Curves of the trade-off", "Those on this page"
    chosen = controls.multiselect(
        label, "curves", [*titles], [], format_func=titles.get, placeholder=unchosen
    )
    return chosen or None
