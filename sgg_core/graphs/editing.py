"""A user's changes to a photo's boxes."""

from collections.abc import Iterable, Sequence

import numpy as np

from sgg_core.graphs.graph import Node


def confident(nodes: Sequence[Node], threshold: float) -> tuple[Node, ...]:
    return tuple(node for node in nodes if node.score >= threshold)


def revised(
    nodes: Sequence[Node],
    threshold: float,
    entered: Iterable[tuple[str, Sequence[float]]],
    size: tuple[int, int],
) -> tuple[Node, ...]:
    """With those that showed at the threshold replaced by the entered labels and boxes.

    What a user has touched is certain, so it stays at any threshold. What did not show stays too.
    """
    scores, kept = {(node.label, node.box): node.score for node in confident(nodes, threshold)}, []
    for label, corners in entered:
        points = np.nan_to_num(np.array(corners, float)).reshape(2, 2).clip(0, np.array(size) - 1)
        x1, y1, x2, y2 = np.sort(points, axis=0).round(1).ravel().tolist()
        kept.append(Node(label, (x1, y1, x2, y2), scores.get((label, (x1, y1, x2, y2)), 1.0)))
    return (*kept, *(node for node in nodes if node.score < threshold))
