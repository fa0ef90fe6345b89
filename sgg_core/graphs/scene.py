"""An annotated image's ground truth beside what two evaluations predict for it."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from sgg_core.adjustment import Adjustment, adjustment_of
from sgg_core.analysis.comparison import STATUSES, Comparison
from sgg_core.catalog.datasets import fetch_photo
from sgg_core.data.identity import stem
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError, option
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.matching import MIN_IOU
from sgg_core.evaluation.ranking import Ranking
from sgg_core.graphs.browsing import ROW_PAIRS, made_finer
from sgg_core.graphs.drawing import Drawing, Panel, panels_of
from sgg_core.graphs.graph import Edge, Node, SceneGraph, Verdict, nodes_of
from sgg_core.graphs.render.layout import Ends, Layout, lay_out_within
from sgg_core.runs.evaluation import Evaluation, labels_apart
from sgg_core.support import ragged
from sgg_core.support.lazy import cached_property
from sgg_core.vision.boxes import fractions, ious
from sgg_core.vision.photo import KEPT_SIDE, read_photo

MOST_TRUE = 25  # triplets drawn at once; a table has room for all
ROW_ROOM = 250, 250  # for each graph of a row. Four rows and a caption then fit a page
COMMON = 10  # training triplets, from which one that is not annotated counts as plausible
OTHERS = 3


@dataclass(frozen=True, eq=False)
class SceneView:
    """One annotated image's ground truth, beside what the two sides of a `comparison` predict for it.

    `image` is a position in `comparison.after.scenes`, not an id; any other value raises `InputError`. Triplets
    are numbered within the image.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:50", alpha=0)
    >>> view = SceneView(Comparison(run.evaluate(), run.evaluate("prior")), 0)
    >>> [panel.title for panel in view.drawing(None).panels]
    ['Ground truth', 'Before', 'After']
    """

    comparison: Comparison
    image: int

    def __post_init__(self) -> None:
        if self.image not in (places := range(len(self.comparison.after.scenes))):
            raise InputError(f"The image must be a position from 0 to {places[-1]}, not {self.image!r}.")

    @cached_property
    def _sides(self) -> list["_ImageRanking"]:
        before, after = self.comparison.before, self.comparison.after
        return [_ImageRanking(side, self.image, after.run.training) for side in (before, after)]

    @property
    def scene(self) -> Scenes:
        return self._sides[1].trial.scenes

    @property
    def image_id(self) -> str:
        return str(self.scene.image_ids[0])

    def photo(self, download: bool = True) -> Path | None:
        after = self.comparison.after
        dataset = after.run.dataset
        return fetch_photo(dataset, after.split, self.scene.file_names[0], download) if dataset else None

    def picture(self, photo: Path | None, side: int = KEPT_SIDE) -> Image.Image | None:
        return read_photo(photo, annotated=self.scene.sizes[0].tolist(), side=side).picture if photo else None

    @cached_property
    def status(self) -> list[str]:
        return [STATUSES[status] for status in self.comparison.status[self._rows]]

    @property
    def _rows(self) -> slice:
        return ragged.span(self.comparison.after.scenes.pairs.offsets, self.image)

    @cached_property
    def _triplets(self) -> list[tuple[int, str, int]]:
        ends, names = self.scene.pairs.ends.tolist(), self.scene.vocabulary.predicates
        return [(s, names[predicate], o) for (s, o), predicate in zip(ends, self.scene.predicates)]

    @property
    def most_telling(self) -> int:
        """The first triplet whose predicate became finer and right, else one that was fixed, broken or missed."""
        return self._by_interest[0]

    @cached_property
    def _by_interest(self) -> list[int]:
        """Fixed and broken triplets take turns, so that a row hides no cost. Then come their neighbours."""
        finer, before = made_finer(self.comparison)[self._rows], self._sides[0].ranks
        kinds = [["fixed", "broken", "still missed", "still hit"].index(status) for status in self.status]
        order = sorted(range(len(kinds)), key=lambda t: (kinds[t], not finer[t], before[t] < 0))
        repeats = _turns(order, [(kind, predicate) for kind, (_, predicate, _) in zip(kinds, self._triplets)])
        turn, ends = _turns(sorted(order, key=repeats.__getitem__), kinds), self.scene.pairs.ends
        changed = np.array(kinds) < 2
        apart = np.isin(ends, ends[changed]).sum(axis=1) == 0
        return sorted(order, key=lambda t: (not changed[t], apart[t], turn[t], kinds[t]))

    def drawing(self, picture: Image.Image | None, focus: int | None = None, others: int = OTHERS) -> Drawing:
        """Each side shows its answer to every true triplet, and its `others` best triplets on other pairs.

        `picture` is the image's photo, or None for a blank. The true triplet `focus` is highlighted.
        """
        hits, first = self._sides[1].hits, (focus or 0) // MOST_TRUE * MOST_TRUE
        drawn = range(len(hits))[first : first + MOST_TRUE]  # the block that holds the one in focus
        true = {
            triplet: replace(edge, verdict="hit" if hits[triplet] else "missed")
            for triplet, edge in self._true_edges(drawn, focus).items()
        }
        part = f", triplets {first + 1} to {drawn.stop} of {len(hits)}" * (len(drawn) < len(hits))
        about = f"{self._name}{part}; hit or missed after, at k = {self.comparison.after.k}"
        return self._drawing(true, about, picture, others)

    def row(self, picture: Image.Image | None, focus: int | None = None, pairs: int = ROW_PAIRS) -> Drawing:
        """The same for at most so many annotated `pairs`: those of most interest that fit a row untangled."""
        ends = [(subject, object_) for subject, _, object_ in self._triplets]
        pairs = min(pairs, 2 * ROW_PAIRS)  # more never fit, and each try takes time
        wanted = list(dict.fromkeys(ends[triplet] for triplet in self._by_interest))[:pairs]
        drawn, layout = self._fitted(wanted)
        if focus is not None and focus not in drawn:  # otherwise choosing a triplet moves nothing
            drawn, layout = self._fitted(list(dict.fromkeys([ends[focus], *wanted]))[:pairs])
        outcomes = dict(zip(self._triplets, self.status))  # a triplet that is listed twice is drawn once
        changes = ", ".join(f"{[*outcomes.values()].count(each)} {each}" for each in ("fixed", "broken"))
        shown = len({self._triplets[triplet] for triplet in drawn})
        part = f"\n{shown} of {len(outcomes)} triplets drawn" * (shown < len(outcomes))
        about = f"{self._name}: {changes}{part}"
        row = self._drawing(self._true_edges(drawn, focus), about, picture)
        panels = (replace(panel, graph=_ticked_by(panel.graph, row.graphs[0])) for panel in row.panels)
        return replace(row, panels=tuple(panels), placed=layout)

    def _fitted(self, pairs: list[Ends]) -> tuple[list[int], Layout | None]:
        """The triplets of as many of the first pairs as fit, or else those of the very first."""
        for count in range(len(pairs), 0, -1):
            drawn = [t for t, (s, _, o) in enumerate(self._triplets) if (s, o) in pairs[:count]]
            if layout := lay_out_within(self._drawing(self._true_edges(drawn)).graphs, ROW_ROOM):
                break
        return drawn, layout

    @property
    def _name(self) -> str:
        return f"{'Simulated scene' if self.comparison.after.run.simulated else 'Image'} {self.image_id}"

    def _drawing(
        self, true: dict[int, Edge], about: str = "", picture: Image.Image | None = None, others: int = 0
    ) -> Drawing:
        before, after = self.comparison.before, self.comparison.after
        nodes = list(nodes_of(self.scene.objects, self.scene.vocabulary))
        predicted = [side.answers(true) + side.others(nodes, others) for side in self._sides]
        width, height = self.scene.sizes[0].tolist()
        graph = partial(
            SceneGraph, width, height, tuple(nodes), why_empty=f"No such pair in the top {after.k}."
        )
        annotated, *graphs = map(graph, map(_merged, [[*true.values()], *predicted]))
        panels = Panel("Ground truth", annotated, about), *panels_of(graphs, labels_apart(before, after))
        return Drawing(panels, picture, (*before.run.files, *after.run.files))

    def to_frame(self, names: dict[int, str]) -> pd.DataFrame:
        """Each true triplet, and each side's answer with its rank. `names` are a drawing's."""
        labels = [self.scene.vocabulary.objects[label] for label in self.scene.objects.labels]
        drawn = [node for node in names if node < len(labels)]
        order = list(dict.fromkeys([*drawn, *self.scene.pairs.ends.ravel().tolist()]))
        called = {  # one that is not drawn must not pass for one that is
            node: f"{labels[node]} {turn + 1}" if turn else labels[node]
            for node, turn in _turns(order, labels).items()
        } | names
        rows = [
            (called[subject], predicate, called[object_]) for subject, predicate, object_ in self._triplets
        ]
        frame = pd.DataFrame(rows, columns=["subject", "predicate", "object"]).assign(outcome=self.status)
        for name, side in zip(("before", "after"), self._sides):
            frame[name] = [
                f"{side.predicate(rank)} (#{rank + 1})" if rank >= 0 else "–" for rank in side.ranks
            ]
        return frame

    def pair_scores(self, triplet: int, most: int = 6) -> pd.DataFrame | None:
        """The true predicate's share of its pair's score, and the top predicates'. None without such a pair."""
        before, after = (side.shares(triplet) for side in self._sides)
        if before is None or after is None:
            return None
        shown = np.union1d(np.argsort(-np.maximum(before, after))[:most], self.scene.predicates[triplet])
        frame = pd.DataFrame({"before": 100 * before, "after": 100 * after}, self.scene.vocabulary.predicates)
        _, true, _ = self._triplets[triplet]
        return frame.iloc[shown].sort_values("before", ascending=False).rename({true: f"{true} (true)"})

    def _true_edges(self, drawn: Iterable[int], focus: int | None = None) -> dict[int, Edge]:
        return {triplet: Edge(*self._triplets[triplet], focus=triplet == focus) for triplet in drawn}


