"""The graphs that a user's own model predicted, drawn as it ranks them. No ground truth is needed."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.data.boxes import BoxFormat, Frame
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Adjusted
from sgg_core.errors import InputError
from sgg_core.evaluation.ranking import rank_triplets
from sgg_core.formats.predictions.merging import distinct
from sgg_core.formats.writers.adjustment_file import adjustment_for
from sgg_core.graphs.drawing import Drawing, Panel
from sgg_core.graphs.files import check_in_pixels
from sgg_core.graphs.graph import Edge, SceneGraph, nodes_of
from sgg_core.graphs.summary import RELATIONS, GraphOptions
from sgg_core.runs.spec import RunSpec
from sgg_core.vision.names import Names, file_of, read_names
from sgg_core.vision.photo import BadPhoto, Photo, read_photo
from sgg_core.workspace.folders import expanded


@dataclass(frozen=True, eq=False)
class PredictedGraphs:
    predictions: Predictions
    adjustment: tuple[Adjustment, Adjusted] | None = None
    sources: tuple[Path, ...] = ()

    @staticmethod
    def open(spec: RunSpec) -> "PredictedGraphs":
        return PredictedGraphs(spec.open_unscored(), sources=tuple(spec.files()))

    def adjusted(self, file: str | Path) -> "PredictedGraphs":
        """With an exported adjustment."""
        path = expanded(file)
        return PredictedGraphs(
            self.predictions, adjustment_for(self.predictions, path), (*self.sources, path)
        )

    def drawing(self, image: int, photo: Photo | None, wanted: GraphOptions, threshold: float = 0) -> Drawing:
        """With an adjustment, before and after it. Without a photo, the boxes stand on a blank."""
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be a number from 0 to 1, not {threshold}.")
        found, size = self.predictions.of_photo(image, photo.size if photo else None)
        found = replace(found, scores=distinct(found))
        scores, vocabulary, facts = found.scores, found.vocabulary, found.provenance
        advice = ", or state their convention (--boxes and --frame)"
        check_in_pixels(scores.objects.xyxy, size, f"{found.file_names[0]} in {found.name}", advice)
        sure = scores.objects.confidence >= threshold * scores.objects.confidence.max(initial=0)
        allowed = np.outer(sure[scores.pairs.ends].all(axis=1), wanted.among(vocabulary.predicates))
        nodes, unchanged = nodes_of(scores.objects, vocabulary), Adjustment.identity(allowed.shape[1])

        def graph(adjustment: Adjustment) -> SceneGraph:
            """A list of triplets stands as it is. Of probabilities, each pair gives its best predicate."""
            kept = replace(scores, foreground=adjustment.apply(scores.foreground) * allowed)
            ranking = rank_triplets(
                kept, unchanged, wanted.relations, graph_constraint=facts.has_probabilities
            )
            values = ranking.scores if facts.ranked else ranking.scores * np.nan  # a list that gives none
            rows = zip(
                scores.pairs.ends[ranking.pairs].tolist(),
                found.predicate_names(ranking.pairs, ranking.predicates),
                values.tolist(),
            )
            edges = (Edge(s, name, o, score) for (s, o), name, score in rows)
            return SceneGraph(size[0], size[1], nodes, tuple(edges))

        before = graph(unchanged)
        about = [found.name, *(each.label for each in facts.adjustments), *["simulated"] * facts.simulated]
        panels = [Panel("Before" if self.adjustment else "Scene graph", before, " · ".join(about))]
        if self.adjustment:
            factors, adjusted = self.adjustment
            label = adjusted.setting + " · fitted on simulated scenes" * adjusted.simulated
            panels.append(Panel("After", graph(factors).marked_against(before), label))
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
        wanted = GraphOptions(relations, None if predicates is None else read_names(predicates))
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
    boxes: BoxFormat | None = None,
    frame: Frame | None = None,
    relations: int = RELATIONS,
    threshold: float = 0,
    predicates: Names | None = None,
) -> Drawing:
    """Your own model's graph of a photo. The arguments mean what the options of `sgg-lens graph` do."""
    graphs = PredictedGraphs.open(
        RunSpec(str(data) if data else None, predictions=str(predictions), boxes=boxes, frame=frame)
    )
    graphs = graphs.adjusted(adjustment) if adjustment else graphs
    return graphs.of_photo(photo, relations, threshold, predicates)
