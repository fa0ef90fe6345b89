from pathlib import Path
from typing import Any

import click

from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.graphs import batch
from sgg_core.graphs.photos import graph_photo
from sgg_core.graphs.render.style import THEMES
from sgg_core.graphs.summary import MOST_RELATIONS, RELATIONS
from sgg_core.support.progress import track
from sgg_core.vision.checkpoint import NoDetector
from sgg_core.vision.detector import Detector
from sgg_core.vision.photo import BadPhoto
from sgg_core.vision.things import THRESHOLD
from sgg_core.workspace.folders import expanded

from . import options
from .device import device_option

_PATH = click.Path(path_type=Path)


@click.command("graph")
@click.argument("photos", metavar="PHOTO...", nargs=-1, required=True, type=_PATH)
@options.model_option
@options.alpha_option
@options.method_options
@click.option(
    "--out",
    required=True,
    metavar="FILE",
    type=_PATH,
    help="A .svg, .png, .json or .graphml file, or a folder for SVGs. Of several photos, g.png gives g-<photo>.png.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=THRESHOLD,
    show_default=True,
    help="Keep objects that score this share of the photo's surest one.",
)
@click.option("--relations", type=click.IntRange(1, MOST_RELATIONS), default=RELATIONS, show_default=True)
@click.option(
    "--objects", metavar="FILE", type=_PATH, help="Take the boxes from a graph's JSON, and detect none."
)
@click.option(
    "--detector", metavar="NAME", help="An OWL-ViT or OWLv2 checkpoint: a folder, or a Hugging Face name."
)
@click.option("--theme", type=click.Choice(list(THEMES)), default="light", show_default=True)
@device_option
def command(photos: tuple[Path, ...], setting: Setting, out: Path, theme: str, **choices: Any) -> None:
    """Draw the scene graph of photos, or of folders of them. With a method or an α, before and after."""
    inputs = [
        *filter(None, [choices["objects"]]),
        *expanded(Detector(*filter(None, [choices["detector"]])).name).glob("*"),
    ]
    targets, unread = batch.plan(photos, out, inputs), 0
    for photo, target in track(list(targets.items()), "Drawing"):
        try:
            drawing = graph_photo(photo, setting, **choices)
        except NoDetector as problem:
            raise NoDetector(f"{problem} Or give the boxes yourself, with --objects.") from problem
        except BadPhoto as problem:
            if len(targets) == 1:
                raise
            click.echo(f"Skipped: {problem}", err=True)
            unread += 1
            continue
        drawing.save(target, theme)
        click.echo(f"{click.format_filename(photo)} → {click.format_filename(target)}\n{drawing}")
    if unread:
        raise InputError(f"{unread} of {len(targets)} photos could not be read. The others are done.")
