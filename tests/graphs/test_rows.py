"""The qualitative figure, from the library and from the command."""

import io
import itertools
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageFilter

from sgg_core import Comparison, SceneView, graph_images, open_run, suggest_images
from sgg_core.analysis.comparison import STATUSES
from sgg_core.debias import METHODS
from sgg_core.graphs.browsing import made_finer, opening_image
from sgg_core.graphs.files import to_picture
from sgg_core.graphs.render import style
from sgg_core.graphs.rows import Rows
from sgg_core.graphs.scene import position_of
from tests.app_support import SMALL
from tests.formats import panoptic, writers
from tests.graphs.test_drawing import SVG, compared, crossings, texts
from tests.graphs.test_scene import comparison_of
from tests.support import DATA, SLICE, cli, needs_data
from tests.vision.support import painted

needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="poppler is not on PATH")
TEST = writers.some_graphs(30, first_id=500)
PLUGIN = """
from sgg_core import method

@method(power=(0, 1))
def flattened(pairs, power=0.5):
    return pairs.scores**power
"""


@pytest.fixture(scope="module")
def comparison():
    return comparison_of(SMALL.open())


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """The command's options for saved predictions. Only the image 500 has a photo."""
    monkeypatch.chdir(tmp_path)
    data = writers.coco(tmp_path / "data", train=writers.some_graphs(20), test=TEST)
    painted().resize(TEST[0].size).save(data / "test" / "500.jpg")
    for seed, name in enumerate(["mine.npz", "theirs.npz"]):
        writers.plain(tmp_path / name, TEST, writers.outputs(TEST, seed))
    return "graph", "--data", data, "--predictions", "mine.npz"


def words(markup):
    return [text.text or "" for text in ElementTree.fromstring(markup).iter(f"{SVG}text")]


def assert_ticks_are_hits(view, row):
    scene, (truth, *sides) = view.scene, row.graphs
    true = [
        (tuple(ends), scene.vocabulary.predicates[p]) for ends, p in zip(scene.pairs.ends, scene.predicates)
    ]
    for graph, side in zip(sides, (view.comparison.before, view.comparison.after)):
        hits = set(itertools.compress(true, side.hits[side.scenes.triplet_images == view.image]))
        ticked = {(edge.ends, edge.predicate) for edge in graph.edges if edge.verdict == "right"}
        assert ticked == hits & {(edge.ends, edge.predicate) for edge in truth.edges}


def test_four_crowded_rows_are_legible_and_leave_a_page_room_for_a_caption(comparison):
    scenes = comparison.after.scenes
    crowded = scenes.image_ids[np.argsort(-np.diff(scenes.pairs.offsets))[:4]]
    root = ElementTree.fromstring(graph_images(comparison, crowded).svg())
    assert root.get("width") == "6.875in" and float(root.get("height")[:-2]) < 8.875 - 0.6
    size, found = np.array(root.get("viewBox").split()[2:], float), list(texts(root))
    assert min(float(text.get("font-size")) for text in root.iter(f"{SVG}text")) * 495 / size[0] >= 6.5
    assert all(box[0] >= 0 and box[1] >= 0 and (box[2:] <= size).all() for _, box in found)
    for (first, a), (second, b) in itertools.combinations(found, 2):
        assert min(a[2], b[2]) < max(a[0], b[0]) or min(a[3], b[3]) < max(a[1], b[1]), (first, second)
    assert sum(text.startswith("Simulated scene") for text, _ in found) == 4


def test_a_row_is_a_part_of_the_whole_drawing_that_hides_no_cost(comparison):
    for image in range(40):
        view = SceneView(comparison, image)
        row, whole = view.row(None), view.drawing(None, others=0)
        pairs = {edge.ends for edge in row.graphs[0].edges}
        for part, graph in zip(row.graphs, whole.graphs):
            assert {(e.ends, e.predicate) for e in part.edges} == {
                (e.ends, e.predicate) for e in graph.edges if e.ends in pairs
            }
        assert_ticks_are_hits(view, row)
        ends = map(tuple, view.scene.pairs.ends.tolist())
        shown = {status for status, pair in zip(view.status, ends) if pair in pairs}
        assert {"fixed", "broken"} & set(view.status) <= shown
        true = len(whole.graphs[0].edges)
        assert (f" of {true} triplets" in row.panels[0].subtitle) == (len(row.graphs[0].edges) < true)
        assert not crossings(row.graph_svg(row.panels[0], style.THEMES["light"]))


