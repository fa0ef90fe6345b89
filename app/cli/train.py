from collections.abc import Sequence
from typing import Any

import click

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.training_jobs import lasting_source
from sgg_core.data.scores import MODES
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.models.card import Epoch
from sgg_core.models.networks import BACKBONES
from sgg_core.models.recipe import AS_PRINTED, LOSSES, POPULATIONS, Recipe
from sgg_core.models.store import recipe_for

from . import options


def _option(name: str, text: str = "", **settings: Any) -> Any:
    """One of `Recipe`'s fields. Left out, it is the family's, or else the default."""
    default = getattr(Recipe, name.replace("-", "_"))
    if isinstance(default, bool):
        return click.option(f"--{name}", is_flag=True, default=None, help=text)
    shown = "" if default is None else f"  [default: {default}]"
    return click.option(f"--{name}", help=(text + shown).strip(), **settings)


@click.command("train")
@click.option("--data", metavar="D", required=True, help="A dataset's path or name, vg150, or simulated.")
@click.option(
    "--name",
    required=True,
    help="A new name, or that of a model to train with another α and the same options.",
)
@_option("backbone", type=click.Choice(list(BACKBONES)))
@_option("alpha", "The size of P-Loss's populations.", type=click.IntRange(0, MAX_ALPHA))
@_option("loss", "P-Loss at α 0 is cross-entropy.", type=click.Choice(list(LOSSES)))
@_option("populations", "How P-Loss finds them; present is psi.", type=click.Choice(["psi", *POPULATIONS]))
@click.option(
    "--as-printed", is_flag=True, help="TsCM's first stage exactly as the paper prints it: Eq. 15 and α 5."
)
@_option("mode", "SGCls and SGDet need photos.", type=click.Choice(MODES, case_sensitive=False))
@_option("pixels", "Add frozen visual features of objects and their unions. Needs photos.")
@_option("resample", "Repeat the images that hold rare predicates.")
@_option("pair-bias", "Add a trainable bias for each pair of classes.")
@_option("text-encoder", "Start the label embeddings from this Hugging Face model.", metavar="NAME")
@_option("muon", "Optimise with Muon: slower, and a little better on rare predicates.")
@_option("epochs", type=int)
@_option("seed", type=int)
@options.device_option
def command(data: str, name: str, as_printed: bool, **chosen: Any) -> None:
    """Train a model, or resume an interrupted training. Run it under torchrun for several GPUs."""
    given = {option: value for option, value in chosen.items() if value is not None}
    recipe, dataset = recipe_for(name, **(AS_PRINTED if as_printed else {}) | given), open_dataset(data)

    from sgg_core.models import training  # so that --help and refusals do not wait for torch
    from sgg_core.models.training import processes

    card = training.train(dataset, name, recipe, _print_epoch, lasting_source(data))
    if processes.rank():
        return
    scenes = "simulated scenes" if card.simulated else f"images of {dataset.name}"
    click.echo(f"Stored {name}, α {card.alpha}: trained on {len(card.trained_on):,} {scenes}.")


def _print_epoch(history: Sequence[Epoch]) -> None:
    if history:
        recalls = "".join(f", val {name}@100 {value:.1f}" for name, value in history[-1].validation.items())
        click.echo(f"Epoch {len(history)}: loss {history[-1].loss:.3f}{recalls}", err=True)
