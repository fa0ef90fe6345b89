from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from sgg_core.debias.setting import UNADJUSTED, Setting
from sgg_core.errors import InputError
from sgg_core.graphs.drawing import Drawing, check_drawable
from sgg_core.graphs.files import MEDIA_TYPES, PICTURES, kind_of, output_paths
from sgg_core.graphs.photos import graph_photo
from sgg_core.graphs.predicted import PredictedGraphs
from sgg_core.graphs.render.style import THEMES
from sgg_core.graphs.summary import RELATIONS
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
_ONLY_FOR_PREDICTIONS = {"adjustment", "boxes", "frame"}
_FOR_BOTH = {"relations", "threshold", "predicates"}
_Source = tuple[Callable[..., Drawing], list[Path]]  # what draws a photo, and the files that it reads


@click.command("graph")
@click.argument("photos", metavar="PHOTO...", nargs=-1, required=True, type=_PATH)
@_file_option(
    "--out",
    required=True,
    help="A .svg, .png, .json or .graphml file, or a folder. With several photos, g.png gives g-<photo>.png.",
)
@click.option("--format", "kind", type=click.Choice(list(MEDIA_TYPES)), help="For a folder.  [default: svg]")
@click.option("--theme", type=click.Choice(list(THEMES)), default="light", show_default=True)
@click.option(
    "--relations",
    type=click.IntRange(1),
    help=f"How many to draw at most. A .json or .graphml file gets as many as you ask for.  [default: {RELATIONS}]",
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
@options.model_option
@options.alpha_option
@options.populations_option
@options.method_options
@click.option("--predictions", metavar="FILE", help="Draw your own model's output, or an imported run.")
@_file_option("--adjustment", help="An exported adjustment to apply to --predictions.")
@click.option(
    "--data", metavar="D", help="A dataset to fit the method on, or that names the classes of --predictions."
)
@options.boxes_option
@options.frame_option
@options.device_option
def command(
    photos: tuple[Path, ...], out: Path, kind: str | None, theme: str, setting: Setting, **choices: Any
) -> None:
    """Draw the scene graphs of photos, or of folders of them.

    With a method, an α or an adjustment, each graph is drawn before and after debiasing.
    """
    given = {name: value for name, value in choices.items() if value is not None}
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
    if misplaced := given.keys() & _ONLY_FOR_PREDICTIONS:
        raise InputError(f"--{min(misplaced)} needs --predictions. Give those, or leave it out.")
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
            "A method is fitted on annotated images. Fit it with `sgg-lens export --format adjustment`, "
            "and give that file here as --adjustment."
        )
    graphs = PredictedGraphs.open(spec)
    graphs = graphs.adjusted(adjustment) if adjustment else graphs
    for note in graphs.predictions.provenance.notes:
        click.echo(f"Note: {note}", err=True)
    return partial(graphs.of_photo, **given), list(graphs.sources)
