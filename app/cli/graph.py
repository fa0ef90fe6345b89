import shlex
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

from sgg_core.analysis.comparison import Comparison
from sgg_core.debias.setting import UNADJUSTED, Setting
from sgg_core.errors import InputError
from sgg_core.graphs.browsing import ROW_PAIRS
from sgg_core.graphs.drawing import Drawing, check_drawable
from sgg_core.graphs.files import MEDIA_TYPES, PICTURES, kind_of, output_paths
from sgg_core.graphs.photos import graph_photo
from sgg_core.graphs.predicted import PredictedGraphs
from sgg_core.graphs.render.style import THEMES
from sgg_core.graphs.rows import PAGE_ROWS, Rows, check_rows, graph_images
from sgg_core.graphs.summary import RELATIONS
from sgg_core.runs.comparable import before_and_after
from sgg_core.runs.evaluation import labels_apart
from sgg_core.runs.spec import RunSpec
from sgg_core.support.progress import track
from sgg_core.vision.detector import Detector
from sgg_core.vision.names import file_of
from sgg_core.vision.photo import BadPhoto
from sgg_core.vision.pretrained import NoDetector
from sgg_core.vision.things import THRESHOLD
from sgg_core.workspace.folders import check_outputs, expanded

from . import options

_PATH = click.Path(path_type=Path)
_file_option = partial(click.option, metavar="FILE", type=_PATH)
_names_option = partial(click.option, metavar="NAMES")
_FOR_BOTH = {"relations", "threshold", "predicates"}
_ONLY_FOR_IMAGES = {"baseline", "legend", "split", "k", "ng", "mode", "fit"}
_Source = tuple[Callable[..., Drawing], list[Path]]  # what draws a photo, and the files that it reads


@click.command("graph")
@click.argument("photos", metavar="[PHOTO]...", nargs=-1)
@click.option(
    "--image",
    multiple=True,
    metavar="ID...",
    help="Annotated images, in place of photos.  [default: three that show the change best]",
)
@_file_option(
    "--out",
    required=True,
    help="A .pdf, .svg or .png file. Photos may also go to .json, .graphml or a folder, and with several, "
    "g.png gives g-<photo>.png.",
)
@click.option("--format", "kind", type=click.Choice(list(MEDIA_TYPES)), help="For a folder.  [default: svg]")
@click.option("--theme", type=click.Choice(list(THEMES)), default="light", show_default=True)
@click.option(
    "--relations",
    type=click.IntRange(1),
    help=f"How many to draw at most. A .json or .graphml file gets as many as you ask for.  "
    f"[default: {RELATIONS}, or {ROW_PAIRS} pairs of an annotated image]",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="Keep the objects whose score is this share of the photo's surest one.  "
    f"[default: {THRESHOLD}, or 0 with --predictions]",
)
@_names_option("--names", help='The objects to look for: "stove,hot dog", or a file of names.')
@_names_option("--predicates", help='The predicates to allow: "on,holding", or a file of names.')
@_file_option("--objects", help="Take the boxes from a graph's JSON, and detect none.")
@click.option("--all-parts", is_flag=True, default=None, help="Show all relations of parts and clothes.")
@click.option("--check/--no-check", default=None, help="Check the graph in the picture.  [default: check]")
@click.option("--detector", metavar="NAME", help="An OWL-ViT or OWLv2 folder, or its Hugging Face name.")
@_file_option("--adjustment", help="An exported adjustment to apply to the --predictions of photos.")
@options.source_options
@options.method_options
@options.baseline_option
@click.option("--legend", nargs=2, metavar="BEFORE AFTER", help="The titles of those two columns.")
@options.split_option
@click.option(
    "-k", "--k", type=click.IntRange(1, 1_000_000), help="A hit is among the top k.  [default: 100]"
)
@click.option("--ng", is_flag=True, default=None, help="Without the graph constraint.")
def command(
    photos: tuple[str, ...], out: Path, theme: str, source: RunSpec, setting: Setting, **choices: Any
) -> None:
    """Draw the scene graphs of photos or folders of them, or a paper's figure of annotated images.

    With a method, an α or an adjustment, a photo's graph is drawn before and after debiasing.

    Without photos, the figure has a row for each --image of the dataset: its photo, its ground truth, and the
    predictions before and after. It is as wide as a page, which has room for four rows.
    """
    if choices["image"]:  # click gives an option one value, so the further ids arrive as photos
        choices["image"], photos = (*choices["image"], *photos), ()
    given = {name: value for name, value in choices.items() if value not in (None, ())}
    if not photos:
        return _draw_rows(out, theme, source, setting, **given)
    given |= {name: value for name, value in vars(source).items() if value is not None and name != "protocol"}
    misplaced = [f"--{name}" for name in sorted(given.keys() & _ONLY_FOR_IMAGES)]
    if misplaced or source.protocol != RunSpec().protocol:
        raise InputError(
            f"{misplaced[0] if misplaced else 'A protocol'} is for the annotated images of a dataset. "
            "Leave it out, or leave out the photos."
        )
    return _draw_photos([*map(Path, photos)], out, given.pop("kind", None), theme, setting, given)


