"""An annotated image's ground truth beside what two evaluations predict for it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from PIL import Image

from sgg_core.analysis.comparison import STATUSES, Comparison
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.graphs.answers import Answers
from sgg_core.graphs.drawing import Drawing, Panel
from sgg_core.graphs.graph import Edge, Node, SceneGraph, Verdict, nodes_of
from sgg_core.runs.evaluation import labels_apart
from sgg_core.support import ragged
from sgg_core.support.lazy import cached_property

MOST_TRUE = 25  # triplets drawn at once; a table has room for all
UNCROWDED = 12  # triplets
COMMON = 10  # training triplets, from which one that is not annotated counts as plausible
OTHERS = 3


@dataclass(frozen=True, eq=False)
class SceneView:
    """Triplets are numbered within the image."""

    comparison: Comparison
    image: int  # a position among the scored images

    def __post_init__(self) -> None:
        if self.image not in (places := range(len(self.comparison.after.scenes))):
            raise InputError(f"The image must be a position from 0 to {places[-1]}, not {self.image!r}.")

    @cached_property
    def sides(self) -> tuple[Answers, Answers]:
        return Answers(self.comparison.before, self.image), Answers(self.comparison.after, self.image)

    @property
    def scene(self) -> Scenes:
        return self.sides[1].trial.scenes

    @cached_property
    def status(self) -> list[str]:
        rows = ragged.span(self.comparison.after.scenes.pairs.offsets, self.image)
        return [STATUSES[status] for status in self.comparison.status[rows]]

    @cached_property
    def _triplets(self) -> list[tuple[int, str, int]]:
        ends, names = self.scene.pairs.ends.tolist(), self.scene.vocabulary.predicates
        return [(s, names[predicate], o) for (s, o), predicate in zip(ends, self.scene.predicates)]

    @property
    def most_telling(self) -> int:
        """The first triplet that was fixed, else broken, else missed."""
        order = ["fixed", "broken", "still missed", "still hit"]
        return min(range(len(self.status)), key=lambda triplet: order.index(self.status[triplet]))

    def drawing(self, picture: Image.Image | None, focus: int | None = None, others: int = OTHERS) -> Drawing:
        """Each side shows its answer to every true triplet, and its `others` best triplets on other pairs."""
        true = self._true_edges(focus)
        nodes = list(nodes_of(self.scene.objects, self.scene.vocabulary))
        predicted = [self._answers(side, true) + self._others(side, nodes, others) for side in self.sides]
        width, height = self.scene.sizes[0].tolist()
        graph = partial(SceneGraph, width, height, tuple(nodes))
        annotated, before, after = map(graph, map(_merged, [[*true.values()], *predicted]))
        last, labels = self.comparison.after, labels_apart(self.comparison.before, self.comparison.after)
        source = f"{'Simulated scene' if last.run.simulated else 'Image'} {self.scene.image_ids[0]}"
        part = (
            f", triplets {min(true) + 1} to {max(true) + 1} of {len(self.status)}"
            if len(true) < len(self.status)
            else ""
        )
        panels = (
            Panel("Ground truth", annotated, f"{source}{part}; hit or missed after, at k = {last.k}"),
            Panel("Before", before, labels[0]),
            Panel("After", after.marked_against(before), labels[1]),
        )
        return Drawing(panels, picture, (*self.comparison.before.run.files, *last.run.files))

    def to_frame(self, names: dict[int, str]) -> pd.DataFrame:
        """Each true triplet, and each side's answer with its rank. `names` are a drawing's."""
        vocabulary = self.scene.vocabulary
        called = dict(enumerate(vocabulary.objects[label] for label in self.scene.objects.labels)) | names
        rows = [
            (called[subject], predicate, called[object_]) for subject, predicate, object_ in self._triplets
        ]
        frame = pd.DataFrame(rows, columns=["subject", "predicate", "object"]).assign(outcome=self.status)
        for name, side in zip(("before", "after"), self.sides):
            frame[name] = [
                f"{side.predicate(rank)} (#{rank + 1})" if rank >= 0 else "–" for rank in side.ranks
            ]
        return frame

    def pair_scores(self, triplet: int, most: int = 6) -> pd.DataFrame | None:
        """The true predicate's share of its pair's score, and the top predicates'. None without such a pair."""
        before, after = (side.shares(triplet) for side in self.sides)
        if before is None or after is None:
            return None
        shown = np.union1d(np.argsort(-np.maximum(before, after))[:most], self.scene.predicates[triplet])
        frame = pd.DataFrame({"before": 100 * before, "after": 100 * after}, self.scene.vocabulary.predicates)
        _, true, _ = self._triplets[triplet]
        return frame.iloc[shown].sort_values("before", ascending=False).rename({true: f"{true} (true)"})

    def _true_edges(self, focus: int | None) -> dict[int, Edge]:
        """Of a crowded image, the block of triplets that holds the one in focus."""
        hits, first = self.sides[1].hits, (focus or 0) // MOST_TRUE * MOST_TRUE
        drawn = range(len(hits))[first : first + MOST_TRUE]
        return {
            triplet: Edge(
                *self._triplets[triplet], 1.0, "hit" if hits[triplet] else "missed", focus=triplet == focus
            )
            for triplet in drawn
        }

    def _answers(self, side: Answers, true: dict[int, Edge]) -> list[Edge]:
        """Drawn between the true objects, which the predicted ones match."""
        edges = []
        for triplet, edge in true.items():
            if (rank := side.ranks[triplet]) >= 0:
                verdict: Verdict = "right" if side.is_right(rank) else self._verdict(side, rank) or "wrong"
                edges.append(replace(side.edge(rank, edge.ends, verdict), focus=edge.focus))
        return edges

    def _others(self, side: Answers, nodes: list[Node], count: int) -> list[Edge]:
        """Between objects that no annotation joins, either way. Those that match none are added to `nodes`."""
        annotated = set(map(frozenset, self.scene.pairs.ends.tolist()))
        edges: dict[tuple[tuple[int, int], str], Edge] = {}
        for rank in side.unannotated:
            if len(edges) == count:
                break
            subject, object_ = (side.node_among(nodes, row) for row in side.ends(rank))
            edge = side.edge(rank, (subject, object_), self._verdict(side, rank))
            if subject != object_ and {subject, object_} not in annotated:
                edges.setdefault((edge.ends, edge.predicate), edge)
        return list(edges.values())

    def _verdict(self, side: Answers, rank: int) -> Verdict:
        """For a triplet that is not annotated. There is none without training data to judge by."""
        if (training := self.comparison.after.run.training) is None:
            return ""
        if side.ranking.predicates[rank] < 0:
            return "wrong"
        return "plausible" if (training.triplet_codes == side.triplet_code(rank)).sum() >= COMMON else "wrong"


