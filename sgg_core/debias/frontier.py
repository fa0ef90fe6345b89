"""Rank each triplet by its probability times what a hit on it is worth to (1 − λ)·R + λ·mR."""

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.method import TAIL_WEIGHT, Method


def fit(evidence: Evidence, tail_weight: float) -> Adjustment:
    worth = (1 - tail_weight) * evidence.share + tail_weight / len(evidence.share)
    # Shares of the mass rank as the mass does, and keep adjusted scores on the scale of the raw ones.
    mass = evidence.mass / max(evidence.mass.sum(), 1e-30)
    return Adjustment(np.divide(worth, mass, out=np.ones_like(worth), where=mass > 1e-30))


METHOD = Method(
    "frontier",
    "Frontier",
    "Weights each score by what a hit on its predicate is worth to (1 − λ)·R + λ·mR.",
    fit,
    (TAIL_WEIGHT,),
)
