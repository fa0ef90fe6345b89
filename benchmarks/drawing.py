"""Drawings and their pages on crowded scenes, in CPU seconds: python -m benchmarks.drawing"""

import time
from collections.abc import Callable

import numpy as np
from PIL import Image

from sgg_core.adjustment import adjustment_of
from sgg_core.analysis.comparison import Comparison
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.debias.setting import TSCM
from sgg_core.graphs.drawing import Drawing, Panel
from sgg_core.graphs.graph import SceneGraph, nodes_of
from sgg_core.graphs.photos import PhotoAnalysis
from sgg_core.graphs.predicted import PredictedGraphs
from sgg_core.graphs.render import layout
from sgg_core.graphs.scene import SceneView
from sgg_core.graphs.summary import GraphOptions
from sgg_core.models.store import find_model
from sgg_core.runs.from_predictions import imported_run
from sgg_core.runs.spec import RunSpec
from sgg_core.vision.photo import Photo

SIZES = [(10, 10), (100, 200), (300, 2_000), (500, 20_000)]  # objects, and ground truth triplets
IMAGES, SIZE = 2, (1024, 768)


def crowded(objects: int, triplets: int) -> Predictions:
    """Random boxes, triplets and scores."""
    random, vocabulary = np.random.default_rng(0), find_model().vocabulary
    corners = random.random((IMAGES * objects, 2)) * SIZE * 0.8
    xyxy = np.hstack([corners, corners + 10 + random.random(corners.shape) * 140]).astype(np.float32)
    labels = random.integers(len(vocabulary.objects), size=len(xyxy), dtype=np.int32)
    boxes = Objects(np.arange(IMAGES + 1) * objects, xyxy, labels, np.ones(len(xyxy), np.float32))
    pairs, ids = Pairs.between(boxes), np.arange(IMAGES).astype(str)
    rows = random.integers(pairs.offsets[1], size=(IMAGES, triplets)) + pairs.offsets[:-1, None]
    annotated = Pairs(np.arange(IMAGES + 1) * triplets, pairs.ends[rows.ravel()])
    predicates = random.integers(len(vocabulary.predicates), size=rows.size, dtype=np.int32)
    scenes = Scenes(vocabulary, ids, ids, np.float32([SIZE] * IMAGES), boxes, annotated, predicates)
    values = random.random((len(pairs), len(vocabulary.predicates)), np.float32) ** 8
    return Predictions.of(
        Scores("predcls", boxes, pairs, values, values[:, 0]), scenes, Provenance(model="crowded")
    )


def seconds(work: Callable[[], object]) -> float:
    work()
    layout._annealed.cache_clear()
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(predictions: Predictions) -> dict[str, float]:
    run = imported_run(predictions)
    comparison = Comparison(run.evaluate(), run.evaluate("prior"))
    first = predictions.scenes.take(np.array([0]))
    boxes = SceneGraph(*SIZE, nodes_of(first.objects, first.vocabulary))

    def scenes_page() -> None:
        view = SceneView(comparison, 0)
        drawing = view.row(None, view.most_telling)
        drawing.svg(), view.to_frame(drawing.names), view.pair_scores(view.most_telling)

    analysis = PhotoAnalysis(Photo("blank", SIZE, Image.new("RGB", SIZE)))
    own = PredictedGraphs(
        predictions, (adjustment_of(comparison.after.fitted, 0), comparison.after.adjustments[-1])
    )

    return {
        "Your photo": seconds(
            lambda: analysis.compare(RunSpec(alpha=5), TSCM, boxes.nodes, check=False).svg()
        ),
        "own graphs": seconds(lambda: own.drawing(0, analysis.photo, GraphOptions()).svg()),
        "Scenes": seconds(scenes_page),
        "PNG": seconds(lambda: SceneView(comparison, 0).drawing(None).export("png")),
        "box editor": seconds(lambda: Drawing((Panel("", boxes),)).photo_svg((360, 380))),
    }


def main() -> None:
    for objects, triplets in SIZES:
        times = ", ".join(
            f"{name} {value:.2f}" for name, value in measure(crowded(objects, triplets)).items()
        )
        print(f"{objects} objects, {triplets:,} triplets: {times}")


if __name__ == "__main__":
    main()
