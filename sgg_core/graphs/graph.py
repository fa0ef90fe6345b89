"""One image's scene graph, in names and plain numbers."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

Box = tuple[float, float, float, float]  # x1, y1, x2, y2, in the photo's pixels

# A true relation is hit or missed. A predicted one is right, wrong, or not annotated yet plausible.
Verdict = Literal["", "hit", "missed", "right", "wrong", "plausible"]
# Against the graph before: the pair had another predicate there, or was not there at all.
Change = Literal["", "changed", "new"]


@dataclass(frozen=True)
class Node:
    label: str
    box: Box
    score: float = 1.0


@dataclass(frozen=True)
class Edge:
    subject: int  # a position among the nodes
    predicate: str
    object: int
    score: float = 1.0
    verdict: Verdict = ""
    change: Change = ""
    focus: bool = False  # the one that the reader was sent to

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

    @property
    def names(self) -> list[str]:
        """The labels, numbered where several nodes have the same."""
        total, seen, names = Counter(node.label for node in self.nodes), Counter[str](), []
        for node in self.nodes:
            seen[node.label] += 1
            names.append(f"{node.label} {seen[node.label]}" if total[node.label] > 1 else node.label)
        return names

    @property
    def triplets(self) -> list[tuple[str, str, str]]:
        names = self.names
        return [(names[edge.subject], edge.predicate, names[edge.object]) for edge in self.edges]

    def __str__(self) -> str:
        return "\n".join(" ".join(triplet) for triplet in self.triplets)

    def marked_against(self, before: "SceneGraph") -> "SceneGraph":
        """This graph, with each edge that `before` lacks marked as changed or new."""
        said = {(edge.ends, edge.predicate) for edge in before.edges}
        pairs = {ends for ends, _ in said}

        def change(edge: Edge) -> Change:
            return "" if (edge.ends, edge.predicate) in said else "changed" if edge.ends in pairs else "new"

        return replace(self, edges=tuple(replace(edge, change=change(edge)) for edge in self.edges))


def related_only(*graphs: SceneGraph) -> list[SceneGraph]:
    """The graphs without the nodes that no edge of any of them touches."""
    kept = sorted({end for graph in graphs for edge in graph.edges for end in edge.ends})
    moved = {old: new for new, old in enumerate(kept)}
    return [
        replace(
            graph,
            nodes=tuple(graph.nodes[node] for node in kept),
            edges=tuple(replace(e, subject=moved[e.subject], object=moved[e.object]) for e in graph.edges),
        )
        for graph in graphs
    ]
