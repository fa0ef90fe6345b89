from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from sgg_core.catalog import datasets, inventory, vg150
from sgg_core.data.boxes import BoxFormat, Frame
from sgg_core.data.dataset import SPLITS, Dataset
from sgg_core.data.protocol import Match
from sgg_core.data.scores import MODES, Mode
from sgg_core.formats.datasets.annotations import Choices
from sgg_core.formats.predictions.checking import Stated
from sgg_core.formats.writers.datasets import FORMATS, write_dataset
from sgg_core.formats.zero_shot_list import write_zero_shot
from sgg_core.runs.opening import import_run
from sgg_core.workspace import cache, folders

from . import options

_PATH = click.Path(exists=True, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _choice_options(command: options.Command) -> options.Command:
    @click.option(
        "--validation-images",
        type=click.IntRange(0),
        help="How many training images to set aside, if there is no validation split.",
    )
    @click.option("--object-classes", type=click.IntRange(1), help="Keep only this many, the commonest ones.")
    @click.option("--predicates", type=click.IntRange(1), help="Keep only this many, the commonest ones.")
    @click.option("--drop", multiple=True, metavar="NAME", help="Leave out a class or predicate. Repeatable.")
    @click.option("--photo-folder", "photos", metavar="FOLDER", help="One more folder to look for photos in.")
    @wraps(command)
    def with_choices(**given: Any) -> Any:
        return command(choices=Choices(*(given.pop(field.name) for field in fields(Choices))), **given)

    return with_choices


@click.group("data")
def command() -> None:
    """Inspect, download, convert, store and remove datasets and imported runs."""


@command.command()
@click.argument("data", metavar="D")
@_choice_options
@options.json_option
def info(data: str, choices: Choices, as_json: bool) -> None:
    """Count what a dataset holds, and what reading it dropped or clipped."""
    dataset = datasets.open_dataset(data, choices)
    if as_json:
        options.echo_json(inventory.dataset_info(dataset))
    else:
        _echo_dataset(dataset)


@command.command()
@click.argument("name", type=click.Choice([vg150.NAME]))
@click.option(
    "--photos",
    type=click.IntRange(0),
    default=0,
    help="Also download this many photos, chosen by a fixed seed.",
)
@click.option(
    "--split",
    type=click.Choice(SPLITS),
    default="test",
    show_default=True,
    help="The split whose photos are downloaded.",
)
@click.option("--photo-folder", type=_FOLDER, help="Visual Genome's photos, if you have them.")
def get(name: str, photos: int, split: str, photo_folder: Path | None) -> None:
    """Download standard VG150, which becomes the default dataset. Run it again to resume."""
    datasets.get_vg150()
    if photo_folder:
        datasets.link_photos(name, photo_folder)
    if lacking := datasets.get_vg150_photos(photos, split):
        click.echo(f"The host lacks {len(lacking):,} of the photos, such as {lacking[0]}.", err=True)
    _echo_dataset(datasets.open_dataset(name))


@command.command()
@click.argument("path", type=_PATH)
@click.option("--name", required=True, help="What --data will call it.")
@_choice_options
def add(path: Path, name: str, choices: Choices) -> None:
    """Store a dataset under a name, read with the given choices."""
    _echo_dataset(datasets.add_dataset(path, name, choices))


@command.command("import")
@click.argument("path", type=_PATH)
@click.option("--name", required=True, help="What --predictions will call it.")
@options.data_option
@click.option("--fit", type=_PATH, help="Predictions on other images to fit on.  [default: cross-fit]")
@click.option("--mode", type=click.Choice(MODES, case_sensitive=False), help="[default: the file's]")
@options.boxes_option
@options.frame_option
@options.match_option
@options.subset_option
@click.option("--photo-folder", type=_FOLDER, help="Where the photos are, if there is no ground truth.")
def import_(
    path: Path,
    name: str,
    data: str | None,
    fit: Path | None,
    mode: Mode | None,
    boxes: BoxFormat | None,
    frame: Frame | None,
    subset: bool,
    match: Match | None,
    photo_folder: Path | None,
) -> None:
    """Store predictions under a name. Without ground truth they can be browsed, but not scored."""
    stated = Stated(mode, boxes, frame)
    click.echo("\n".join(import_run(path, name, data, fit, stated, subset, photo_folder, match)))


@command.command()
@click.argument("data", metavar="D")
@click.option(
    "--to",
    "kind",
    required=True,
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="COCO-SGG, or VG150's HDF5.",
)
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="FOLDER", help="A new or empty folder."
)
@click.option("--with-photos", is_flag=True, help="Copy the photos too.")
@_choice_options
def convert(data: str, kind: str, out: Path, with_photos: bool, choices: Choices) -> None:
    """Write a dataset in a format that other projects read."""
    dataset = datasets.open_dataset(data, choices)
    for path in write_dataset(dataset, kind, out, with_photos):
        click.echo(path)
    images = sum(map(len, dataset.splits.values()))
    photos = sum(dataset.has_photo(split, scenes).sum() for split, scenes in dataset.splits.items())
    if photos and not with_photos:
        click.echo("The photos were not copied. To have them too, add --with-photos.", err=True)
    if photos < images:
        click.echo(
            f"No photo was found for {images - photos:,} of the {images:,} images. If you have them, "
            "add --photo-folder FOLDER and --with-photos.",
            err=True,
        )
    click.echo(FORMATS[kind].advice(dataset, out.absolute()), err=True)


@command.command("zero-shot")
@click.argument("data", metavar="D")
@options.out_option("A .json, or a .pytorch for the benchmark.")
@click.option("--split", type=click.Choice(["val", "test"]), default="test", show_default=True)
@_choice_options
def zero_shot(data: str, out: Path, split: str, choices: Choices) -> None:
    """Write the kinds of triplet that a split has and the training split lacks."""
    folders.check_outputs([out], datasets.dataset_files(data))
    count = write_zero_shot(datasets.open_dataset(data, choices), out, split)
    click.echo(f"Zero-shot triplets written to {out}: {count:,}.")


@command.command("list")
@options.json_option
def list_(as_json: bool) -> None:
    """List the stored datasets, models and imported runs."""
    stored = {f"{kind}s": describe() for kind, (describe, _) in inventory.KINDS.items()}
    if as_json:
        options.echo_json({"workspace": str(folders.home()), **stored})
        return
    click.echo(f"Workspace: {folders.home()}, with {cache.megabytes():,.0f} MB of cache")
    for kinds, rows in stored.items():
        click.echo(f"\n{kinds.title()}\n{_table(rows) if rows else 'none'}")


@command.command()
@click.argument("kind", type=click.Choice(list(inventory.KINDS)))
@click.argument("name")
def remove(kind: str, name: str) -> None:
    """Remove a stored dataset, model or run. Your own files are not touched."""
    consequences = inventory.dependants(kind, name)
    inventory.KINDS[kind][1](name)
    click.echo("\n".join([f"Removed the {kind} {name}.", *consequences]))


@command.command()
def clean() -> None:
    """Empty the cache. Stored datasets, models and runs stay."""
    cache.clear()


def _echo_dataset(dataset: Dataset) -> None:
    facts = inventory.dataset_info(dataset)
    click.echo(inventory.headline(dataset))
    click.echo(_table([{"split": split, **counts} for split, counts in facts["splits"].items()]))
    for note in dataset.notes:
        click.echo(note)


def _table(rows: list[dict[str, Any]]) -> str:
    import pandas as pd

    empty = dict.fromkeys((key for row in rows for key in row), "")
    return pd.DataFrame([empty | row for row in rows], dtype=object).to_string(index=False)
