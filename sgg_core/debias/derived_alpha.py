"""What P-Loss would have taught a model that was trained with cross-entropy, from its probabilities alone.

Let M[y, c] be π_c / π_y where c is in the population of y, and 1 elsewhere. For a pair whose labels fall as p,
the output q with the least expected P-Loss is the fixed point of q_c ← p_c / Σ_y p_y M[y, c] / (M q)_y.
"""

from dataclasses import dataclass

import numpy as np

from sgg_core.debias.populations import Populations
from sgg_core.debias.steps import CandidatePairs
from sgg_core.support.compiled import in_parts, index, jit
from sgg_core.support.lazy import cached_property

ROUNDS = 3  # more move R and mR by less than 0.1
_LANES = 128  # pairs that are worked on side by side, so that every loop is SIMD
_ROUNDING, _TINY = np.float32(1e-7), np.float32(1e-30)
_inner = jit(error_model="numpy", fastmath={"nnan", "nsz", "contract"})


@dataclass(frozen=True, eq=False)
class DerivedAlpha:
    """A `Step`. A row of scores keeps its sum."""

    populations: Populations
    alpha: int
    rounds: int = ROUNDS

    def __call__(self, pairs: CandidatePairs, foreground: np.ndarray, background: np.ndarray) -> None:
        given = pairs.scores, pairs.background
        derived = foreground[pairs.rows], background[pairs.rows]
        starts = np.arange(0, len(pairs), _LANES)
        in_parts(
            lambda part: _derive(*given, *self._entries, self.rounds, part, *derived), starts, len(pairs)
        )

    @cached_property
    def _entries(self) -> tuple[np.ndarray, ...]:
        """Where M is not 1, with background as 0: the row, the column, and M − 1."""
        margins = self.populations.margins(self.alpha)
        rows, columns = np.nonzero(margins)
        return rows + 1, columns + 1, np.expm1(margins[rows, columns]).astype(np.float32)


@jit(nogil=True, error_model="numpy")
def _derive(
    foreground: np.ndarray,
    background: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    excess: np.ndarray,
    rounds: int,
    starts: np.ndarray,
    new_foreground: np.ndarray,
    new_background: np.ndarray,
) -> None:
    width = foreground.shape[1] + 1
    p, q, ratios, work = [np.zeros((width, _LANES), np.float32) for _ in range(4)]
    p_sums, q_sums, ratio_sums = [np.empty(_LANES, np.float32) for _ in range(3)]
    for start in starts:
        pairs = min(_LANES, len(background) - start)
        p[0, :pairs] = background[start : start + pairs]
        for c in range(index(1), index(width)):
            for pair in range(index(pairs)):
                p[c, pair] = foreground[index(start) + pair, c - index(1)]
        _sum_rows(p, p_sums)
        for round_ in range(rounds):
            _sum_rows(q if round_ else p, q_sums)
            _divide_by_product(p, rows, columns, excess, q if round_ else p, q_sums, work, ratios)
            _sum_rows(ratios, ratio_sums)
            _divide_by_product(p, columns, rows, excess, ratios, ratio_sums, work, q)
        _sum_rows(q, q_sums)  # a round does not depend on q's scale, so it is put right only now
        for pair in range(index(pairs)):
            scale, row = p_sums[pair] / max(q_sums[pair], _TINY), index(start) + pair
            new_background[row] = q[0, pair] * scale
            for c in range(index(1), index(width)):
                new_foreground[row, c - index(1)] = q[c, pair] * scale


@_inner
def _sum_rows(x: np.ndarray, sums: np.ndarray) -> None:
    sums[:] = 0
    for c in range(index(len(x))):
        for lane in range(index(_LANES)):
            sums[lane] += x[c, lane]


@_inner
def _divide_by_product(
    p: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    excess: np.ndarray,
    x: np.ndarray,
    sums: np.ndarray,
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    """p / (M x), where M x is the sum of x plus the few entries of M − 1. `work` holds zeros before and after."""
    for entry in range(len(excess)):
        row, column, factor = index(rows[entry]), index(columns[entry]), excess[entry]
        for lane in range(index(_LANES)):
            work[row, lane] += factor * x[column, lane]
    for c in range(index(len(x))):
        for lane in range(index(_LANES)):  # where the sum all but cancels, rounding must not leave 0 or less
            out[c, lane] = p[c, lane] / max(sums[lane] + work[c, lane], sums[lane] * _ROUNDING + _TINY)
            work[c, lane] = 0
