"""A graph's boxes or masks on its photo, or on a blank where there is none."""

import base64
import io
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.graphs.graph import SceneGraph, Segment, nodes_of, shown_names
from sgg_core.graphs.render import style, svg
from sgg_core.graphs.render.contours import contour
from sgg_core.graphs.render.graph_panel import node_tag
from sgg_core.graphs.render.style import Tag
from sgg_core.graphs.render.svg import Piece, element
from sgg_core.vision.boxes import areas
from sgg_core.vision.photo import read_photo

TAG_HEIGHT, TAG_MARGIN = 17, np.array([-0.5, -0.5, 0.5, 0.5])
THUMBNAIL = (240, 180)


def draw_photo(
    graph: SceneGraph, tags: dict[int, Tag], picture: Image.Image | None, room: tuple[float, float]
) -> Piece:
    """As large as fits the room, with the box or the mask of each node that has a tag."""
    tags = {node: tag for node, tag in tags.items() if graph.nodes[node].has_box}
    scale = min(room[0] / graph.width, room[1] / graph.height)
    shown = np.array([graph.width, graph.height]) * scale
    widths = [style.text_width(tag.name, style.SMALL_TEXT, True) + 8 for tag in tags.values()]
    sizes = np.column_stack([widths, np.full(len(tags), TAG_HEIGHT)])
    # A sliver of a photo still needs space for its tags.
    size = np.maximum(shown, sizes.max(axis=0, initial=0).clip((3 * TAG_HEIGHT * sum(widths)) ** 0.5))
    corner = (size - shown) / 2
    boxes = np.array([graph.nodes[node].box for node in tags]).reshape(-1, 4) * scale
    boxes = boxes.clip(1, np.tile(np.maximum(shown - 1, 1), 2)) + np.tile(corner, 2)

    focus = {end for edge in graph.edges if edge.focus for end in edge.ends}
    outlines, leads, labels = list[str](), list[str](), list[str]()
    for box, (node, tag) in zip(boxes, tags.items()):
        shape, tint = partial(svg.box, *(box[:2] + box[2:]) / 2, *np.maximum(box[2:] - box[:2], 1)), None
        thing = graph.nodes[node]
        if found := isinstance(thing, Segment) and contour(thing.mask, corner, shown):
            shape, tint = (
                partial(element, "path", d=found.path, fill_opacity=0.4, fill_rule="evenodd"),
                tag.colour,
            )
            box[:] = np.tile(found.middle, 2)  # its tag goes there
        outline = _outline(shape, node, tag.colour, 4 if node in focus else 2, tint)
        outlines.insert(len(outlines) if node in focus else 0, outline)
    for (node, tag), box, place in zip(tags.items(), boxes, _tag_places(boxes, sizes, size)):
        middle = (place[:2] + place[2:]) / 2
        if _distance(place[None], box)[0] > 1:
            ends = dict(zip(("x1", "y1", "x2", "y2"), [*middle, *middle.clip(box[:2], box[2:])]))
            leads.append(element("line", **ends, stroke=tag.colour, stroke_width=1.5))
        labels.append(node_tag(tag, middle, place[2:] - place[:2], style.SMALL_TEXT, 2, data_tag=node))
    return Piece(size[0], size[1], "\n".join([_backdrop(picture, corner, shown), *outlines, *leads, *labels]))


def thumbnail(scenes: Scenes, triplet: int, photo: Path | None) -> str:
    """SVG of one row of `scenes.pairs`, for a gallery. Without a readable photo, the two objects alone."""
    image, picture = scenes.triplet_images[triplet], None
    all_nodes = nodes_of(scenes.objects.take(image[None]), scenes.vocabulary)
    ends = scenes.pairs.ends[triplet] - scenes.objects.offsets[image]
    nodes = tuple(all_nodes[end] for end in dict.fromkeys(ends.tolist()))
    width, height = scenes.sizes[image].tolist()
    with suppress(InputError):
        picture = (
            read_photo(photo, annotated=(width, height), side=2 * THUMBNAIL[0]).picture if photo else None
        )
    graph = SceneGraph(width, height, nodes)
    boxes = draw_photo(graph, style.tags(shown_names([graph]), {0: 0, 1: 1}), picture, THUMBNAIL)
    return svg.document(boxes.centred(*THUMBNAIL), None)


def _backdrop(picture: Image.Image | None, corner: np.ndarray, size: np.ndarray) -> str:
    frame = {"x": corner[0], "y": corner[1], "width": size[0], "height": size[1]}
    if picture is None:
        return element("rect", fill="#808890", fill_opacity=0.16, **frame)  # shows on any paper
    return element("image", preserveAspectRatio="none", **frame, **{"xlink:href": _data_url(picture)})


def _data_url(picture: Image.Image) -> str:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=88)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def _outline(shape: Callable[..., str], node: int, colour: str, thickness: float, tint: str | None) -> str:
    """With a dark rim, so that a light colour shows on a light photo."""
    rim = shape(stroke=style.NODE_INK, stroke_opacity=0.45, stroke_width=thickness + 1.4, fill=tint)
    line = shape(stroke=colour, stroke_width=thickness)
    return element("g", rim + line, fill="none", stroke_linejoin="round", data_outline=node)


def _distance(places: np.ndarray, box: np.ndarray) -> np.ndarray:
    """From each place to the box's outline."""
    outside = np.maximum(box[:2] - places[:, 2:], places[:, :2] - box[2:]).clip(0).sum(axis=1)
    return outside + np.minimum(places[:, :2] - box[:2], box[2:] - places[:, 2:]).min(axis=1).clip(0)


def _tag_places(boxes: np.ndarray, tags: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Small boxes choose first: a free place on the outline, near the top left, that hides no small box."""
    box_areas = areas(boxes).clip(1)
    obstacles = np.vstack([np.zeros_like(boxes), boxes])  # the tags that have a place, and the boxes
    weights = np.r_[np.full(len(boxes), 1e6), 150 / box_areas]
    for node in box_areas.argsort():
        (x1, y1, x2, y2), (width, height) = boxes[node], tags[node]
        xs = np.r_[x1 - 1, x2 - width + 1, x1 - width, x2, np.linspace(0, size[0], 16)].clip(
            0, size[0] - width
        )
        ys = np.r_[y1 - height, y1, y2, y2 - height, np.arange(0, size[1], height + 1)].clip(
            0, size[1] - height
        )
        corners = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
        options = np.hstack([corners, corners + tags[node]])
        # An overlap is its width times its height, so one matrix product sums them for the whole grid.
        across, down = _overlaps(xs, width, obstacles[:, ::2]), _overlaps(ys, height, obstacles[:, 1::2])
        cost = (down * weights @ across.T).ravel() + 8 * _distance(options, boxes[node])
        cost += 0.15 * np.abs(corners - [x1, y1 - height]).sum(axis=1)
        obstacles[node] = options[cost.argmin()] + TAG_MARGIN
    return obstacles[: len(boxes)] - TAG_MARGIN


def _overlaps(starts: np.ndarray, length: float, spans: np.ndarray) -> np.ndarray:
    return (
        np.minimum(starts[:, None] + length, spans[:, 1]) - np.maximum(starts[:, None], spans[:, 0])
    ).clip(0)
