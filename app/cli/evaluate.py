from pathlib import Path

import click

from sgg_core.debias.setting import Setting
from sgg_core.runs.spec import RunSpec
from sgg_core.runs.zero_shot import read_zero_shot

from . import options
from .device import device_option


@click.command("evaluate")
@options.source_options
@device_option
@options.method_options
@options.split_option
@options.k_option
@click.option(
    "--zero-shot",
    type=options.FILE,
    help="The triplets to use for zR: zeroshot_triplet.pytorch, or the same rows as JSON.",
)
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals for R, mR and F.")
@options.json_option
def command(
    source: RunSpec,
    setting: Setting,
    split: str | None,
    k: int,
    zero_shot: Path | None,
    intervals: bool,
    as_json: bool,
) -> None:
    """Print every metric of a model or of saved predictions."""
    run = source.open()
    unseen = read_zero_shot(zero_shot, run) if zero_shot else None
    result = run.evaluate(setting, split=split, k=k).result(intervals, unseen)
    if as_json:
        options.echo_json(result.to_dict())
    else:
        click.echo(result)