@dataclass(frozen=True, eq=False)
class _ImageRanking:
    """What one evaluation predicts for one image, in the evaluator's own ranking. A rank counts from 0."""

    evaluation: Evaluation
    image: int
    training: Scenes | None  # tells which unannotated triplets are plausible

    @cached_property
    def trial(self) -> MatchedScores:
        whole, images = self.evaluation.trial, np.array([self.image])
        return MatchedScores(whole.scenes.take(images), whole.scores.take(images), whole.protocol)

    @cached_property
    def adjustment(self) -> Adjustment:
        return adjustment_of(self.evaluation.fitted, self.image)

    @cached_property
    def ranking(self) -> Ranking:
        evaluation = self.evaluation
        return self.trial.ranking(self.adjustment, evaluation.k, evaluation.graph_constraint)

    @cached_property
    def hits(self) -> np.ndarray:
        return self.evaluation.hits[self._triplets]

    @cached_property
    def ranks(self) -> np.ndarray:
        """For each true triplet: the rank of its hit, else of the best triplet on its objects, else −1."""
        matches, none = self.trial.matches, len(self.ranking.pairs)
        of_pair, best = np.full(len(self.trial.scores.pairs), none), np.full(len(self.hits), none)
        np.minimum.at(of_pair, self.ranking.pairs, np.arange(none))
        np.minimum.at(best, matches.triplets, of_pair[matches.pairs])
        return np.select([self.hits, best < none], [self.evaluation.outcome.ranks[self._triplets], best], -1)

    def predicate(self, rank: int) -> str:
        if (label := self.ranking.predicates[rank]) >= 0 or not (unknown := self.trial.scores.unknown):
            return self.trial.scenes.vocabulary.predicates[label]
        return unknown.names[unknown.predicates[self.ranking.pairs[rank]]]

    def answers(self, true: dict[int, Edge]) -> list[Edge]:
        """Its answer to each true triplet, drawn between the true objects, which the predicted ones match."""
        edges, matches = [], self.trial.matches
        for triplet, edge in true.items():
            if (rank := self.ranks[triplet]) >= 0:
                # Where true boxes coincide, it may miss this triplet and hit another.
                of_pair = matches.triplets[matches.pairs == self.ranking.pairs[rank]]
                is_right = self.ranking.predicates[rank] in self.trial.scenes.predicates[of_pair]
                verdict: Verdict = "right" if is_right else self._verdict(rank) or "wrong"
                edges.append(replace(self._edge(rank, *edge.ends, verdict), focus=edge.focus))
        return edges

    def others(self, nodes: list[Node], count: int) -> list[Edge]:
        """Between objects that no annotation joins, either way. Those that match none are added to `nodes`."""
        scene, predicted = (
            self.trial.scenes,
            nodes_of(self.trial.scores.objects, self.trial.scenes.vocabulary),
        )
        annotated = set(map(frozenset, scene.pairs.ends.tolist()))
        edges: dict[tuple[tuple[int, int], str], Edge] = {}
        for rank in np.flatnonzero(~np.isin(self.ranking.pairs, self.trial.matches.pairs)).tolist():
            if len(edges) == count:
                break
            if self.trial.protocol.match != "names" and not all(
                predicted[row].has_box for row in self._ends(rank)
            ):
                continue  # it is malformed, and has no place in the picture
            subject, object_ = (
                _place_among(nodes, predicted[row], scene.sizes[0]) for row in self._ends(rank)
            )
            edge = self._edge(rank, subject, object_, self._verdict(rank))
            if subject != object_ and {subject, object_} not in annotated:
                edges.setdefault((edge.ends, edge.predicate), edge)
        return list(edges.values())

    def shares(self, triplet: int) -> np.ndarray | None:
        """(K,): the adjusted scores of the pair that answers a true triplet, summing to 1."""
        rank, (triplets, own_pairs) = self.ranks[triplet], self.trial.own_pairs
        pairs = self.ranking.pairs[[rank]] if rank >= 0 else own_pairs[triplets == triplet]
        adjusted = self.adjustment.apply(self.trial.scores.foreground[pairs]).ravel()
        return adjusted / adjusted.sum() if adjusted.any() else None

    def _ends(self, rank: int) -> list[int]:
        return self.trial.scores.pairs.ends[self.ranking.pairs[rank]].tolist()

    def _edge(self, rank: int, subject: int, object_: int, verdict: Verdict) -> Edge:
        return Edge(subject, self.predicate(rank), object_, float(self.ranking.scores[rank]), verdict)

    def _verdict(self, rank: int) -> Verdict:
        """For a triplet that is not annotated. There is none without training data to judge by."""
        if self.training is None:
            return ""
        if (predicate := self.ranking.predicates[rank]) < 0:
            return "wrong"
        subject, object_ = self.trial.scores.objects.labels[self._ends(rank)]
        code = self.trial.scenes.vocabulary.triplet_codes(subject, predicate, object_)
        return "plausible" if (self.training.triplet_codes == code).sum() >= COMMON else "wrong"

    @property
    def _triplets(self) -> slice:
        return ragged.span(self.evaluation.scenes.pairs.offsets, self.image)


