"""The graphs that a user's own model predicted, drawn as it ranks them. No ground truth is needed."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.data.boxes import BoxFormat, Frame
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Adjusted
from sgg_core.errors import InputError, option
from sgg_core.evaluation.ranking import rank_triplets
from sgg_core.formats.predictions.merging import distinct
from sgg_core.formats.writers.adjustment_file import adjustment_for
from sgg_core.graphs.drawing import Drawing, panels_of
from sgg_core.graphs.files import check_in_pixels
from sgg_core.graphs.graph import Edge, SceneGraph, nodes_of
from sgg_core.graphs.summary import RELATIONS, GraphOptions, check_threshold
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

    def drawing(
        self, image: int, photo: Photo | None, options: GraphOptions, threshold: float = 0
    ) -> Drawing:
        """With an adjustment, before and after it. Without a photo, the boxes stand on a blank."""
        check_threshold(threshold)
        found, size = self.predictions.of_photo(image, photo.size if photo else None)
        found = replace(found, scores=distinct(found))
        scores, vocabulary, facts = found.scores, found.vocabulary, found.provenance
        advice = f", or state their convention ({option('boxes')} and {option('frame')})"
        check_in_pixels(scores.objects.xyxy, size, f"{found.file_names[0]} in {found.name}", advice)
        sure = scores.objects.confidence >= threshold * scores.objects.confidence.max(initial=0)
        allowed = np.outer(sure[scores.pairs.ends].all(axis=1), options.sayable(vocabulary.predicates))
        nodes, unchanged = nodes_of(scores.objects, vocabulary), Adjustment.identity(allowed.shape[1])

        def graph(adjustment: Adjustment) -> SceneGraph:
            """A list of triplets stands as it is. Of probabilities, each pair gives its best predicate."""
            kept = replace(scores, foreground=adjustment.apply(scores.foreground) * allowed)
            ranking = rank_triplets(
                kept, unchanged, options.relations, 1 if facts.has_probabilities else None
            )
            values = ranking.scores if facts.ranked else ranking.scores * np.nan  # a list that gives none
            rows = zip(
                scores.pairs.ends[ranking.pairs].tolist(),
                found.predicate_names(ranking.pairs, ranking.predicates),
                values.tolist(),
            )
            edges = (Edge(s, name, o, score) for (s, o), name, score in rows)
            return SceneGraph(size[0], size[1], nodes, tuple(edges))

        about = [found.name, *(each.label for each in facts.adjustments), *["simulated"] * facts.simulated]
        graphs, subtitles = [graph(unchanged)], [" · ".join(about)]
        if self.adjustment:
            factors, adjusted = self.adjustment
            graphs.append(graph(factors))
            subtitles.append(adjusted.setting + " · fitted on simulated scenes" * adjusted.simulated)
        return Drawing(panels_of(graphs, subtitles), photo.picture if photo else None, self.sources)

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
        options = GraphOptions(relations, None if predicates is None else read_names(predicates))
        drawing = self.drawing(image, read_photo(photo), options, threshold)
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
    """Your own model's graph of a photo, in its own order. It needs no ground truth.

    `predictions` is a file or an imported run, in which the `photo` is found by its file name. With an exported
    `adjustment`, the graph is drawn before and after it. `data` names the classes if the file does not, and
    `boxes` and `frame` state how its boxes are written. At most `relations` are drawn, with only the given
    `predicates`, between objects that score at least `threshold` times the surest one.

    Raises `InputError` if a file cannot be read, the photo has no predictions, or its boxes do not fit it.

    >>> import json, tempfile
    >>> from sgg_assets import ASSETS
    >>> boxes = dict(subject_box=[170, 20, 410, 300], object_box=[80, 70, 480, 390])
    >>> said = dict(image="coffee.jpg", triplets=[dict(boxes, subject="cup", predicate="on", object="saucer")])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (file := Path(folder, "mine.jsonl")).write_text(json.dumps(said))
    ...     graph_predictions(ASSETS / "samples" / "coffee.jpg", file)
    Scene graph (mine.jsonl)
      cup on saucer
    """
    graphs = PredictedGraphs.open(
        RunSpec(str(data) if data else None, predictions=str(predictions), boxes=boxes, frame=frame)
    )
    graphs = graphs.adjusted(adjustment) if adjustment else graphs
    return graphs.of_photo(photo, relations, threshold, predicates)
