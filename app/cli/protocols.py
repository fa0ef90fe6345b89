import click

from sgg_core.debias.setting import Setting
from sgg_core.runs.every_protocol import under_every_protocol
from sgg_core.runs.spec import RunSpec

from . import options


@click.command("protocols")
@options.source_options
@options.method_options
@options.split_option
@options.k_option
@options.json_option
def command(source: RunSpec, setting: Setting, split: str | None, k: int, as_json: bool) -> None:
    """Print one model under every protocol that applies to it."""
    found = under_every_protocol(source, setting, split, k)
    if as_json:
        options.echo_json(found.to_dict())
    else:
        click.echo(found)
