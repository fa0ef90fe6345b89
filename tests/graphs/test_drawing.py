import io
import itertools
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
import resvg_py
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from sgg_core.catalog.datasets import open_dataset
from sgg_core.errors import InputError
from sgg_core.graphs.drawing import Drawing, Panel
from sgg_core.graphs.files import PNG_WIDTH
from sgg_core.graphs.graph import Edge, Node, SceneGraph
from sgg_core.graphs.render import style
from sgg_core.graphs.render.photo_panel import thumbnail
from tests.vision.support import RIDER, SAMPLES, painted

SVG = "{http://www.w3.org/2000/svg}"
NODES = tuple(Node(name, box) for name, box in RIDER.items())
BEFORE = SceneGraph(400, 300, NODES, (Edge(1, "on", 0, 0.5), Edge(1, "wearing", 2, 0.25)))
AFTER = replace(BEFORE, edges=(Edge(1, "riding", 0, 0.75), BEFORE.edges[1], Edge(2, "above", 0, 0.125)))


def compared(before=BEFORE, after=AFTER, picture=None):
    return Drawing((Panel("Before", before), Panel("After", after.marked_against(before))), picture)


def texts(element, x=0.0, y=0.0):
    """Each text of an SVG, and the rectangle that its letters fill."""
    if shift := element.get("transform"):
        x, y = np.add([x, y], [float(number) for number in shift[len("translate(") : -1].split()])
    if element.tag == f"{SVG}text" and element.text:
        size = float(element.get("font-size"))
        width = style.text_width(element.text, size, element.get("font-weight") == "bold")
        left = x + float(element.get("x")) - width / 2 * (element.get("text-anchor") == "middle")
        baseline = y + float(element.get("y"))
        yield element.text, (left, baseline - 0.8 * size, left + width, baseline + 0.2 * size)
    for child in element:
        yield from texts(child, x, y)


def random_graph(random, nodes, relations, size):
    predicates = ["on", "in front of", "hanging from", "of", "on back of"]
    ends = random.integers(len(nodes), size=(relations, 2))
    ends[random.random(relations) < random.random(), 0] = 0  # some graphs have a hub
    verdicts = random.choice(["", *style.MARKS], relations)
    edges = (
        Edge(s, str(random.choice(predicates)), o, verdict=v) for (s, o), v in zip(ends.tolist(), verdicts)
    )
    return SceneGraph(*size, nodes, tuple(edges))


@settings(max_examples=15)
@given(st.integers(1, 20), st.integers(0, 25), st.integers(1, 3), st.sampled_from([(500, 375), (4000, 90)]))
@example(20, 25, 2, (500, 375))
@example(20, 25, 3, (90, 4000))
@example(2, 25, 2, (500, 375))
def test_no_label_overlaps_another_or_is_cut_off(objects, relations, panels, size):
    random = np.random.default_rng([objects, relations])
    boxes = np.sort(random.random((objects, 2, 2)) ** 3, axis=1).reshape(-1, 4) * np.tile(size, 2)  # crowded
    names = random.choice(["man", "skateboard", "windshield", "a rather long name"], objects).tolist()
    nodes = tuple(Node(name, tuple(box)) for name, box in zip(names, boxes))
    graphs = [random_graph(random, nodes, relations, size) for _ in range(panels)]
    drawing = Drawing(tuple(Panel("Title", graph.marked_against(graphs[0]), "Subtitle") for graph in graphs))
    root = ElementTree.fromstring(drawing.svg())
    found = list(texts(root))
    assert {edge.predicate for graph in graphs for edge in graph.edges} <= {text for text, _ in found}
    for (first, a), (second, b) in itertools.combinations(found, 2):
        assert min(a[2], b[2]) < max(a[0], b[0]) or min(a[3], b[3]) < max(a[1], b[1]), (first, second)
    corners = np.array([box for _, box in found]).reshape(-1, 2)
    assert (corners >= 0).all() and (corners <= [int(root.get("width")), int(root.get("height"))]).all()
    assert drawing.layout.width < 1300


def crossings(markup):
    """Between the arrows of one graph, going by the paths in its SVG."""
    t, lines = np.linspace(0, 1, 41)[:, None], []
    for path in re.findall(r'd="(M[^"]*Q[^"]*)"', markup):
        p = np.array(re.findall(r"-?[\d.]+", path), float).reshape(5, 2)
        line = np.vstack([(1 - t) ** 2 * a + 2 * t * (1 - t) * b + t**2 * c for a, b, c in (p[:3], p[2:])])
        lines.append(line @ [1, 1j])

    def straddled(a, b):
        sides = (np.diff(a)[:, None].conj() * (b - a[:-1, None])).imag
        return sides[:, :-1] * sides[:, 1:] < -1e-6

    assert lines
    return sum((straddled(a, b) & straddled(b, a).T).any() for a, b in itertools.combinations(lines, 2))


