"""Withhold labels from simulated scenes at known rates, train, and plot the estimates against the truth."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from sgg_core.data.dataset import Dataset
from sgg_core.debias.label_frequency import dlfe_frequencies, train_est_frequencies
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import train
from sgg_core.simulation import simulate, withhold_labels
from sgg_core.simulation.statistics import vg150_statistics

PLOT = Path(__file__).parents[1] / "docs" / "images" / "label-frequency.png"


def recovery(images: int, epochs: int, unambiguous: bool = True) -> pd.DataFrame:
    statistics = vg150_statistics().unambiguous() if unambiguous else vg150_statistics()
    truth = np.random.default_rng(0).permutation(np.linspace(0.1, 0.9, 50))
    scenes = withhold_labels(simulate(images, statistics=statistics), truth)
    recipe = Recipe(epochs=epochs, width=64, head_width=96, batch_objects=128, dropout=0, stranger_share=0)
    card = train(Dataset("simulated", {"train": scenes}, simulated=True), f"withheld-{unambiguous}", recipe)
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
