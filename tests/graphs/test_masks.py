"""Masks in drawings, and a run with masks on every page."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from sgg_core import Comparison, SceneView, open_run
from sgg_core.graphs.photos import GraphOptions
from sgg_core.graphs.predicted import PredictedGraphs
from sgg_core.graphs.render import svg
from sgg_core.graphs.render.photo_panel import draw_photo, thumbnail
from sgg_core.runs.spec import RunSpec
from tests.app_support import open_page
from tests.formats import panoptic

GRAPHS = panoptic.some_graphs(12, 500)


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    data = panoptic.psg(tmp_path_factory.mktemp("psg"), panoptic.some_graphs(20), GRAPHS)
    return RunSpec(str(data), predictions=str(panoptic.plain_file(data / "said", GRAPHS)))


@pytest.mark.parametrize("picture", [None, Image.new("RGB", panoptic.SIZE, "white")])
def test_a_scene_tints_the_pixels_of_its_masks(spec, picture):
    evaluation = spec.open().evaluate()
    drawing = SceneView(Comparison(evaluation, evaluation), 0).drawing(picture, others=0)
    markup = svg.document(draw_photo(drawing.graph, drawing.tags, picture, (800, 600)), "white")
    markup = re.sub(r"<g[^>]*data-tag.*?</g>", "", markup)  # which would hide some of them
    centres = np.asarray(Image.open(io.BytesIO(svg.to_png(markup, 800))).convert("RGB"))[10::20, 10::20]
    assert np.array_equal(np.ptp(centres, axis=2) > 8, panoptic.masks_of(GRAPHS[0]).any(axis=0))


def test_the_gallery_and_a_models_own_graphs_draw_masks_unless_boxes_are_matched(spec):
    assert "<path" in thumbnail(spec.open().scenes(), 4, None)
    by_boxes = open_run(spec.data, predictions=spec.predictions, match="boxes")
    assert "<path" not in thumbnail(by_boxes.scenes(), 4, None)
    drawing = PredictedGraphs.open(RunSpec(predictions=spec.predictions)).drawing(0, None, GraphOptions())
    assert (drawing.graph.width, drawing.graph.height) == panoptic.SIZE and "<path" in drawing.photo_svg(
        (400, 300)
    )


@pytest.mark.parametrize("page", ["tune", "misses", "scenes", "gallery", "compare", "report"])
def test_pages_open(monkeypatch, spec, page):
    assert not open_page(monkeypatch, page, spec, method="frontier").error