@pytest.mark.parametrize("pairs", range(3, 13))
def test_a_ground_truth_of_four_nodes_never_crosses_itself(pairs):
    """Every graph of four nodes has a planar drawing."""
    random = np.random.default_rng(pairs)
    for _ in range(4):
        boxes = np.sort(random.random((4, 2, 2)), axis=1).reshape(-1, 4) * 300
        nodes = tuple(map(Node, random.choice(["man", "skateboard", "tree"], 4).tolist(), map(tuple, boxes)))
        ends = random.permutation(list(itertools.permutations(range(4), 2)))[:pairs].tolist()
        edges = (Edge(s, str(random.choice(["on", "in front of", "holding"])), o) for s, o in ends)
        truth = SceneGraph(300, 300, nodes, tuple(edges))
        graphs = truth, *(random_graph(random, nodes, 2, (300, 300)) for _ in range(2))
        drawing = Drawing(tuple(Panel("", graph) for graph in graphs))
        assert crossings(drawing.graph_svg(drawing.panels[0], style.THEMES["light"])) == 0


def test_crossings_are_seen_where_no_drawing_can_avoid_them():
    nodes = tuple(Node("man", (n, n, n + 9, n + 9)) for n in range(5))
    graph = SceneGraph(
        99, 99, nodes, tuple(Edge(s, "near", o) for s, o in itertools.combinations(range(5), 2))
    )
    drawing = Drawing((Panel("", graph),))
    assert crossings(drawing.svg()) and drawing.layout.tangles(graph)


def test_before_and_after_share_positions():
    found = list(texts(ElementTree.fromstring(compared().svg())))
    shifts = [np.diff([box for text, box in found if text == name][-2:], axis=0)[0] for name in RIDER]
    np.testing.assert_allclose(shifts, [[shifts[0][0], 0] * 2] * 3, atol=0.11)


def test_a_node_has_its_boxs_colour():
    root = ElementTree.fromstring(compared().svg())
    tags = [(group[1].text, group[0].get("fill")) for group in root.iter(f"{SVG}g") if len(group) == 2]
    colours = [{fill for text, fill in tags if text == name} for name in RIDER]
    assert [len(fills) for fills in colours] == [1, 1, 1] and len(set.union(*colours)) == 3
    outlines = {rect.get("stroke"): float(rect.get("width")) for rect in root.iter(f"{SVG}rect")}
    horse, man, hat = (outlines[fill] for [fill] in colours)
    assert horse > man > hat


def test_an_arrow_points_at_its_object():
    drawing = Drawing((Panel("One", replace(BEFORE, edges=BEFORE.edges[:1])),))
    [head] = ElementTree.fromstring(drawing.svg()).iter(f"{SVG}polygon")
    tip = np.array(head.get("points").split()[0].split(","), float)
    assert 0 < (np.abs(tip - drawing.layout.nodes[0]) - style.node_size("horse") / 2).max() < 3


def test_changes_are_marked():
    assert compared().to_frame()["change"].tolist() == ["was on", "", "new"]
    turned = replace(BEFORE, edges=(Edge(2, "on", 1),))
    assert compared(after=turned).to_frame()["change"].tolist() == ["was ← wearing"]


def test_json_and_graphml_hold_the_graph():
    content = json.loads(compared().export("json"))
    assert (content["width"], content["height"]) == (400, 300)
    assert content["objects"][1] == {"label": "man", "box": list(RIDER["man"]), "score": 1}
    assert content["relations"][0] == {"subject": 1, "predicate": "riding", "object": 0, "score": 0.75}
    assert content["relations_before"][0]["predicate"] == "on"
    network = nx.parse_graphml(compared().export("graphml"))
    assert network.is_directed() and network.edges["1", "0"]["label"] == "riding"
    assert network.nodes["2"]["label"] == "hat" and network.nodes["2"]["x1"] == 175


def test_an_unknown_kind_of_file_is_refused():
    with pytest.raises(InputError, match="not 'eps'"):
        compared().export("eps")


