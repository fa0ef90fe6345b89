from pathlib import Path
from typing import Any

import click

from sgg_core.debias import METHODS
from sgg_core.reports import Report, format_of, save_report
from sgg_core.runs.combinations import settings_of, sources_of

from . import options
from .device import device_option


@click.command("report")
@options.repeated_source_options
@device_option
@click.option("--method", type=click.Choice(list(METHODS)), multiple=True, help="[default: none]")
@options.parameter_options
@options.split_option
@options.k_option
@click.option("--name", help="One name for all rows, such as for one model's files in three modes.")
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help=".html, .csv or .tex"
)
def command(
    method: tuple[str, ...],
    values: dict[str, Any],
    split: str,
    k: int,
    name: str | None,
    out: Path,
    **named: Any,
) -> None:
    """Write the tables for a paper.

    Repeat --model, --alpha, --mode, --predictions or --method, and every combination gets a place in them.
    """
    format_of(out)  # before any long work
    settings = settings_of(method, values)
    runs = [source.open() for source in sources_of(**named)]
    report = Report.of(
        (run.evaluate(setting, split=split, k=k) for run in runs for setting in settings), name
    )
    save_report(report, out)
    click.echo(out)
