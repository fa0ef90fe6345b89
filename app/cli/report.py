from pathlib import Path
from typing import Any

import click

from sgg_core.errors import InputError
from sgg_core.formats.relatives import read_relatives
from sgg_core.reports import Entry, Report, format_of, save_report
from sgg_core.reports.table import Design
from sgg_core.runs.combinations import rows_of, specs_of
from sgg_core.runs.comparable import comparable_baselines
from sgg_core.workspace.folders import check_outputs

from . import options

_DESIGN = ("columns", "caption", "label", "intervals", "published", "against", "bold", "marks", "bare")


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
@click.option("--baseline", "baselines", multiple=True, **options.BASELINE)
@options.relatives_option
@options.zero_shot_option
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
@click.option("--bare", is_flag=True, default=None, help="Write only LaTeX's tabular, for your own caption.")
@click.option("--every-alpha", is_flag=True, help="Give the HTML report's α slider all its positions.")
@options.out_option(".html, .csv or .tex")
def command(
    method: tuple[str, ...],
    values: dict[str, tuple[Any, ...]],
    best: str | None,
    split: str | None,
    k: int,
    baselines: tuple[str, ...],
    relatives: Path | None,
    zero_shot: Path | None,
    every_alpha: bool,
    out: Path,
    **named: Any,
) -> None:
    """Write the tables for a paper.

    Repeat --model, --alpha, --mode, --predictions, --method or a parameter, and every combination gets a row
    or a column. The file holds a table for each metric, unless an option from --columns to --bare asks for
    one table. Repeat --baseline for its seeds or modes. The column mR-over-frontier@100 says whether a gain is real.
    """
    design = {name: value for name in _DESIGN if (value := named.pop(name)) not in (None, ())}
    rows, specs = rows_of(method, values, best), specs_of(**named)
    format_of(out), Design(**design)  # a mistake in these is refused before any long work
    if "bare" in design and (out.suffix.lower() != ".tex" or design.keys() & {"caption", "label"}):
        raise InputError("--bare writes a .tex file with no caption or label. Leave out --bare, or those.")
    if baselines and "against" in design:
        raise InputError("--baseline and --against both say what to compare with. Give one of them.")
    others = {spec: [spec.baseline_named(name) for name in baselines] for spec, _ in specs}
    files = [file for spec, its in others.items() for each in (spec, *its) for file in each.files()]
    check_outputs([out], [*files, *filter(None, [relatives, zero_shot])])
    words = read_relatives(relatives) if relatives else None

    entries, first_rows = [], []
    for spec, name in specs:
        opened = [each.open().with_zero_shot(zero_shot) for each in others[spec]]
        for row in rows:
            run = (spec if row.alpha is None else spec.at(row.alpha)).open().with_zero_shot(zero_shot)
            evaluation = run.evaluate(row.setting, split=split, k=k)
            first_rows += (its := comparable_baselines(evaluation, opened))
            entry = Entry(evaluation, name, row.label, next(iter(its), None), words)
            entries.append(entry.at_its_best(row.best, row.held) if row.best else entry)
    used = {each.run.source for each in first_rows}
    for name, *its_specs in zip(baselines, *others.values()):
        if not any(each.open().source in used for each in its_specs):
            raise InputError(
                f"The baseline {name} is of another task than every row, or lacks some of their images."
            )
    entries[:0] = [
        Entry(each, "Baseline" if len(baselines) > 1 else None)
        for each in first_rows
        if not any(entry.is_of(each) for entry in entries)
    ]
    last = specs[-1][0]
    more = [last.at(alpha).open() for alpha in last.possible_alphas] if every_alpha else []
    report = Report.of(entries, more_alphas=more)
    save_report(report.paper_table(**design) if design else report, out)
    click.echo(out)
