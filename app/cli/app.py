import click

from sgg_core.runs.spec import RunSpec

from . import options


@click.command("app")
@options.source_options
@click.option("--port", type=click.IntRange(1, 65535), help="[default: 8501, or the next that is free]")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--host", metavar="ADDRESS", help="Serve beyond this machine. Visitors can then only look.")
def command(source: RunSpec, port: int | None, no_browser: bool, host: str | None) -> None:
    """Open the app. This is what runs when no command is given."""
    from ..launch import serve

    source.check()
    serve(source, host, port, open_browser=not no_browser)
