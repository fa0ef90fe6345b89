from pathlib import Path
from typing import Any

import click

from sgg_core.reports import Entry, Report, format_of, save_report
from sgg_core.reports.table import Design
from sgg_core.runs.combinations import rows_of, specs_of
from sgg_core.workspace.folders import check_outputs

from . import options

_DESIGN = ("columns", "caption", "label", "intervals", "published", "against", "bold", "marks")


@click.command("report")
@options.repeated_source_options
@options.populations_option
@click.option(
    "--name",
    multiple=True,
    help="One name for all models or files, or one for each. Those of one name share their rows: as columns if "
    "their modes differ, and else as seeds.",
)
@options.device_option
@click.option(
    "--method",
    multiple=True,
    metavar="METHOD",
    help="A method, perhaps with values of its own: 'tscm alpha=5 beta=3 label=Ours', 'prior best=F'.  "
    "[default: none]",
)
@options.with_parameters
@click.option(
    "--best", metavar="METRIC", help="Choose each method's parameters by this metric on validation."
)
@options.split_option
@options.k_option
@options.protocol_options
@click.option(
    "--columns", multiple=True, metavar="LIST", help="Write one table, such as of 'R@50/100,mR@100'."
)
@click.option("--caption", help="The caption of that one table.")
@click.option("--label", help="Its LaTeX label, such as tab:main.")
@click.option("--intervals", is_flag=True, default=None, help="Give its values 95% intervals.")
@click.option("--published", multiple=True, metavar="ROWS", help="Add published rows: TsCM, DLFE:Motifs, …")
@click.option("--against", type=int, metavar="ROW", help="The row to mark differences from.  [default: 1]")
@click.option("--bold/--no-bold", default=None, help="Set the best values in bold.  [default: bold]")
@click.option("--marks/--no-marks", default=None, help="Mark real differences.  [default: marks]")
@click.option("--every-alpha", is_flag=True, help="Give the HTML report's α slider all its positions.")
@options.out_option(".html, .csv or .tex")
def command(
    method: tuple[str, ...],
    values: dict[str, tuple[Any, ...]],
    best: str | None,
    split: str | None,
    k: int,
    every_alpha: bool,
    out: Path,
    **named: Any,
) -> None:
    """Write the tables for a paper.

    Repeat --model, --alpha, --mode, --predictions, --method or a parameter, and every combination gets a row
    or a column. The file holds a table for each metric, unless an option from --columns to --marks asks for
    one table.
    """
    design = {name: value for name in _DESIGN if (value := named.pop(name)) not in (None, ())}
    rows, specs = rows_of(method, values, best), specs_of(**named)
    format_of(out), Design(**design)  # a mistake in these is refused before any long work
    check_outputs([out], [file for spec, _ in specs for file in spec.files()])

    entries = []
    for spec, name in specs:
        for row in rows:
            run = (spec if row.alpha is None else spec.at(row.alpha)).open()
            entry = Entry(run.evaluate(row.setting, split=split, k=k), name, row.label)
            entries.append(entry.at_its_best(row.best) if row.best else entry)
    last = specs[-1][0]
    more = [last.at(alpha).open() for alpha in last.possible_alphas] if every_alpha else []
    report = Report.of(entries, more_alphas=more)
    save_report(report.paper_table(**design) if design else report, out)
    click.echo(out)