def _draw_rows(
    out: Path,
    theme: str,
    source: RunSpec,
    setting: Setting,
    image: tuple[str, ...] = (),
    baseline: str | None = None,
    legend: tuple[str, ...] = (),
    split: str | None = None,
    k: int = 100,
    ng: bool = False,
    relations: int = ROW_PAIRS,
    **misplaced: Any,
) -> None:
    if not (image or source.data or source.predictions):
        raise InputError("Give photos to draw, or the --data or --predictions of annotated images.")
    if misplaced:
        option = min(misplaced).replace("_", "-").replace("kind", "format")
        raise InputError(f"--{option} is for photos. Give those, or leave it out.")
    kind_of(out, PICTURES)
    check_rows(len(set(image)) or 1)
    check_drawable(relations)
    other = source.baseline_named(baseline) if baseline is not None else None
    check_outputs([out], [*source.files(), *(other.files() if other else ())])
    evaluation = source.open().evaluate(setting, split=split, k=k, graph_constraint=not ng)
    comparison = Comparison(*before_and_after(evaluation, other.open() if other else None))
    rows = graph_images(comparison, image or None, legend=legend, pairs=relations)
    rows.save(out, theme)
    click.echo("Before: {}\nAfter: {}".format(*labels_apart(comparison.before, comparison.after)), err=True)
    for note in _notes(rows):
        click.echo(f"Note: {note}", err=True)
    if not image:
        click.echo(f"Suggested, as the best cases and not typical ones: --image {shlex.join(rows.images)}")
    click.echo(click.format_filename(out))


def _notes(rows: Rows) -> Iterator[str]:
    if (rows.comparison.before.hits == rows.comparison.after.hits).all():
        yield "No triplet is fixed or broken. Give a --method, an --alpha or a --baseline."
    if blank := [image for image, drawing in rows.drawings.items() if drawing.picture is None]:
        yield f"There is no photo of {', '.join(blank)}, so the boxes stand on a blank."
    if len(rows.images) > PAGE_ROWS:
        yield f"More than {PAGE_ROWS} rows may not fit a page."


def _draw_photos(
    photos: list[Path], out: Path, kind: str | None, theme: str, setting: Setting, given: dict[str, Any]
) -> None:
    targets = output_paths(photos, out, kind)
    if picture := kind_of(next(iter(targets.values()))) in PICTURES:
        check_drawable(given.get("relations", RELATIONS))
    draw, inputs = (
        _own_model(setting, **given) if "predictions" in given else _our_model(setting, picture, given)
    )
    check_outputs(targets.values(), [*targets, *inputs, *filter(None, [file_of(given.get("predicates"))])])
    skipped = 0
    for photo, target in track(list(targets.items()), "Drawing"):
        try:
            drawing = draw(photo)
        except NoDetector as problem:
            raise NoDetector(f"{problem} Or give the boxes yourself, with --objects.") from problem
        except BadPhoto as problem:
            if len(targets) == 1:
                raise
            click.echo(f"Skipped: {problem}", err=True)
            skipped += 1
            continue
        if drawing.unchecked:  # so that a failed download is tried only once
            draw = partial(draw, check=False)
        drawing.save(target, theme)
        click.echo(f"{click.format_filename(photo)} → {click.format_filename(target)}\n{drawing}")
    if skipped:
        raise InputError(f"{skipped} of {len(targets)} photos were skipped. The others are done.")


def _our_model(setting: Setting, picture: bool, given: dict[str, Any]) -> _Source:
    if "adjustment" in given:
        raise InputError("--adjustment needs --predictions. Give those, or leave it out.")
    detector = expanded(given.get("detector", Detector().name))
    inputs = [
        given.get("objects"),
        file_of(given.get("names")),
        *detector.glob("*"),
        *RunSpec(given.get("data")).files(),
    ]
    draw = partial(graph_photo, method=setting, fill="relations" in given and not picture, **given)
    return draw, list(filter(None, inputs))


def _own_model(setting: Setting, adjustment: Path | None = None, **given: Any) -> _Source:
    spec = RunSpec(**{name: given.pop(name, None) for name in ("predictions", "data", "boxes", "frame")})
    if misplaced := given.keys() - _FOR_BOTH:
        option = min(misplaced).replace("_", "-")
        raise InputError(f"--{option} does not go with --predictions, which are drawn as they are.")
    if setting != UNADJUSTED:
        raise InputError(
            "A method is fitted on annotated images. To draw those, give --image ID in place of the photos. For "
            "other photos, give the factors of `sgg-lens export --format adjustment` as --adjustment."
        )
    graphs = PredictedGraphs.open(spec)
    graphs = graphs.adjusted(adjustment) if adjustment else graphs
    for note in graphs.predictions.provenance.notes:
        click.echo(f"Note: {note}", err=True)
    return partial(graphs.of_photo, **given), list(graphs.sources)
