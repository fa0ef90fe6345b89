"""Results from elsewhere: the TsCM paper's and the DLFE talk's on the standard split, and a model's own."""

from collections.abc import Sequence

import pandas as pd

from sgg_assets import ASSETS
from sgg_core.data.scores import Mode
from sgg_core.errors import InputError
from sgg_core.runs.evaluation import Evaluation

SOURCES = {
    "TsCM": "Sun, Zhi, Liao, Heikkilä and Liu, Unbiased Scene Graph Generation via Two-stage Causal "
    "Modeling, Tables I to IV",
    "DLFE": "Chiou, Ding, Yan, Wang, Zimmermann and Feng, Recovering the Unbiased Scene Graphs from the "
    "Biased Ones (the authors' slides), Tables 1 to 4",
}
CITATIONS = {"TsCM": "Sun et al. (TsCM)", "DLFE": "Chiou et al. (DLFE)"}


def published_rows(choices: Sequence[str]) -> pd.DataFrame:
    """Each choice is PAPER, PAPER:BACKBONE or PAPER:BACKBONE:METHOD, in any case."""
    table, chosen = published_values(), []
    for choice in [choices] if isinstance(choices, str) else choices:
        rows = table
        for column, wanted in zip(("paper", "backbone", "method"), choice.split(":", 2)):
            offered, rows = rows[column].unique(), rows[rows[column].str.lower() == wanted.strip().lower()]
            if rows.empty:
                raise InputError(
                    f"No published row has the {column} {wanted!r}. Choose from {', '.join(offered)}."
                )
        chosen += rows.index.tolist()
    return table.loc[list(dict.fromkeys(chosen))]


def published_values(mode: Mode | None = None, paper: str | None = None) -> pd.DataFrame:
    """A row for each paper, backbone, method and mode. `note` says where a paper disagrees with itself."""
    table = pd.read_csv(ASSETS / "published.csv", keep_default_na=False, na_values=[""])
    for column, value in {"mode": mode, "paper": paper}.items():
        if value:
            table = table[table[column] == value]
    return table.fillna({"note": ""}).dropna(axis=1, how="all").reset_index(drop=True)


def published_points(evaluation: Evaluation) -> pd.DataFrame:
    """`label`, `R` and `mR` of the rows that compare with the evaluation. Most evaluations have none.

    They compare only on the standard test split and protocol, under the graph constraint.
    """
    if not (evaluation.graph_constraint and evaluation.provenance.standard):
        return pd.DataFrame({"R": [], "mR": [], "label": []})
    table, k = published_values(evaluation.run.mode).query("note == ''"), evaluation.k
    points = table.reindex(columns=[f"R@{k}", f"mR@{k}"]).set_axis(["R", "mR"], axis=1)
    labels = (table["backbone"] + " + " + table["method"]).str.removesuffix(" + None")
    return points.assign(label=labels).dropna().reset_index(drop=True)


def real_metrics(evaluation: Evaluation) -> tuple[str, dict[str, float]] | None:
    """The dataset and R, mR and F from the model's card, where it has this setting and k."""
    run, card = evaluation.run, evaluation.run.card
    if not card or card.simulated or run.mode != card.mode or run.step or not run.protocol.is_the_benchmarks:
        return None
    measured = card.figures.get(evaluation.setting.key, {})
    names = {name: evaluation.metric_name(name) for name in evaluation.headline}
    if not measured.keys() >= set(names.values()):
        return None
    return card.dataset, {name: measured[full] for name, full in names.items()}
