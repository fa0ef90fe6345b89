"""A mask's outline as an SVG path."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from sgg_core.data.masks import Masks


class Contour(NamedTuple):
    path: str
    middle: np.ndarray  # x and y of the point that lies deepest within it


def contour(mask: Masks, corner: np.ndarray, size: np.ndarray) -> Contour | None:
    """Of one mask, on a photo of that size whose top left is at `corner`. None if too little of it would show."""
    from contourpy import contour_generator
    from scipy.ndimage import distance_transform_edt

    cells = np.ceil(size).astype(int)
    cover = Image.fromarray(mask.dense(0) * np.uint8(255)).resize(cells.tolist(), Image.Resampling.BILINEAR)
    shares = np.pad(np.asarray(cover), 1) / 255  # so that a line closes at the photo's edge
    if shares.max() <= 0.5:
        return None

    def placed(points: np.ndarray) -> np.ndarray:
        return corner + (points - 0.5) * size / cells

    lines = (
        placed(np.asarray(line)).round(1).ravel().tolist() for line in contour_generator(z=shares).lines(0.5)
    )
    deepest = np.unravel_index(distance_transform_edt(shares > 0.5).argmax(), shares.shape)
    return Contour(
        "".join(f"M{' '.join(map(str, line))}Z" for line in lines), placed(np.array(deepest[::-1]))
    )