def _merged(edges: list[Edge]) -> tuple[Edge, ...]:
    """A triplet once, with its best score, and in focus if any of its copies is."""
    merged: dict[tuple[tuple[int, int], str], Edge] = {}
    for edge in sorted(edges, key=lambda edge: -edge.score):
        first = merged.setdefault((edge.ends, edge.predicate), edge)
        merged[edge.ends, edge.predicate] = replace(first, focus=first.focus or edge.focus)
    return tuple(merged.values())


def browsing_order(comparison: Comparison) -> np.ndarray:
    """The scored images that have a true triplet, those with a photo first."""
    after = comparison.after
    images = np.flatnonzero(np.diff(after.scenes.pairs.offsets))
    if after.run.dataset is None:
        return images
    photographed = after.run.dataset.has_photo(after.split, after.scenes)
    return images[np.argsort(~photographed[images], kind="stable")]


def opening_place(comparison: Comparison, order: np.ndarray) -> int:
    """The first place in `order` whose image shows both a fix and its cost, and is not crowded."""
    scenes = comparison.after.scenes
    fixed, broken = (
        np.bincount(scenes.triplet_images, comparison.status == STATUSES.index(status), len(scenes))
        for status in ("fixed", "broken")
    )
    both, clear = (fixed > 0) & (broken > 0), np.diff(scenes.pairs.offsets) <= UNCROWDED
    merit = 4 * both + 2 * (fixed > 0) + (clear & (fixed >= broken))
    return int(merit[order].argmax())


def next_with(comparison: Comparison, status: str, order: np.ndarray, place: int) -> tuple[int, int] | None:
    """The next place in `order`, going round, whose image has a triplet of that status, and that triplet."""
    scenes, fits = comparison.after.scenes, comparison.status == STATUSES.index(status)
    places = np.flatnonzero(np.isin(order, scenes.triplet_images[fits]))
    if not len(places):
        return None
    found = int(places[np.searchsorted(places, place, "right") % len(places)])
    return found, int(fits[ragged.span(scenes.pairs.offsets, order[found])].argmax())
