"""What every post-hoc method comes down to: factors that multiply a pair's foreground scores."""

from dataclasses import dataclass

import numpy as np

from sgg_core.support.top_predicates import top_predicates


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Either (K,) factors, one a predicate; or (K, β) factors, one a predicate and rank within its pair.

    >>> Adjustment(np.array([1.0, 2.0])).apply([[0.5, 0.375]])
    array([[0.5 , 0.75]], dtype=float32)
    """

    factors: np.ndarray

    @staticmethod
    def identity(predicates: int) -> "Adjustment":
        return Adjustment(np.ones(predicates, np.float32))

    @property
    def weights(self) -> np.ndarray:
        """(K,): the factors that hold at any rank."""
        return (self.factors if self.factors.ndim == 1 else np.ones(len(self.factors))).astype(np.float32)

    @property
    def table(self) -> np.ndarray:
        """(K, β): the factors for a pair's β best predicates."""
        return (self.factors if self.factors.ndim == 2 else np.ones((len(self.factors), 0))).astype(
            np.float32
        )

    def apply(self, foreground: np.ndarray) -> np.ndarray:
        """Adjusted (pairs, K) scores, not renormalised.

        >>> Adjustment(np.array([[0.5], [1.0]])).apply(np.array([[0.5, 0.375]]))
        array([[0.25 , 0.375]], dtype=float32)
        """
        foreground = np.asarray(foreground, np.float32)
        adjusted, table = foreground * self.weights, self.table
        if depth := table.shape[1]:
            top = top_predicates(foreground, depth)
            adjusted[np.arange(len(adjusted))[:, None], top] *= table[top, np.arange(depth)]
        return adjusted


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """One adjustment for each fold of images, fitted on the other folds."""

    adjustments: tuple[Adjustment, ...]
    fold_of_image: np.ndarray


Fitted = Adjustment | CrossFitted


def adjustment_of(fitted: Fitted, image: int) -> Adjustment:
    return fitted if isinstance(fitted, Adjustment) else fitted.adjustments[fitted.fold_of_image[image]]
