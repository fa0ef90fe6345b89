"""The geometry of boxes whose corners are points, such as fractions of a photo."""

import numpy as np


def areas(xyxy: np.ndarray) -> np.ndarray:
    return (xyxy[..., 2] - xyxy[..., 0]) * (xyxy[..., 3] - xyxy[..., 1])


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, 4), (m, 4) → (n, m)."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    sides = (np.minimum(first[:, None, 2:], second[:, 2:]) - low).clip(0)
    return sides[..., 0] * sides[..., 1]


def ious(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-12)


def fractions(xyxy: np.ndarray, size: np.ndarray | tuple[float, float]) -> np.ndarray:
    """Pixel boxes, whose last row and column belong to them, as fractions of a photo of that size."""
    return (xyxy + np.array([0, 0, 1, 1])) / np.tile(size, 2)


def in_pixels(xyxy: np.ndarray, size: np.ndarray | tuple[float, float]) -> np.ndarray:
    return (xyxy * (np.tile(size, 2) - 1)).astype(np.float32)


def cell_centres(side: int) -> np.ndarray:
    """(side², 2): the x and y of each cell of a grid over the photo, row by row."""
    return (np.indices((side, side))[::-1].reshape(2, -1).T + 0.5) / side
