"""Objects' masks, run-length encoded."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Masks:
    """Each covers its annotated image, row by row, in runs of pixels that are off and on in turn."""

    runs: np.ndarray  # (runs,) uint16, maybe a mapped file. A longer run is split by runs of length 0
    spans: np.ndarray  # (objects, 2) int64: where each object's runs start and stop. Equal if it has no pixel

    def take(self, rows: np.ndarray) -> "Masks":
        """The runs are not copied."""
        return Masks(self.runs, self.spans[rows])
