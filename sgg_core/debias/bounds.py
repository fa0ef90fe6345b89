"""TsCM's lower and upper bounds on each factor of its K × β table, and the factors that satisfy most."""

from dataclasses import dataclass

import numpy as np

from sgg_core.support import ragged
from sgg_core.support.compiled import kernel
from sgg_core.support.top_predicates import MAX_BETA, top_predicates

_BEYOND = 1.05  # an interval with one open end has no middle, so go just past its bound


@dataclass(frozen=True, eq=False)
class Bounds:
    """Cell c × depth + j, for predicate c at rank j from 0, owns a run of bounds in rising order."""

    offsets: np.ndarray  # (K × depth + 1,)
    values: np.ndarray  # float32
    truth: np.ndarray  # int32: the true predicate of the pair that set the bound; c for a lower bound
    depth: int

    @staticmethod
    def of(foreground: np.ndarray, truth: np.ndarray) -> "Bounds":
        """From the scores of annotated pairs and their true predicates."""
        width = foreground.shape[1]
        top = top_predicates(foreground, MAX_BETA).astype(np.int32)
        depth = top.shape[1]
        rival_rank = np.minimum(np.arange(depth) == 0, depth - 1)  # the best predicate but this one
        pair, rank = np.nonzero((top == truth[:, None]) | (top[:, rival_rank] == truth[:, None]))
        scaled, rival = top[pair, rank], top[pair, rival_rank[rank]]
        with np.errstate(all="ignore"):
            values = foreground[pair, rival] / foreground[pair, scaled]
        usable = np.isfinite(values) & (values > 0)  # no factor moves a score of 0
        cells, values = (scaled * depth + rank)[usable], values[usable].astype(np.float32)
        order = np.argsort(cells << 32 | values.view(np.int32))  # positive floats sort as their bits do
        offsets = ragged.offsets_of(np.bincount(cells, minlength=width * depth))
        return Bounds(offsets, values[order], truth[pair][usable][order].astype(np.int32), depth)

    def cell(self, predicate: int, rank: int) -> tuple[np.ndarray, np.ndarray]:
        """One factor's bounds, and the true predicate behind each."""
        rows = ragged.span(self.offsets, predicate * self.depth + rank)
        return self.values[rows], self.truth[rows]

    def balanced(self) -> "Bounds":
        """Eq. 26: equally many lower and upper bounds in each cell, drawn at random (seeded)."""
        cells = ragged.owners(self.offsets)
        kinds = 2 * cells + (self.truth == cells // self.depth)
        sizes = np.bincount(kinds, minlength=2 * (len(self.offsets) - 1))
        order = np.argsort(kinds + np.random.default_rng(0).random(len(kinds)))
        place = np.empty(len(kinds), np.int64)
        place[order] = np.arange(len(kinds)) - ragged.offsets_of(sizes)[kinds[order]]
        kept = place < sizes.reshape(-1, 2).min(axis=1)[cells]
        return Bounds(ragged.offsets_of(kept)[self.offsets], self.values[kept], self.truth[kept], self.depth)

    def best_factors(self, weights: np.ndarray, beta: int = MAX_BETA) -> np.ndarray:
        """(K, β): the factors that satisfy the most weight. A bound weighs what its truth does."""
        factors = _sweep(self.offsets, self.values, self.truth, weights, self.depth, beta)
        return factors.reshape(-1, self.depth)[:, :beta]


def bound_weights(priors: np.ndarray, tail_weight: float) -> np.ndarray:
    return (1 - tail_weight) + tail_weight / (len(priors) * priors)


@kernel
def _sweep(
    offsets: np.ndarray, values: np.ndarray, truth: np.ndarray, weights: np.ndarray, depth: int, beta: int
) -> np.ndarray:
    factors = np.ones(len(offsets) - 1, np.float32)
    for cell in range(len(factors)):
        predicate, rank = divmod(cell, depth)
        if rank >= beta:
            continue
        start, stop = offsets[cell], offsets[cell + 1]
        # Raise the factor past each bound in turn: a lower bound becomes satisfied, an upper one broken.
        gain, best, passed, lower = 0.0, 0.0, start, 0
        for bound in range(start, stop):
            is_lower = truth[bound] == predicate
            lower += is_lower
            gain += weights[truth[bound]] * (2 * is_lower - 1)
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
