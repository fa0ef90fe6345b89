"""One image's scene graph, in names and plain numbers."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sgg_core.data.masks import Masks
from sgg_core.data.objects import Objects
from sgg_core.data.vocabulary import Vocabulary

Box = tuple[float, float, float, float]  # x1, y1, x2, y2, in the photo's pixels

# A ground-truth relation is hit or missed. A predicted one is right, wrong, or not annotated yet plausible.
Verdict = Literal["", "hit", "missed", "right", "wrong", "plausible"]
# Against the graph before: the pair had another predicate there, or was not there at all.
Change = Literal["", "changed", "new"]


@dataclass(frozen=True)
class Node:
    """An object: its name, its box as x1, y1, x2, y2 in the photo's pixels, and a score from 0 to 1.

    Give nodes to `graph_photo` as its `objects`. That is where they are checked.

    >>> Node("cup", (40, 10, 60, 40))
    Node(label='cup', box=(40, 10, 60, 40), score=1.0)
    """

    label: str
    box: Box
    score: float = 1.0

    @property
    def has_box(self) -> bool:
        """A list may give an object none, and its corners are then NaN."""
        return not math.isnan(self.box[0])


@dataclass(frozen=True, kw_only=True)
class Segment(Node):
    """An object that is drawn by its mask, which covers the whole photo."""

    mask: Masks = field(repr=False)  # just its own


@dataclass(frozen=True)
class Edge:
    subject: int  # a position among the nodes
    predicate: str
    object: int
    score: float = 1.0
    verdict: Verdict = ""
    change: Change = ""
    focus: bool = False  # the one that the reader was sent to
    doubtful: bool = False  # the model, before any adjustment, finds this predicate unlikely

    @property
    def ends(self) -> tuple[int, int]:
        return self.subject, self.object


@dataclass(frozen=True)
class SceneGraph:
    """Graphs that are compared hold the same nodes."""

    width: float
    height: float
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...] = ()  # best first
    why_empty: str = ""  # where its nodes do not tell

    @property
    def related(self) -> set[int]:
        """The nodes that an edge touches."""
        return {end for edge in self.edges for end in edge.ends}

    @property
    def shortfall(self) -> str:
        """Why there is no edge, if there is none."""
        if self.edges:
            return ""
        return self.why_empty or {0: "No object was found.", 1: "Only one object, so no relation."}.get(
            len(self.nodes), "No relation was found."
        )

    def marked_against(self, before: "SceneGraph") -> "SceneGraph":
        """This graph, with each edge that `before` lacks marked as changed or new."""
        said = {(edge.ends, edge.predicate) for edge in before.edges}
        pairs = {ends for ends, _ in said}
        pairs |= {ends[::-1] for ends in pairs - {edge.ends for edge in self.edges}}  # turned around

        def change(edge: Edge) -> Change:
            return "" if (edge.ends, edge.predicate) in said else "changed" if edge.ends in pairs else "new"

        return replace(self, edges=tuple(replace(edge, change=change(edge)) for edge in self.edges))


def nodes_of(objects: Objects, vocabulary: Vocabulary) -> tuple[Node, ...]:
    rows = zip(objects.labels, objects.xyxy.astype(float).round(1).tolist(), objects.confidence.tolist())
    nodes = tuple(Node(vocabulary.objects[label], tuple(box), score) for label, box, score in rows)
    if not (masks := objects.masks):
        return nodes
    return tuple(
        Segment(**vars(node), mask=masks.take(slice(row, row + 1))) for row, node in enumerate(nodes)
    )


def shown_names(graphs: Sequence[SceneGraph]) -> dict[int, str]:
    """The nodes that the graphs relate (all, if they relate none), numbered where labels are the same."""
    nodes = graphs[0].nodes
    shown = sorted(set().union(*(graph.related for graph in graphs))) or range(len(nodes))
    total, seen, names = Counter(nodes[node].label for node in shown), Counter[str](), {}
    for node in shown:
        seen[label := nodes[node].label] += 1
        names[node] = f"{label} {seen[label]}" if total[label] > 1 else label
    return names
