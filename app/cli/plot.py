from itertools import cycle, islice
from pathlib import Path
from typing import Any

import click

from sgg_core.analysis.comparison import Comparison
from sgg_core.debias.setting import FRONTIER, Setting
from sgg_core.errors import InputError
from sgg_core.figures.chart import inches, suffix_of
from sgg_core.formats.relatives import read_relatives
from sgg_core.reports.plots import BASELINE, CONFUSED, PLOTS, check_plot, plot
from sgg_core.runs.combinations import specs_of
from sgg_core.runs.comparable import before_and_after
from sgg_core.runs.evaluation import labels_apart
from sgg_core.runs.run import Run
from sgg_core.runs.spec import RunSpec
from sgg_core.runs.tuning import failures
from sgg_core.workspace.folders import check_outputs

from . import options


@click.command("plot", epilog=f"CHART is one of {', '.join(PLOTS)}.")
@click.argument("chart", type=click.Choice(list(PLOTS)), metavar="CHART")
@options.repeated_source_options
@options.populations_option
@click.option("--baseline", multiple=True, **options.BASELINE)
@options.relatives_option
@options.device_option
@options.protocol_options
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
    "--curves",
    metavar="LIST",
    help=f"The trade-off's curves, such as prior,dlfe or none. --baseline adds {BASELINE}.  [default: all]",
)
@click.option(
    "--width", default="column", show_default=True, help="column (3.25 in), page (6.875 in), or inches."
)
@click.option("--legend", nargs=2, metavar="BEFORE AFTER", help="What to call the two in the legend.")
@click.option("--height", type=float, help="In inches.  [default: what suits the chart]")
@options.out_option(".svg, .pdf or .png")
def command(
    chart: str,
    baseline: tuple[str, ...],
    relatives: Path | None,
    setting: Setting,
    split: str | None,
    k: int,
    ng: bool,
    top: int | None,
    curves: str | None,
    legend: tuple[str, str] | None,
    width: str,
    height: float | None,
    out: Path,
    **named: Any,
) -> None:
    """Save a chart for a paper.

    In the chart, "after" is the given α and method. "Before" is --baseline, or else the same model at α 0 with no
    adjustment. Repeat --model, --predictions or --baseline for seeds, which are drawn as their mean ± one standard
    deviation.
    """
    # A mistake in these is refused before any long work.
    suffix_of(out)
    inches(width)
    inches(height or width)
    if repeated := [name for name in ("data", "alpha", "mode") if len(named[name]) > 1]:
        raise InputError(f"A chart has one --{repeated[0]}. To set it against another run, give --baseline.")
    sources = [spec for spec, _ in specs_of(**named)]
    chosen = check_plot(chart, len(sources) > 1 or bool(baseline), curves)
    baselines = [source.baseline_named(name) for source, name in zip(cycle(sources), baseline)]
    check_outputs([out], [file for spec in (*sources, *baselines) for file in spec.files()])
    words = read_relatives(relatives) if relatives else None

    afters = [run.evaluate(setting, split=split, k=k, graph_constraint=not ng) for run in _opened(sources)]
    befores: list[Any] = _opened(baselines) or [None]
    pairs = islice(zip(cycle(afters), cycle(befores)), max(len(afters), len(befores)))
    comparisons = [Comparison(*before_and_after(*pair), words) for pair in pairs]
    listed = [each.before.run.name for each in comparisons if each.before.run.why_not(FRONTIER)]
    if baseline and chosen and not listed:
        chosen.append(BASELINE)
    plot(chart, comparisons, top, legend or (), chosen).save(out, width, height)

    labels = zip(*(labels_apart(each.before, each.after) for each in comparisons))
    lines = [f"{side}: {label}" for side, seeds in zip(("Before", "After"), labels) for label in seeds]
    if chart == "trade-off":
        lines += [f"{name} only lists triplets, so it has no frontier." for name in listed if baseline]
        if chosen is None or any(Setting.of(each).method.rescore for each in chosen if each != BASELINE):
            lines += [sentence for each in comparisons for sentence in failures(each.after)]
    click.echo("\n".join(dict.fromkeys(lines)), err=True)
    click.echo(out)


def _opened(seeds: list[RunSpec]) -> list[Run]:
    runs = [spec.open() for spec in seeds]
    for number, run in enumerate(runs):
        if any(run.source == earlier.source for earlier in runs[:number]):
            raise InputError(f"{run.name} is given twice. Give each seed once.")
    return runs