def test_a_row_holds_any_triplet_that_is_asked_for_and_the_table_tells_objects_apart(comparison):
    view = SceneView(comparison, int(np.diff(comparison.after.scenes.pairs.offsets).argmax()))
    for triplet, ends in enumerate(view.scene.pairs.ends.tolist()):
        row = view.row(None, triplet)
        assert [edge.ends for edge in row.graphs[0].edges if edge.focus] == [tuple(ends)]
        names = view.to_frame(row.names)[["subject", "object"]].to_numpy()
        assert len(set(names.ravel())) == len(np.unique(view.scene.pairs.ends))


def test_suggested_images_show_different_finer_predicates(comparison):
    scenes, finer = comparison.after.scenes, made_finer(comparison)
    ids, seen = scenes.image_ids[scenes.triplet_images], set()
    for image in suggest_images(comparison):
        predicates = set(scenes.predicates[finer & (ids == image)])
        assert predicates - seen
        seen |= predicates


def test_without_a_finer_predicate_other_fixes_are_suggested(saved):
    runs = (open_run(saved[2], predictions=name).evaluate() for name in ("theirs.npz", "mine.npz"))
    comparison = Comparison(*runs)
    vars(comparison)["sources"] = np.full(len(comparison.status), -1)
    suggested = suggest_images(comparison)
    assert all("fixed" in SceneView(comparison, int(image) - 500).status for image in suggested)
    assert opening_image(comparison, suggested) == suggested[0]
    comparison.sources[last := np.flatnonzero(comparison.status == STATUSES.index("fixed"))[-1]] = 0
    assert opening_image(comparison, ["500"]) == str(500 + comparison.after.scenes.triplet_images[last])
    assert len(set(suggest_images(comparison, 99))) == len(TEST)


def test_long_names_stay_text_and_within_the_page(comparison):
    row = SceneView(comparison, 0).row(None)
    nodes = tuple(replace(node, label="$x_1$ </text> & " * 8) for node in row.graph.nodes)
    panels = tuple(replace(panel, graph=replace(panel.graph, nodes=nodes)) for panel in row.panels)
    rows = Rows(comparison, {"0": replace(row, panels=panels, placed=None)}, ("<b>" * 40, "$^$"))
    assert 'viewBox="0 0 990 ' in rows.svg() and "$^$" in words(rows.svg())
    assert rows.export("pdf").startswith(b"%PDF")


def test_a_pdf_and_a_png_state_the_printed_size(comparison):
    rows = graph_images(comparison)
    pdf, png = rows.export("pdf"), Image.open(io.BytesIO(rows.export("png")))
    assert re.search(rb"/MediaBox \[ 0 0 495 ", pdf) and b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert png.width / png.info["dpi"][0] == pytest.approx(6.875, abs=0.01) and rows.export("pdf") == pdf


@needs_poppler
@pytest.mark.parametrize("masks", [False, True])
def test_a_pdf_has_the_svgs_words_and_the_pngs_looks(comparison, tmp_path, masks):
    figure = compared(picture=painted())
    if masks:
        graphs = panoptic.some_graphs(12, 500)
        data = panoptic.psg(tmp_path, panoptic.some_graphs(20), graphs)
        figure = graph_images(
            comparison_of(open_run(data, predictions=panoptic.plain_file(data / "a", graphs)))
        )
    markup = re.sub("[^\0-\u04ff]", "x", figure.svg("dark"))  # only letters of the bundled font
    pdf, png = to_picture(markup, "pdf"), Image.open(io.BytesIO(to_picture(markup, "png")))
    text = subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=pdf).decode()
    assert "".join(text.split()) == "".join("".join(words(markup)).split())
    size = "-scale-to-x", str(png.width), "-scale-to-y", str(png.height)
    printed = Image.open(io.BytesIO(subprocess.check_output(["pdftoppm", *size, "-"], input=pdf)))
    one, other = (
        np.asarray(each.convert("RGB").filter(ImageFilter.BoxBlur(8)), int) for each in (png, printed)
    )
    assert np.abs(one - other).max() < 50


