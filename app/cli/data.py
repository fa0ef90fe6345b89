from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from sgg_core.catalog import datasets, inventory, vg150
from sgg_core.data.dataset import SPLITS, Dataset
from sgg_core.data.scores import MODES, Mode
from sgg_core.formats.datasets.annotations import Choices
from sgg_core.runs.importing import import_run
from sgg_core.workspace import cache, folders

from . import options

_PATH = click.Path(exists=True, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _choice_options(command: options.Command) -> options.Command:
    @click.option("--validation-images", type=click.IntRange(0), help="Where the format has no such split.")
    @click.option("--object-classes", type=click.IntRange(1), help="Keep only so many, the commonest.")
    @click.option("--predicates", type=click.IntRange(1), help="Keep only so many, the commonest.")
    @click.option("--drop", multiple=True, metavar="NAME", help="Leave out a class or predicate. Repeatable.")
    @click.option("--photo-folder", "photos", metavar="FOLDER", help="Where else the photos are.")
    @wraps(command)
    def with_choices(**given: Any) -> Any:
        return command(choices=Choices(*(given.pop(field.name) for field in fields(Choices))), **given)

    return with_choices


@click.group("data")
def command() -> None:
    """Inspect, download, store and remove datasets and imported runs."""


@command.command()
@click.argument("data", metavar="D")
@_choice_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def info(data: str, choices: Choices, as_json: bool) -> None:
    """Count what a dataset holds, and what reading it dropped or clipped."""
    dataset = datasets.open_dataset(data, choices)
    if as_json:
        options.echo_json(inventory.dataset_info(dataset))
    else:
        _echo_dataset(dataset)


@command.command()
@click.argument("name", type=click.Choice([vg150.NAME]))
@click.option("--photos", type=click.IntRange(0), default=0, help="Also get so many photos, a seeded subset.")
@click.option("--split", type=click.Choice(SPLITS), default="test", show_default=True, help="Of the photos.")
@click.option("--photo-folder", type=_FOLDER, help="Visual Genome's photos, if you have them.")
def get(name: str, photos: int, split: str, photo_folder: Path | None) -> None:
    """Download standard VG150, which then is the default dataset. Run it again to go on after a break."""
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
def import_(path: Path, name: str, data: str | None, fit: Path | None, mode: Mode | None) -> None:
    """Store predictions, or a folder of them that differ in α, under a name."""
    click.echo("\n".join(import_run(path, name, data, fit, mode)))


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_(as_json: bool) -> None:
    """List the stored datasets, models and imported runs."""
    stored = {f"{kind}s": describe() for kind, (describe, _) in inventory.KINDS.items()}
    if as_json:
        options.echo_json({"workspace": str(folders.home()), **stored})
        return
    click.echo(f"Workspace: {folders.home()}, with {folders.megabytes(cache.root()):,.0f} MB of cache")
    for kinds, rows in stored.items():
        click.echo(f"\n{kinds.title()}\n{_table(rows) if rows else 'none'}")


@command.command()
@click.argument("kind", type=click.Choice(list(inventory.KINDS)))
@click.argument("name")
def remove(kind: str, name: str) -> None:
    """Remove a stored dataset, model or run. Your own files are not touched."""
    inventory.KINDS[kind][1](name)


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

    return pd.DataFrame(rows, dtype=object).fillna("").to_string(index=False)
