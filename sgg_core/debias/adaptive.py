"""TsCM's second stage, AL-Adjustment: a factor for each predicate at each of a pair's first β ranks.

Each annotated pair sets a lower or an upper bound on some factors, and the fit satisfies as many as it can.
"""

from dataclasses import dataclass, replace

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.debias.evidence import Evidence, Examples
from sgg_core.debias.method import TAIL_WEIGHT, Choice, Method, Parameter
from sgg_core.errors import InputError
from sgg_core.support import ragged
from sgg_core.support.compiled import index, kernel
from sgg_core.support.memo import remembered
from sgg_core.support.top_predicates import MAX_BETA

BETA = Parameter(
    "beta", "β", "ranks adjusted", "How many of a pair's best predicates are rescaled.", 3, 0, MAX_BETA, 1
)
BALANCED = "eq26"
# The tail weights and bounds whose factors a model carries. Stored models rely on this order.
STORED = (*((step / 20, "weighted") for step in range(21)), (0.0, BALANCED))
_BEYOND = 1.05  # an interval with one open end has no middle, so go just past its bound


@dataclass(frozen=True, eq=False)
class Bounds:
    """Cell c × depth + j, for predicate c at rank j from 0, owns a run of bounds in rising order."""

    offsets: np.ndarray  # (K × depth + 1,)
    values: np.ndarray  # float32
    true: np.ndarray  # int32: the true predicate of the pair that set the bound; c for a lower bound
    depth: int

    @staticmethod
    def of(examples: Examples, width: int) -> "Bounds":
        top, scores, true = examples.top, examples.top_scores, examples.predicates
        depth = top.shape[1]
        rival_rank = np.minimum(np.arange(depth) == 0, depth - 1)  # the best predicate but this one
        pair, rank = np.nonzero((top == true[:, None]) | (top[:, rival_rank] == true[:, None]))
        with np.errstate(all="ignore"):
            values = scores[pair, rival_rank[rank]] / scores[pair, rank]
        usable = np.isfinite(values) & (values > 0)  # no factor moves a score of 0
        cells, values = (top[pair, rank].astype(np.int64) * depth + rank)[usable], values[usable]
        order = np.argsort(cells << 32 | values.view(np.int32))  # positive floats sort as their bits do
        offsets = ragged.offsets_of(np.bincount(cells, minlength=width * depth))
        return Bounds(offsets, values[order], true[pair][usable][order].astype(np.int32), depth)

    def cell(self, predicate: int, rank: int) -> tuple[np.ndarray, np.ndarray]:
        """One factor's bounds, and the true predicate behind each."""
        rows = ragged.span(self.offsets, predicate * self.depth + rank)
        return self.values[rows], self.true[rows]

    def balanced(self) -> "Bounds":
        """Eq. 26: equally many lower and upper bounds in each cell, drawn at random (seeded)."""
        cells = ragged.owners(self.offsets)
        kinds = 2 * cells + (self.true == cells // self.depth)
        sizes = np.bincount(kinds, minlength=2 * (len(self.offsets) - 1))
        order = np.argsort(kinds + np.random.default_rng(0).random(len(kinds)))
        place = np.empty(len(kinds), np.int64)
        place[order] = np.arange(len(kinds)) - ragged.offsets_of(sizes)[kinds[order]]
        kept = place < sizes.reshape(-1, 2).min(axis=1)[cells]
        return Bounds(ragged.offsets_of(kept)[self.offsets], self.values[kept], self.true[kept], self.depth)

    def best_factors(self, weights: np.ndarray, beta: int = MAX_BETA) -> np.ndarray:
        """(K, β): the factors that satisfy the most weight. A bound weighs what its true predicate does."""
        factors = _sweep(self.offsets, self.values, self.true, weights, self.depth, beta)
        return factors.reshape(-1, self.depth)[:, :beta]


def bound_weights(priors: np.ndarray, tail_weight: float) -> np.ndarray:
    return (1 - tail_weight) + tail_weight / (len(priors) * priors)


@kernel
def _sweep(
    offsets: np.ndarray, values: np.ndarray, true: np.ndarray, weights: np.ndarray, depth: int, beta: int
) -> np.ndarray:
    factors = np.ones(len(offsets) - 1, np.float32)
    for cell in range(len(factors)):
        predicate, rank = divmod(cell, depth)
        if rank >= beta:
            continue
        start, stop = offsets[cell], offsets[cell + 1]
        # Raise the factor past each bound in turn: a lower bound becomes satisfied, an upper one broken.
        gain, best, passed, lower = 0.0, 0.0, start, 0
        gains = -weights
        gains[predicate] = weights[predicate]
        for bound in range(start, stop):
            lower += true[index(bound)] == predicate
            gain += gains[index(true[index(bound)])]
            if gain > best + 1e-9 and (bound + 1 == stop or values[bound + 1] > values[bound]):
                best, passed = gain, bound + 1
        unadjusted = gain if rank == 0 else 0.0  # 1 lies above every bound of rank 0, and below the others
        if 0 < lower < stop - start and best > unadjusted + 1e-9:
            if passed == start:
                factors[cell] = values[start] / _BEYOND
            elif passed == stop:
                factors[cell] = values[stop - 1] * _BEYOND
            else:
                factors[cell] = np.sqrt(np.float64(values[passed - 1]) * values[passed])
    return factors


def fit(evidence: Evidence, beta: int, tail_weight: float, bounds: str) -> Adjustment:
    if evidence.examples is not None:
        return Adjustment(_table(evidence, tail_weight, bounds, beta))
    if evidence.stored_factors is None or not fits_from_card(tail_weight, bounds):
        raise InputError(
            f"The model carries TsCM's factors only for tail weights in steps of {TAIL_WEIGHT.step}. Choose one of "
            "those, or give a dataset with a training split to fit on."
        )
    # Cells are independent, so the first columns of one table serve every β.
    position = STORED.index((0.0 if bounds == BALANCED else tail_weight, bounds))
    return Adjustment(evidence.stored_factors[position, :, :beta])


def fits_from_card(tail_weight: float, bounds: str, beta: int = MAX_BETA) -> bool:
    return bounds == BALANCED or (tail_weight, bounds) in STORED


def for_card(evidence: Evidence) -> Evidence:
    """Small enough to travel with a model: the table at each slider position, in place of the examples."""
    factors = np.stack([_table(evidence, *setting) for setting in STORED])
    return replace(evidence, examples=None, stored_factors=factors)


def explain(
    evidence: Evidence, predicate: int, rank: int, tail_weight: float, bounds: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bounds behind one factor in rising order, which of them are lower bounds, and their weights."""
    values, true = _bounds(evidence, bounds).cell(predicate, rank)
    return values, true == predicate, _weights(evidence, tail_weight, bounds)[true]


@remembered
def _bounds(evidence: Evidence, bounds: str) -> Bounds:
    assert evidence.examples is not None
    every = Bounds.of(evidence.examples, len(evidence.counts))
    return every.balanced() if bounds == BALANCED else every


def _table(evidence: Evidence, tail_weight: float, bounds: str, beta: int = MAX_BETA) -> np.ndarray:
    return _bounds(evidence, bounds).best_factors(_weights(evidence, tail_weight, bounds), beta)


def _weights(evidence: Evidence, tail_weight: float, bounds: str) -> np.ndarray:
    return bound_weights(evidence.priors, 0 if bounds == BALANCED else tail_weight)


METHOD = Method(
    "adaptive",
    "TsCM (class-weighted)",
    "Scales each pair's β best predicates by factors fitted to mend the most mistakes. The paper's Eq. 26 "
    "draws equally many lower and upper bounds for each factor, which lowers R and mR here, so by default "
    "each bound is weighted by how rare its true predicate is.",
    fit,
    (BETA, TAIL_WEIGHT),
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
    fits_from_card=fits_from_card,
)