def test_a_png_shows_the_photo_and_the_text():
    drawing = compared(picture=painted())
    pixels = np.asarray(Image.open(io.BytesIO(drawing.export("png", "dark"))).convert("RGB"))
    assert pixels.shape[1] == PNG_WIDTH and pixels[0, 0].tolist() == list(
        bytes.fromhex(style.THEMES["dark"].paper[1:])
    )
    assert (np.abs(pixels[::4, ::4].astype(int) - [0, 0, 255]).max(axis=2) < 9).sum() > 1000  # the horse
    root = ElementTree.fromstring(drawing.svg())
    x1, y1, x2, y2 = (np.array(dict(texts(root))["Before"]) * PNG_WIDTH / int(root.get("width"))).astype(int)
    assert 0.1 < (pixels[y1:y2, x1:x2] > 200).mean() < 0.6


def test_names_stay_text():
    names = ['<script>alert("x")</script>', "a & b \x00\x0b", "骑马的人"]
    nodes = tuple(replace(node, label=name) for node, name in zip(NODES, names))
    drawing = Drawing(
        (Panel("<i>", SceneGraph(400, 300, nodes, (Edge(0, "</text>", 1), Edge(1, "]]>", 2)))),)
    )
    shown = {text.strip() for text, _ in texts(ElementTree.fromstring(drawing.svg()))}
    assert shown == {names[0], "a & b", names[2], "<i>", "</text>", "]]>"}
    assert nx.parse_graphml(drawing.export("graphml")).nodes["0"]["label"] == names[0]


@pytest.mark.parametrize("theme", style.THEMES.values(), ids=style.THEMES)
def test_text_has_enough_contrast(theme):
    def contrast(*colours):  # as WCAG 2 defines it
        levels = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]) / 255
        dark, light = sorted(((levels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05)
        return light / dark

    assert (
        min(
            contrast(ink, theme.paper) for ink in (theme.ink, theme.line, theme.accent, theme.good, theme.bad)
        )
        > 4.5
    )
    assert min(contrast(fill, style.NODE_INK) for fill in style.node_colours(500)) > 4.5


def test_a_thumbnail_names_both_ends_with_or_without_a_photo(tmp_path):
    scenes = open_dataset("simulated:50").split("test")
    ends = {scenes.vocabulary.objects[label] for label in scenes.objects.labels[scenes.pairs.ends[5]]}
    for photo, pictures in [(SAMPLES / "cat.jpg", 1), (None, 0), (tmp_path / "gone.jpg", 0)]:
        root = ElementTree.fromstring(thumbnail(scenes, 5, photo))
        assert {text.split()[0] for text, _ in texts(root)} == ends
        assert (root.get("viewBox"), len(list(root.iter(f"{SVG}image")))) == ("0 0 240 180", pictures)


def test_a_png_has_vietnamese_in_the_font_that_it_was_measured_in():
    drawing = Drawing((Panel("người đàn ông cưỡi ngựa", BEFORE),))
    alone = {"font_files": style.FONT_FILES, "skip_system_fonts": True}
    pngs = drawing.export("png"), resvg_py.svg_to_bytes(drawing.svg(), width=PNG_WIDTH, **alone)
    assert np.array_equal(*(Image.open(io.BytesIO(png)) for png in pngs))


def test_saving_never_replaces_a_source(tmp_path):
    painted().save(photo := tmp_path / "photo.png")
    with pytest.raises(InputError, match="one of the inputs"):
        replace(compared(), sources=(photo,)).save(photo)
    assert Image.open(photo).size == painted().size


def test_no_two_nodes_share_a_colour():
    nodes = tuple(Node("man", (n, n, n + 9, n + 9)) for n in range(300))
    for edges in [(), (Edge(0, "near", 20), Edge(40, "near", 260))]:
        tags = Drawing((Panel("Crowd", SceneGraph(400, 400, nodes, edges)),)).tags
        assert len({tag.colour for tag in tags.values()}) == len(tags) == (4 if edges else 300)


def test_a_doubtful_edge_says_so_in_every_kind_of_file():
    drawing = compared(
        after=replace(BEFORE, edges=(replace(BEFORE.edges[0], doubtful=True), BEFORE.edges[1]))
    )
    root = ElementTree.fromstring(drawing.svg())
    assert {"on", "on?", "doubtful?"} <= dict(texts(root)).keys() and "man on? horse" in repr(drawing)
    assert sum(bool(path.get("stroke-dasharray")) for path in root.iter(f"{SVG}path")) == 1
    assert [edge.get("doubtful") for edge in json.loads(drawing.export("json"))["relations"]] == [True, None]
    assert nx.parse_graphml(drawing.export("graphml")).edges["1", "0"]["doubtful"]
    assert drawing.to_frame()["doubtful"].tolist() == [True, False]
