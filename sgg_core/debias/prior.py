"""Post-hoc logit adjustment (Menon et al. 2021): divide by a power of the prior."""

from sgg_core.adjustment import Adjustment
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.method import Method, Parameter

TAU = Parameter(
    "tau", "τ", "strength", "0 changes nothing, and 1 divides the whole prior out.", 0.5, 0.0, 1.5, 0.05
)


def fit(evidence: Evidence, tau: float) -> Adjustment:
    return Adjustment(evidence.priors**-tau)


METHOD = Method(
    "prior",
    "Prior adjustment",
    "Divides each score by its predicate's share of the training triplets, raised to τ.",
    fit,
    (TAU,),
    needs="counts",
)
