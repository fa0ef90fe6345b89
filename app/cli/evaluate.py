from pathlib import Path

import click

import sgg_core
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.formats.relatives import read_relatives
from sgg_core.runs.comparable import before_and_after
from sgg_core.runs.spec import RunSpec

from . import options

_MORE = "For the other metrics, give --all-metrics. To count as another project does, give --protocol."
_GAIN = "To learn whether a gain is real, give --baseline."


@click.command("evaluate")
@options.source_options
@options.method_options
@options.split_option
@options.k_option
@options.baseline_option
@options.relatives_option
@options.zero_shot_option
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals for the recalls and wmAP.")
@click.option("--all-metrics", is_flag=True, help="Also print groups, precision, ng-R and the rest.")
@options.json_option
def command(
    source: RunSpec,
    setting: Setting,
    split: str | None,
    k: int,
    baseline: str | None,
    relatives: Path | None,
    zero_shot: Path | None,
    intervals: bool,
    all_metrics: bool,
    as_json: bool,
) -> None:
    """Print R, mR, F and zR of a model or of saved predictions.

    With a baseline, also print how much of the gain reweighting it gives for free, and where the change came from.
    """
    if relatives and baseline is None:
        raise InputError("--relatives sorts the change from a baseline. Give --baseline too.")
    other = None if baseline is None else source.baseline_named(baseline).open().with_zero_shot(zero_shot)
    evaluation = source.open().with_zero_shot(zero_shot).evaluate(setting, split=split, k=k)
    gain = None
    if other:  # by their public names, which import pandas only now
        words = read_relatives(relatives) if relatives else None
        gain = sgg_core.Gain(sgg_core.Comparison(*before_and_after(evaluation, other), words))
    result = evaluation.result(intervals)
    if as_json:
        options.echo_json(result.to_dict() | ({"gain": gain.to_dict()} if gain else {}))
    elif all_metrics:
        click.echo(f"{result}\n\n{gain}" if gain else result)
    else:
        click.echo(f"{result.headline()}\n\n" + (f"{gain}\n\n{_MORE}" if gain else f"{_MORE}\n{_GAIN}"))
