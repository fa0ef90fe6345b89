"""The `sgg-lens` command. Each subcommand is a module with a `command`, imported only when it runs."""

from copy import copy
from importlib import import_module
from itertools import chain
from typing import Any

import click

from sgg_core.errors import InputError
from sgg_core.version import VERSION

COMMANDS = ("app", "data", "evaluate", "export", "graph", "plot", "report", "sweep", "train")


_PLUGIN = click.Option(
    ["--plugin"],
    metavar="FILE.py",
    multiple=True,
    expose_value=False,
    help="A Python file with your own methods.",
)


def _completed(command: click.Command) -> click.Command:
    """With --plugin, and an option for each parameter of each method."""
    from .options import Parameters

    if isinstance(command, click.Group):
        return command
    command = copy(command)
    own = [each for each in command.params if not isinstance(each, Parameters)]
    expanded = (each.options(own) if isinstance(each, Parameters) else [each] for each in command.params)
    command.params = [*chain.from_iterable(expanded), _PLUGIN]
    return command


def _refuse_repeats(command: click.Command, ctx: click.Context, args: list[str]) -> None:
    """Click would keep the last of an option's values, and drop the others without a word."""
    from .options import ONLY_ONCE

    if isinstance(command, click.Group):
        if args and (subcommand := command.get_command(ctx, args[0])):
            _refuse_repeats(subcommand, ctx, args[1:])
        return
    single = [
        each
        for each in command.params
        if isinstance(each, click.Option) and not (each.multiple or each.is_flag)
    ]
    collector = click.Command(None, params=[click.Option(each.opts, multiple=True) for each in single])
    given = collector.make_parser(ctx).parse_args(list(args))[0]
    for option in collector.params:
        if len(set(given.get(option.name) or ())) > 1:
            raise click.UsageError(ONLY_ONCE.format(option.opts[-1]))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return _completed(import_module(f".{name}", __name__).command) if name in COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Plugins are loaded first, since their methods' parameters are options too."""
        finder = click.Command(None, params=[_PLUGIN], add_help_option=False)
        lenient = click.Context(finder, ignore_unknown_options=True)
        for path in dict.fromkeys(finder.make_parser(lenient).parse_args(list(args))[0].get("plugin") or ()):
            from sgg_core.debias.user_method import load_plugin

            load_plugin(path)
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, click.Context(command, ctx, name, ignore_unknown_options=True), rest)
        return name, command, rest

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
