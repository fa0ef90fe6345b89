"""TsCM's second stage, AL-Adjustment: a factor for each predicate at each of a pair's first β ranks."""

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.debias.evidence import BALANCED, CARRIED_STEP, Evidence
from sgg_core.debias.method import Choice, Method, Parameter
from sgg_core.support.top_predicates import MAX_BETA


def fit(evidence: Evidence, beta: int, tail_weight: float, bounds: str) -> Adjustment:
    return Adjustment(evidence.rank_table(tail_weight, bounds == BALANCED, beta))


def explain(
    evidence: Evidence, predicate: int, rank: int, tail_weight: float, bounds: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bounds behind one factor in rising order, which of them are lower bounds, and their weights."""
    every_cell, weights = evidence.weighted_bounds(tail_weight, balanced=bounds == BALANCED)
    values, truth = every_cell.cell(predicate, rank)
    return values, truth == predicate, weights[truth]


METHOD = Method(
    "adaptive",
    "TsCM (class-weighted)",
    "Scales each pair's β best predicates by factors fitted to mend the most mistakes. The paper's Eq. 26 "
    "draws equally many lower and upper bounds for each factor, which lowers R and mR here, so by default "
    "each bound is weighted by how rare its true predicate is.",
    fit,
    (
        Parameter(
            "beta",
            "β",
            "ranks adjusted",
            "How many of a pair's best predicates are rescaled.",
            3,
            0,
            MAX_BETA,
            1,
        ),
        Parameter(
            "tail_weight", "λ", "tail weight", "0 favours R, and 1 favours mR.", 0.5, 0.0, 1.0, CARRIED_STEP
        ),
    ),
    (
        Choice(
            "bounds",
            "Bounds",
            "Weight the bounds by class, or draw equally many of each kind as the paper does (no λ).",
            (("weighted", "class-weighted"), (BALANCED, "Eq. 26")),
            replaces="tail_weight",
        ),
        Choice(
            "readout",
            "Scores",
            "Probabilities, or the paper's exp(logit) × background logit, which needs the model.",
            (("softmax", "probabilities"), ("augmented", "Eq. 19")),
        ),
    ),
)
