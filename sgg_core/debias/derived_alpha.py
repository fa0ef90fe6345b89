"""What P-Loss would have taught a model that was trained with cross-entropy, from its probabilities alone.

Let M[y, c] be π_c / π_y where c is in the population of y, and 1 elsewhere. For a pair whose labels fall as p,
the output q with the least expected P-Loss is the fixed point of q_c ← p_c / Σ_y p_y M[y, c] / (M q)_y.
"""

from dataclasses import dataclass

import numpy as np

from sgg_core.debias.populations import Populations
from sgg_core.debias.steps import CandidatePairs
from sgg_core.support.compiled import in_parts, jit, read_only
from sgg_core.support.lazy import cached_property

ROUNDS = 3  # more move R and mR by less than 0.1
_LANES = 64  # pairs that are worked on side by side, so that every loop is SIMD


@dataclass(frozen=True, eq=False)
class DerivedAlpha:
    """A `Step`. A row of scores keeps its sum."""

    populations: Populations
    alpha: int
    rounds: int = ROUNDS

    def __call__(self, pairs: CandidatePairs, foreground: np.ndarray, background: np.ndarray) -> None:
        given = read_only(pairs.scores), read_only(pairs.background)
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
    width, tiny = foreground.shape[1] + 1, np.float32(1e-30)
    p, q = np.zeros((width, _LANES), np.float32), np.empty((width, _LANES), np.float32)
    ratios, scale = np.empty((width, _LANES), np.float32), np.empty(_LANES, np.float32)
    for start in starts:
        pairs = min(_LANES, len(background) - start)
        for pair in range(pairs):
            p[0, pair] = background[start + pair]
            for c in range(1, width):
                p[c, pair] = foreground[start + pair, c - 1]
        for round_ in range(rounds):
            _multiply(q if round_ else p, rows, columns, excess, ratios)
            _divide(p, ratios, ratios)
            _multiply(ratios, columns, rows, excess, q)
            _divide(p, q, q)
        scale[:] = p.sum(axis=0) / np.maximum(q.sum(axis=0), tiny)  # a round does not depend on q's scale
        for pair in range(pairs):
            new_background[start + pair] = q[0, pair] * scale[pair]
            for c in range(1, width):
                new_foreground[start + pair, c - 1] = q[c, pair] * scale[pair]


@jit(error_model="numpy")
def _multiply(
    x: np.ndarray, rows: np.ndarray, columns: np.ndarray, excess: np.ndarray, out: np.ndarray
) -> None:
    """M x, as the sum of x plus the few entries of M − 1."""
    total = np.zeros(_LANES, np.float32)
    for c in range(len(x)):
        for lane in range(_LANES):
            total[lane] += x[c, lane]
    for c in range(len(x)):
        for lane in range(_LANES):
            out[c, lane] = total[lane]
    for entry in range(len(excess)):
        target, source, factor = out[rows[entry]], x[columns[entry]], excess[entry]
        for lane in range(_LANES):
            target[lane] += factor * source[lane]
    for c in range(len(x)):
        for lane in range(_LANES):  # where the sum all but cancels, rounding must not leave 0 or less
            out[c, lane] = max(out[c, lane], total[lane] * np.float32(1e-7), np.float32(1e-30))


@jit(error_model="numpy")
def _divide(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    for c in range(len(a)):
        for lane in range(_LANES):
            out[c, lane] = a[c, lane] / b[c, lane]
