import click

from sgg_core.debias.setting import Setting
from sgg_core.runs.spec import RunSpec
from sgg_core.runs.tuning import sweep

from . import options


@click.command("sweep")
@options.source_options
@options.method_options
@click.option(
    "--steps", type=click.IntRange(2, 1001), default=11, show_default=True, help="Values, end to end."
)
@options.split_option
@options.k_option
@options.json_option
def command(source: RunSpec, setting: Setting, steps: int, split: str | None, k: int, as_json: bool) -> None:
    """Print R and mR along a method's main parameter."""
    result = sweep(source.open().evaluate(setting, split=split, k=k), steps)
    if as_json:
        options.echo_json(result.to_dict())
    else:
        click.echo(result)
