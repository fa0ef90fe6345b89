"""The graphs that a user's own model predicted, drawn as it ranks them. No ground truth is needed."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.catalog.imports import open_unannotated
from sgg_core.data.predictions import UnannotatedPredictions
from sgg_core.errors import InputError
from sgg_core.evaluation.ranking import rank_triplets
from sgg_core.formats.text import Row, read_json
from sgg_core.formats.writers.adjustment_file import adjustment_for
from sgg_core.graphs.answers import predicate_name
from sgg_core.graphs.drawing import Drawing, Panel
from sgg_core.graphs.files import check_in_pixels
from sgg_core.graphs.graph import Edge, SceneGraph, nodes_of
from sgg_core.graphs.summary import RELATIONS, Wanted
from sgg_core.runs.spec import RunSpec
from sgg_core.vision.names import Names, file_of, read_names
from sgg_core.vision.photo import BadPhoto, Photo, read_photo
from sgg_core.workspace.folders import expanded


class _Origin(Row):
    """What an exported adjustment says of itself."""

    setting: str = "Adjusted"
    simulated: bool = False


@dataclass(frozen=True, eq=False)
class PredictedGraphs:
    predictions: UnannotatedPredictions
    adjustment: Adjustment | None = None
    adjustment_label: str = "Adjusted"
    sources: tuple[Path, ...] = ()

    @staticmethod
    def open(source: str | Path, data: str | Path | None = None) -> "PredictedGraphs":
        spec = RunSpec(str(data) if data else None, predictions=str(source))
        predictions = open_unannotated(source, spec.open_dataset() if data else None)
        return PredictedGraphs(predictions, sources=tuple(spec.files()))

    def adjusted(self, file: str | Path) -> "PredictedGraphs":
        """With an exported adjustment."""
        adjustment = adjustment_for(self.predictions, path := expanded(file))
        origin = read_json(path, _Origin)
        label = f"{origin.setting} · fitted on simulated scenes" if origin.simulated else origin.setting
        return PredictedGraphs(self.predictions, adjustment, label, (*self.sources, path))

    def drawing(self, image: int, photo: Photo | None, wanted: Wanted, threshold: float = 0) -> Drawing:
        """With an adjustment, before and after it. Without a photo, the boxes stand on a blank."""
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be a number from 0 to 1, not {threshold}.")
        found, vocabulary = self.predictions, self.predictions.vocabulary
        size = photo.size if photo else found.frame(image)
        scores = found.in_pixels(image, size)
        check_in_pixels(scores.objects.xyxy, size, f"{found.file_names[image]} in {found.name}")
        sure = scores.objects.confidence >= threshold * scores.objects.confidence.max(initial=0)
        allowed = np.outer(sure[scores.pairs.ends].all(axis=1), wanted.among(vocabulary.predicates))
        nodes, unchanged = nodes_of(scores.objects, vocabulary), Adjustment.identity(allowed.shape[1])

        def graph(adjustment: Adjustment) -> SceneGraph:
            """A list of triplets stands as it is. Of probabilities, each pair gives its best predicate."""
            kept = replace(scores, foreground=adjustment.apply(scores.foreground) * allowed)
            ranking = rank_triplets(
                kept, unchanged, wanted.relations, graph_constraint=found.has_probabilities
            )
            values = ranking.scores if found.ranked else ranking.scores * np.nan  # a list that gives none
            rows = zip(scores.pairs.ends[ranking.pairs].tolist(), ranking.predicates, values.tolist())
            edges = (Edge(s, predicate_name(vocabulary, label), o, score) for (s, o), label, score in rows)
            return SceneGraph(size[0], size[1], nodes, tuple(edges))

        before = graph(unchanged)
        name = f"{found.name} · simulated" if found.simulated else found.name
        panels = [Panel("Before" if self.adjustment else "Scene graph", before, name)]
        if self.adjustment:
            panels.append(
                Panel("After", graph(self.adjustment).marked_against(before), self.adjustment_label)
            )
        return Drawing(tuple(panels), photo.picture if photo else None, self.sources)

    def of_photo(
        self,
        photo: str | Path,
        relations: int = RELATIONS,
        threshold: float = 0,
        predicates: Names | None = None,
    ) -> Drawing:
        """The image is found by the photo's file name."""
        try:
            image = self.predictions.position(photo)
        except InputError as problem:
            raise BadPhoto(str(problem)) from problem
        wanted = Wanted(relations, None if predicates is None else read_names(predicates))
        drawing = self.drawing(image, read_photo(photo), wanted, threshold)
        return replace(
            drawing, sources=(*self.sources, expanded(photo), *filter(None, [file_of(predicates)]))
        )


def graph_predictions(
    photo: str | Path,
    predictions: str | Path,
    adjustment: str | Path | None = None,
    *,
    data: str | Path | None = None,
    relations: int = RELATIONS,
    threshold: float = 0,
    predicates: Names | None = None,
) -> Drawing:
    """Your own model's graph of a photo. The arguments mean what the options of `sgg-lens graph` do."""
    graphs = PredictedGraphs.open(predictions, data)
    graphs = graphs.adjusted(adjustment) if adjustment else graphs
    return graphs.of_photo(photo, relations, threshold, predicates)
