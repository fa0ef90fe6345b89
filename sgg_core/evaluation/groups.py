"""Groups of true triplets: head, middle and tail by their predicates' counts in training, and the user's own."""

from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from sgg_core.data.protocol import PROTOCOLS, Protocol
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError, option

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


class Members(NamedTuple):
    """The labels of a group's predicates, or else of its object classes."""

    predicates: np.ndarray | None = None
    objects: np.ndarray | None = None

    def holds(self, triplet_labels: np.ndarray) -> np.ndarray:
        """A triplet is in a group of objects if both its subject and its object are."""
        if self.objects is None:
            return np.isin(triplet_labels[:, 1], np.asarray(self.predicates))
        return np.isin(triplet_labels[:, 0], self.objects) & np.isin(triplet_labels[:, 2], self.objects)


def own_groups(protocol: Protocol, vocabulary: Vocabulary) -> dict[str, Members]:
    """Names may be in any case. A group whose names are all predicates is one of predicates."""
    groups = {}
    for group, names in protocol.groups:
        predicates, objects = (_labels(names, known) for known in (vocabulary.predicates, vocabulary.objects))
        are_objects = (objects >= 0).sum() > (predicates >= 0).sum()
        labels, known = (objects, vocabulary.objects) if are_objects else (predicates, vocabulary.predicates)
        if labels.min() < 0 and (group, names) in PROTOCOLS[protocol.name].rules.groups:
            raise InputError(
                f"The protocol {protocol.name} names VG150's novel classes, and this dataset lacks some of them. "
                f"Give your own as the groups novel-object and novel-relation ({option('groups')})."
            )
        if labels.min() < 0:
            name, kind = names[labels.argmin()], "object class" if are_objects else "predicate"
            nearest = ", ".join(map(repr, get_close_matches(name, known, cutoff=0)))
            raise InputError(f"The group {group!r} lists {name!r}, which is no {kind} here. Try {nearest}.")
        groups[group] = Members(objects=labels) if are_objects else Members(np.unique(labels))
    return groups


def _labels(names: tuple[str, ...], known: tuple[str, ...]) -> np.ndarray:
    label = {name.casefold(): n for n, name in enumerate(known)} | {name: n for n, name in enumerate(known)}
    return np.array([label.get(name, label.get(name.casefold(), -1)) for name in names])
