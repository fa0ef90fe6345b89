from pathlib import Path

import click

from sgg_core.analysis.comparison import Comparison
from sgg_core.debias.setting import Setting
from sgg_core.figures.chart import inches, suffix_of
from sgg_core.reports.plots import CONFUSED, PLOTS, plot
from sgg_core.runs.comparable import baseline_of
from sgg_core.runs.evaluation import labels_apart
from sgg_core.runs.spec import RunSpec
from sgg_core.runs.tuning import failures
from sgg_core.workspace.folders import check_outputs

from . import options


@click.command("plot", epilog=f"CHART is one of {', '.join(PLOTS)}.")
@click.argument("chart", type=click.Choice(list(PLOTS)), metavar="CHART")
@options.source_options
@options.method_options
@options.split_option
@click.option("-k", "--k", type=click.IntRange(1, 1_000_000), default=100, show_default=True)
@click.option("--ng", is_flag=True, help="Without the graph constraint.")
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help=f"Show only the N commonest predicates.  [default: all, and {CONFUSED} for confusion]",
)
@click.option(
    "--width", default="column", show_default=True, help="column (3.25 in), page (6.875 in), or inches."
)
@click.option("--legend", nargs=2, metavar="BEFORE AFTER", help="What to call the two in the legend.")
@click.option("--height", type=float, help="In inches.  [default: what suits the chart]")
@options.out_option(".svg, .pdf or .png")
def command(
    chart: str,
    source: RunSpec,
    setting: Setting,
    split: str | None,
    k: int,
    ng: bool,
    top: int | None,
    legend: tuple[str, str] | None,
    width: str,
    height: float | None,
    out: Path,
) -> None:
    """Save a chart for a paper.

    In the chart, "after" is the given α and method, and "before" is the same model at α 0 with no adjustment.
    """
    # A mistake in these is refused before any long work.
    suffix_of(out)
    inches(width)
    inches(height or width)
    check_outputs([out], source.files())
    after = source.open().evaluate(setting, split=split, k=k, graph_constraint=not ng)
    before = baseline_of(after)
    plot(chart, Comparison(before, after), top, legend or ()).save(out, width, height)
    click.echo("Before: {}\nAfter: {}".format(*labels_apart(before, after)), err=True)
    for sentence in failures(after) if chart == "trade-off" else ():
        click.echo(sentence, err=True)
    click.echo(out)
