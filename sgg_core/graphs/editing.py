"""A user's changes to a photo's boxes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from uuid import uuid4

import numpy as np

from sgg_core.graphs.graph import Node
from sgg_core.graphs.photos import Sight
from sgg_core.models.card import ModelCard

Entered = Iterable[tuple[str, Sequence[float]]]  # labels, each with two opposite corners


@dataclass
class Sheet:
    """One user's work on one photo."""

    sight: Sight
    names: tuple[str, ...] = ()  # that a box may have
    counts: tuple[int, ...] = ()  # of each name in the model's training, which weigh the detector's scores
    found: tuple[Node, ...] = ()
    nodes: tuple[Node, ...] = ()
    problem: Exception | None = None  # why nothing could be detected
    key: str = field(default_factory=lambda: uuid4().hex)

    @property
    def edited(self) -> bool:
        return self.nodes != self.found

    def is_for(self, card: ModelCard) -> bool:
        """Whether this model would find the objects that were found."""
        return (self.names, self.counts) == (card.vocabulary.objects, tuple(card.object_counts))

    def start(self, card: ModelCard, found: tuple[Node, ...]) -> None:
        """Edits are kept unless the names change. Boxes entered while nothing was found join what is."""
        if not self.edited or self.names != card.vocabulary.objects:
            self.nodes = found
        elif not self.found:
            self.nodes += found
        self.names, self.counts, self.found = card.vocabulary.objects, tuple(card.object_counts), found

    def ask_again(self) -> None:
        """Have the objects sought again, as if for another model."""
        self.counts = ()

    def undo(self) -> None:
        self.nodes = self.found

    def enter(self, boxes: Entered, threshold: float) -> None:
        known = [(label, box) for label, box in boxes if label in self.names]
        self.nodes = revised(self.nodes, threshold, known, self.sight.photo.size)

    def first_guess(self, card: ModelCard, box: Sequence[float]) -> str:
        """A name for a new box: the commonest, where there is no detector to ask."""
        return self.names[card.object_counts.argmax()] if self.problem else self.sight.name_of(card, box)


def confident(nodes: Sequence[Node], threshold: float) -> tuple[Node, ...]:
    return tuple(node for node in nodes if node.score >= threshold)


def revised(
    nodes: Sequence[Node], threshold: float, entered: Entered, size: tuple[int, int]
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