def test_a_letter_that_no_font_has_is_reported(caplog):
    assert (
        graph_images(comparison_of(SMALL.open()), legend=("\U00016fe1", "b"))
        .export("pdf")
        .startswith(b"%PDF")
    )
    assert "No TrueType font here has \U00016fe1." in caplog.text


@pytest.mark.parametrize(
    "images",
    ["--image 502 500 501", "--image 502 --image 500 --image 501", "--image=502 500.jpg 501 502"],
)
def test_rows_come_in_the_order_given(saved, tmp_path, images):
    result = cli(*saved, *images.split(), "--method", "frontier", "--out", "rows.svg")
    markup = (tmp_path / "rows.svg").read_text()
    assert re.findall(r">Image (\d+)", markup) == ["502", "500", "501"] and markup.count("<image") == 1
    assert "no photo of 502, 501" in result.stderr and "Suggested" not in result.stdout


def test_without_images_the_suggested_ones_are_drawn_and_printed(saved, tmp_path):
    printed = cli(*saved, "--baseline", "theirs.npz", "-k", 5, "--ng", "--out", "a.svg").stdout
    again = printed.splitlines()[0].partition(": ")[2].split()
    cli(*saved, "--baseline", "theirs.npz", "-k", 5, "--ng", *again, "--out", "b.svg")
    markup = (tmp_path / "a.svg").read_text()
    assert len(again) == 4 and markup == (tmp_path / "b.svg").read_text()
    assert ">theirs" in markup and "k = 5 without the graph constraint" in markup


def test_a_plugin_draws_saved_predictions(saved, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    try:
        result = cli(
            *saved, "--plugin", "mine.py", "--method", "flattened", "--power", 0.25, "--out", "a.svg"
        )
    finally:
        METHODS.pop("flattened", None)
    assert result.exit_code == 0 and "0.25" in " ".join(words((tmp_path / "a.svg").read_text()))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--image 100 --out a.pdf", "not among the 30 scored here, of the test split"),
        ("--out a.json", "must end in one of .pdf, .svg, .png"),
        (f"--image {' '.join(map(str, range(500, 513)))} --out a.pdf", "1 to 12 images"),
        ("--threshold 0.5 --out a.pdf", "--threshold is for photos"),
        ("--format svg --out a.pdf", "--format is for photos"),
        ("data/test/500.jpg --baseline bundled --out a.pdf", "--baseline is for the annotated images"),
        ("data/test/500.jpg --protocol vrd --out a.pdf", "A protocol is for the annotated images"),
        ("data/test/500.jpg --method prior --out a.pdf", "give --image ID in place of the photos"),
        ("--baseline nowhere --out a.pdf", "is no file"),
        ("--baseline theirs.npz --out theirs.png", "one of the inputs"),
        ("--image 500 --out photo.png", "one of the inputs"),
    ],
)
def test_a_mistake_is_named(saved, tmp_path, options, said):
    (tmp_path / "theirs.png").hardlink_to("theirs.npz")
    (tmp_path / "photo.png").hardlink_to("data/test/500.jpg")
    result = cli(*saved, *options.split())
    assert result.exit_code == 1 and said in result.stderr and not (tmp_path / "a.pdf").exists()


@needs_data
@pytest.mark.parametrize("mode", ["predcls", "sgcls", "sgdet"])
def test_real_predictions_are_drawn_on_their_photos(mode):
    run = open_run(SLICE, predictions=DATA / "reference" / mode / "eval_results.pytorch")
    comparison = comparison_of(run)
    for image, row in graph_images(comparison, suggest_images(comparison, 4)).drawings.items():
        assert row.picture and any(edge.change and edge.verdict == "right" for edge in row.graph.edges)
        assert_ticks_are_hits(SceneView(comparison, position_of(comparison, image)), row)
