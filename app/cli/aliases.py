from pathlib import Path

import click

from sgg_core.analysis.alias_draft import write_draft
from sgg_core.data.protocol import Protocol
from sgg_core.formats.aliases import read_aliases
from sgg_core.runs.remarks import counted
from sgg_core.runs.spec import RunSpec

from . import options


@click.command("aliases")
@options.data_option
@click.option("--predictions", metavar="FILE", required=True, help="A list, responses, or an imported run.")
@click.option("--aliases", type=options.FILE, help="An earlier file, whose lines are kept.")
@options.out_option("A new .csv file.")
def command(data: str | None, predictions: str, aliases: Path | None, out: Path) -> None:
    """Draft aliases for the names in some predictions that the dataset lacks."""
    protocol = Protocol(aliases=read_aliases(aliases) if aliases else None)
    lines, warning = write_draft(RunSpec(data, predictions=predictions, protocol=protocol), out)
    if warning:
        click.echo(warning, err=True)
    click.echo(
        f"Wrote {counted(len(lines), 'line')} to {out}, {sum(line.use for line in lines):,} of them in use. Check "
        f"each, write yes in the column use where it is right, and then give --aliases {out}."
    )
