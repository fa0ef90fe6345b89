from pathlib import Path

import click

from sgg_core.debias.setting import Setting
from sgg_core.formats.zero_shot_list import read_zero_shot
from sgg_core.runs.spec import RunSpec

from . import options

_MORE = "For the other metrics, give --all-metrics. To count as another project does, give --protocol."


@click.command("evaluate")
@options.source_options
@options.method_options
@options.split_option
@options.k_option
@click.option(
    "--zero-shot",
    type=options.FILE,
    help="The triplets to use for zR: zeroshot_triplet.pytorch, or the same rows as JSON.",
)
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals for the recalls and wmAP.")
@click.option("--all-metrics", is_flag=True, help="Also print groups, precision, ng-R and the rest.")
@options.json_option
def command(
    source: RunSpec,
    setting: Setting,
    split: str | None,
    k: int,
    zero_shot: Path | None,
    intervals: bool,
    all_metrics: bool,
    as_json: bool,
) -> None:
    """Print R, mR, F and zR of a model or of saved predictions."""
    run = source.open()
    unseen = read_zero_shot(zero_shot, run.dataset, run.vocabulary) if zero_shot else None
    result = run.evaluate(setting, split=split, k=k).result(intervals, unseen)
    if as_json:
        options.echo_json(result.to_dict())
    else:
        click.echo(result if all_metrics else f"{result.headline()}\n\n{_MORE}")
