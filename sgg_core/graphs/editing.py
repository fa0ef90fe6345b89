"""A user's changes to a photo's boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from sgg_core import limits
from sgg_core.errors import InputError
from sgg_core.graphs.graph import Node
from sgg_core.vision.boxes import ious

Edits = dict[int, Node | None]  # None is a box that was deleted
SAME_PLACE = 0.7  # the IoU from which a box that is found anew is one that was there before


@dataclass
class EditedBoxes:
    """The boxes that were found in a photo, and the edits to them. Each box keeps its number for good."""

    size: tuple[int, int]
    found: dict[int, Node] = field(default_factory=dict)
    edits: Edits = field(default_factory=dict)
    history: list[Edits] = field(default_factory=list)  # the edits before each step, oldest first

    @property
    def next_number(self) -> int:
        return max(chain(self.found, self.edits, *self.history), default=-1) + 1

    def boxes(self, threshold: float = 0) -> dict[int, Node]:
        """What a user has touched is certain, so it shows at any threshold."""
        boxes = self.found | self.edits
        return {number: node for number, node in sorted(boxes.items()) if node and node.score >= threshold}

    def find(self, nodes: Sequence[Node]) -> None:
        """Replace what was found. A box in the place of an earlier one takes over its number and its edits."""
        earlier = [*self.found.items(), *((number, node) for number, node in self.edits.items() if node)]
        places = np.array([node.box for _, node in earlier], float).reshape(-1, 4)
        found, fresh = dict[int, Node](), self.next_number
        for node in nodes:
            overlaps = ious(np.array([node.box], float), places)[0] * [n not in found for n, _ in earlier]
            if overlaps.max(initial=0) >= SAME_PLACE:
                found[earlier[overlaps.argmax()][0]] = node
            else:
                found[fresh], fresh = node, fresh + 1
        self.found = found

    def put(self, number: int, label: str, box: Sequence[float]) -> None:
        """Add a box, or change the one with that number."""
        if not (label := " ".join(label.split())):
            raise InputError("A box needs a name.")
        limits.NAME_LENGTH.check(len(label), "The box's name")
        if number not in self.boxes():
            limits.OBJECTS.check(len(self.boxes()) + 1, "The photo")
        self._step(self.edits | {min(number, self.next_number): Node(label, self.clipped(box))})

    def clipped(self, box: Sequence[float]) -> tuple[float, float, float, float]:
        x1, y1, x2, y2 = np.clip(np.array(box, float), 0, np.array(self.size * 2) - 1).round(1).tolist()
        if not (x2 - x1 >= 1 and y2 - y1 >= 1):
            width, height = self.size
            raise InputError(
                f"A box needs x1 < x2 and y1 < y2, within the photo's {width} × {height} pixels."
            )
        return x1, y1, x2, y2

    def delete(self, number: int) -> None:
        if number in self.boxes():
            self._step(self.edits | {number: None})

    def restore(self) -> None:
        """Go back to what was found. This too can be undone."""
        self._step({})

    def undo(self) -> None:
        if self.history:
            self.edits = self.history.pop()

    def _step(self, edits: Edits) -> None:
        if edits != self.edits:
            self.history.append(self.edits)
            self.edits = edits
