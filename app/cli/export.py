from pathlib import Path

import click

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.imports import has_ground_truth
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.runs import exports
from sgg_core.runs.spec import RunSpec

from . import options


@click.command("export")
@options.source_options
@options.method_options
@options.split_option
@options.out_option("A .npz, .json or .jsonl file, or a .zip for SGBench with masks.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(exports.FORMATS)),
    help="[default: plain for a .npz, list for a .jsonl, and for a .json sgbench or, without ground truth, list]",
)
@click.option(
    "--adjustment",
    type=options.FILE,
    help="Apply an exported adjustment in place of a method. It needs no ground truth.",
)
def command(
    source: RunSpec, setting: Setting, split: str | None, out: Path, kind: str | None, adjustment: Path | None
) -> None:
    """Write the adjusted predictions, or the fitted adjustment."""
    data = open_dataset(source.data) if source.data and source.predictions else None
    if adjustment or (source.predictions and not has_ground_truth(source.predictions, data)):
        if setting.method.name != "none" or source.fit or kind not in (None, "plain", "list"):
            raise InputError(
                "--adjustment takes the place of --method and --fit, and writes the format plain or list."
                if adjustment
                else f"{source.predictions} has no ground truth to fit a method on, or to write for SGBench. Export "
                "an adjustment from annotated predictions (--format adjustment), and give it here as --adjustment."
            )
        exports.export_unscored(source, out, kind, adjustment)
        click.echo(out)
        return
    groups = click.get_current_context().params["groups"]
    exports.check_target(out, kind, [*source.files(), *filter(None, [groups])])
    for path in exports.export(source.open().evaluate(setting, split=split), out, kind):
        click.echo(path)
