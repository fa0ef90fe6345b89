"""The course of each arrow, and whether a graph's arrows get in each other's way."""

from itertools import combinations

import numpy as np

HEAD_LENGTH, HEAD_WIDTH = 9, 7.5
_ALONG = np.linspace(0, 1, 200)[:, None]


def curve(
    start: np.ndarray, start_size: np.ndarray, label: np.ndarray, end: np.ndarray, end_size: np.ndarray
) -> np.ndarray:
    """Two quadratic Béziers that meet smoothly at the label and stop at the nodes' rims: (5, 2) points."""
    if (start == end).all():  # a loop
        handles = np.array([[-40.0, 0], [40.0, 0]])
    else:
        direction = (end - start) / np.hypot(*(end - start))
        back, ahead = (start - label) @ direction, (end - label) @ direction
        handles = np.outer([min(back, 0), max(ahead, 0)], direction) / 2
    halves = []
    for handle, node, size in zip(label + handles, (start, end), (start_size, end_size)):
        points = _bezier(label, handle, node)
        rim = max((np.abs(points - node) < size / 2 + 1.5).all(axis=1).argmax(), 1)
        halves.append([label + _ALONG[rim] * (handle - label), points[rim]])
    return np.array([*halves[0][::-1], label, *halves[1]])


def tangles(curves: list[np.ndarray], centres: np.ndarray, sizes: np.ndarray) -> int:
    """How often arrows cross, run under a node or another's label, or have no room for their head.

    `centres` and `sizes` are of each curve's label, in order, and then of the nodes.
    """
    step = len(_ALONG) // 10
    lines = [np.vstack([_bezier(*c[:3])[::step], _bezier(*c[2:])[::step], c[-1]]) for c in curves]
    count = sum(bool((_parts(a, b) & _parts(b, a).T).any()) for a, b in combinations(lines, 2))
    for own, line in enumerate(lines):
        under = (np.abs(line[:, None] - centres) < sizes / 2).all(axis=2).any(axis=0)
        count += np.delete(under, own).sum()
        count += (np.abs(line[-1] - centres[own]) < sizes[own] / 2 + HEAD_LENGTH).all()
    return int(count)


def _bezier(start: np.ndarray, handle: np.ndarray, end: np.ndarray) -> np.ndarray:
    return (1 - _ALONG) ** 2 * start + 2 * _ALONG * (1 - _ALONG) * handle + _ALONG**2 * end


def _parts(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each segment of the line a, and each of b: whether the ends of b's lie on its two sides."""
    along, to_point = np.diff(a, axis=0)[:, None], b - a[:-1, None]
    sides = along[..., 0] * to_point[..., 1] - along[..., 1] * to_point[..., 0] > 1e-6
    return sides[:, :-1] != sides[:, 1:]
