"""Withhold labels from simulated scenes at known rates, train, and plot the estimates against the truth."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.bundled_statistics import OWN_GEOMETRY
from sgg_core.data.dataset import Dataset
from sgg_core.data.objects import Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.debias.label_frequency import dlfe_frequencies, train_est_frequencies
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import train
from sgg_core.simulation import Statistics, simulate, vg150_statistics
from sgg_core.support import ragged

PLOT = Path(__file__).parents[1] / "docs" / "images" / "label-frequency.png"


def withhold_labels(scenes: Scenes, label_frequencies: np.ndarray, seed: int = 0) -> Scenes:
    """Keep each triplet with its predicate's chance, as annotators who miss relations would."""
    kept = np.random.default_rng(seed).random(len(scenes.predicates)) < label_frequencies[scenes.predicates]
    pairs = Pairs(ragged.offsets_of(kept)[scenes.pairs.offsets], scenes.pairs.ends[kept])
    return replace(scenes, pairs=pairs, predicates=scenes.predicates[kept])


def unambiguous_kinds(statistics: Statistics) -> Statistics:
    """One triplet a scene, whose classes give its predicate away, as DLFE and Train-Est assume."""
    chosen: dict[int, int] = {}
    taken: set[frozenset[int]] = set()
    choices = np.bincount(statistics.kinds[:, 1])[statistics.kinds[:, 1]]
    for kind in np.lexsort(
        (-statistics.kind_counts, choices)
    ):  # the predicates with the fewest kinds choose first
        subject, predicate, object_ = statistics.kinds[kind]
        if predicate not in chosen and subject != object_ and frozenset((subject, object_)) not in taken:
            chosen[predicate] = kind
            taken.add(frozenset((subject, object_)))
    kinds = list(chosen.values())
    return replace(
        statistics,
        kinds=statistics.kinds[kinds],
        kind_counts=np.full(len(kinds), OWN_GEOMETRY),
        placements=statistics.placements[kinds],
        class_counts=np.bincount(
            statistics.kinds[kinds][:, ::2].ravel(), minlength=len(statistics.class_counts)
        ),
        scene_sizes=np.array([[2, 1, 1, 1]]),
    )


def recovery(images: int, epochs: int, unambiguous: bool = True) -> pd.DataFrame:
    statistics = unambiguous_kinds(vg150_statistics()) if unambiguous else vg150_statistics()
    truth = np.random.default_rng(0).permutation(np.linspace(0.1, 0.9, 50))
    scenes = withhold_labels(simulate(images, statistics=statistics), truth)
    recipe = Recipe(epochs=epochs, width=64, head_width=96, batch_objects=128, dropout=0, stranger_share=0)
    card = train(Dataset("simulated", {"train": scenes}), f"withheld-{unambiguous}", recipe)
    estimates = {
        "DLFE": dlfe_frequencies(card.evidence.label_record),
        "Train-Est": train_est_frequencies(card.evidence),
    }
    return pd.DataFrame({"truth": truth} | estimates)


def main() -> None:
    import plotly.express as px

    from tests.browser import browsing

    frames = {
        "Classes give the predicate away": recovery(40_000, 4),
        "Ambiguous, as in VG150": recovery(12_000, 4, unambiguous=False),
    }
    table = (
        pd.concat(frames, names=["scenes"])
        .reset_index(0)
        .melt(["scenes", "truth"], None, "estimator", "estimate")
    )
    errors = (table["estimate"] - table["truth"]).abs().groupby([table["scenes"], table["estimator"]]).mean()
    print(errors.rename("mean absolute error").round(3).to_string())
    chart = px.scatter(
        table, "truth", "estimate", "estimator", "estimator", facet_col="scenes", template="plotly_white"
    )
    chart.add_shape(
        type="line", x0=0, y0=0, x1=1, y1=1, line={"color": "#9AA3AE"}, layer="below", row=1, col="all"
    )
    chart.for_each_annotation(lambda note: note.update(text=note.text.split("=")[1]))
    chart.update_layout(title="Label frequencies of simulated scenes", margin={"b": 10})
    with browsing(900, 460) as page:
        page.set_content(chart.to_html(config={"staticPlot": True}))
        page.locator(".js-plotly-plot").screenshot(path=PLOT)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["SGG_LENS_HOME"]:
        main()
