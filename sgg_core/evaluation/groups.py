"""Head, middle and tail: predicates by how common they are in training."""

import numpy as np

GROUPS = ("head", "middle", "tail")
END_SHARE = 0.3  # DLFE's 15 / 20 / 15 of 50
TSCM_HEAD = 5


def commonest_first(counts: np.ndarray) -> np.ndarray:
    return np.argsort(-counts, kind="stable")


def group_of_predicates(counts: np.ndarray) -> np.ndarray:
    """Each predicate's position in GROUPS."""
    place, end = np.argsort(commonest_first(counts)), round(END_SHARE * len(counts))
    return (place >= end).astype(int) + (place >= len(counts) - end)


def group_members(counts: np.ndarray) -> dict[str, np.ndarray]:
    """The predicates of each group that has any."""
    group = group_of_predicates(counts)
    return {GROUPS[index]: np.flatnonzero(group == index) for index in np.unique(group)}


def priors(counts: np.ndarray) -> np.ndarray:
    """π: each predicate's share of the training triplets, with counts floored at 1."""
    floored = np.maximum(counts, 1)
    return floored / floored.sum()
