"""One true triplet on its photo, small and quick enough for a gallery."""

from contextlib import suppress
from pathlib import Path

from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.graphs.graph import Node, SceneGraph, shown_names
from sgg_core.graphs.render import style, svg
from sgg_core.graphs.render.photo_panel import draw_photo
from sgg_core.vision.photo import read_photo

SIZE = (240, 180)


def thumbnail(scenes: Scenes, triplet: int, photo: Path | None) -> str:
    """SVG of a row of `scenes.pairs`, at one size. Without a readable photo, the boxes alone."""
    objects, picture = scenes.objects, None
    nodes = tuple(
        Node(scenes.vocabulary.objects[objects.labels[row]], tuple(objects.xyxy[row].tolist()))
        for row in dict.fromkeys(scenes.pairs.ends[triplet].tolist())
    )
    width, height = scenes.sizes[scenes.triplet_images[triplet]].tolist()
    with suppress(InputError):
        picture = read_photo(photo, annotated=(width, height), side=2 * SIZE[0]).picture if photo else None
    graph = SceneGraph(width, height, nodes)
    boxes = draw_photo(graph, style.tags(shown_names([graph]), {0: 0, 1: 1}), picture, SIZE)
    return svg.document(boxes.centred(*SIZE), None)