def _place_among(nodes: list[Node], found: Node, size: np.ndarray) -> int:
    """Where a predicted object is in `nodes`, to which it is added if none of its name lies on it.

    One without a box may be any of its name.
    """
    xyxy = fractions(np.array([node.box for node in [found, *nodes]]), size)
    overlap = np.nan_to_num(ious(xyxy[:1], xyxy[1:])[0], nan=1) * [
        node.label == found.label for node in nodes
    ]
    if overlap.max() >= MIN_IOU:
        return int(overlap.argmax())
    nodes.append(found)
    return len(nodes) - 1


def _turns(order: list[int], groups: Sequence[Hashable]) -> dict[int, int]:
    """How many of its own group come before each item of `order`."""
    counters: dict[Hashable, Iterator[int]] = defaultdict(itertools.count)
    return {item: next(counters[groups[item]]) for item in order}


def _ticked_by(graph: SceneGraph, truth: SceneGraph) -> SceneGraph:
    """Without the ticks for hits on coinciding objects, which would seem to contradict this part of the truth."""
    true = {(edge.ends, edge.predicate) for edge in truth.edges}
    edges = (
        replace(edge, verdict="")
        if edge.verdict == "right" and (edge.ends, edge.predicate) not in true
        else edge
        for edge in graph.edges
    )
    return replace(graph, edges=tuple(edges))


def _merged(edges: list[Edge]) -> tuple[Edge, ...]:
    """A triplet once, with its best score, and in focus if any of its copies is."""
    merged: dict[tuple[tuple[int, int], str], Edge] = {}
    for edge in sorted(edges, key=lambda edge: -edge.score):
        first = merged.setdefault((edge.ends, edge.predicate), edge)
        merged[edge.ends, edge.predicate] = replace(first, focus=first.focus or edge.focus)
    return tuple(merged.values())


def position_of(comparison: Comparison, image_id: str) -> int:
    """Of an image that can be drawn, given its id or its photo's name."""
    after = comparison.after
    for wanted in (image_id, stem(image_id)):
        for image in np.flatnonzero(after.scenes.image_ids == wanted).tolist():
            if after.scenes.pairs.offsets[image] < after.scenes.pairs.offsets[image + 1]:
                return image
            raise InputError(f"The image {image_id!r} has no true triplet to draw. Choose another.")
    raise InputError(
        f"The image {image_id[:80]!r} is not among the {len(after.scenes):,} scored here, of the {after.split} "
        f"split. Give an id such as {after.scenes.image_ids[0]}, or another split ({option('split')})."
    )
