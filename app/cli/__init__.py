"""The `sgg-lens` command. Each subcommand is a module with a `command`, imported only when it runs."""

from importlib import import_module
from typing import Any

import click

from sgg_core.errors import InputError
from sgg_core.version import VERSION

COMMANDS = ("app", "data", "evaluate", "export", "graph", "report", "sweep", "train")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return import_module(f".{name}", __name__).command if name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        opens_app = not args or (args[0].startswith("-") and args[0] not in ("-h", "--help", "--version"))
        return super().parse_args(ctx, ["app", *args] if opens_app else args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(VERSION, prog_name="sgg-lens")
def main() -> None:
    """See and remove the predicate bias of scene graph models. With no command, open the app."""
