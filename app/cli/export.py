from pathlib import Path

import click

from sgg_core.debias.setting import Setting
from sgg_core.runs import exports
from sgg_core.runs.spec import RunSpec

from . import options
from .device import device_option


@click.command("export")
@options.source_options
@device_option
@options.method_options
@options.split_option
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .npz or .json."
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(exports.FORMATS)),
    help="[default: plain for a .npz, sgbench for a .json]",
)
def command(source: RunSpec, setting: Setting, split: str | None, out: Path, kind: str | None) -> None:
    """Write the adjusted predictions, or the fitted adjustment."""
    groups = click.get_current_context().params["groups"]
    exports.check_target(out, kind, [*source.files(), *filter(None, [groups])])
    for path in exports.export(source.open().evaluate(setting, split=split), out, kind):
        click.echo(path)
