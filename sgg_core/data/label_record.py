"""What DLFE notes during training, kept so that any momentum can be replayed."""

from dataclasses import dataclass

import numpy as np

from sgg_core.support import ragged


@dataclass(frozen=True, eq=False)
class LabelRecord:
    """For each predicate, its batch means in order: the mean of p_r on a batch's pairs labelled r.

    `LabelFrequencyEstimator.record()` gives one, and `save_predictions` takes it.

    >>> LabelRecord.from_batches(np.array([[0.5, np.nan], [0.25, 0.125]])).means
    array([0.5  , 0.25 , 0.125], dtype=float32)
    """

    offsets: np.ndarray  # (K + 1,) int64: predicate r owns means[offsets[r] : offsets[r + 1]]
    means: np.ndarray  # float32
    valid_share: np.ndarray  # (K,) float32: the share of r's training triplets that ever had a valid example

    @staticmethod
    def from_batches(batch_means: np.ndarray, valid_share: np.ndarray | None = None) -> "LabelRecord":
        """From a (batches, K) array that holds NaN where a batch had no example of a predicate."""
        seen = ~np.isnan(batch_means.T)
        return LabelRecord(
            ragged.offsets_of(seen.sum(axis=1)),
            batch_means.T[seen].astype(np.float32),
            (seen.any(axis=1) if valid_share is None else valid_share).astype(np.float32),
        )
