"""The `sgg-lens` command. Each subcommand is a module with a `command`, imported only when it runs."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import click

from sgg_core.errors import InputError
from sgg_core.version import VERSION

COMMANDS = (
    "aliases",
    "app",
    "data",
    "evaluate",
    "export",
    "graph",
    "plot",
    "protocols",
    "report",
    "sweep",
    "train",
)


_PLUGIN = click.Option(
    ["--plugin"],
    metavar="FILE.py",
    multiple=True,
    expose_value=False,
    help="A Python file with your own methods.",
)


class _Command(click.Command):
    """With --plugin and, if it takes a method, an option for each parameter of the methods that there are now."""

    def __init__(self, declared: click.Command) -> None:
        from .options import parameter_options

        self.of_methods = parameter_options(declared.params)
        options = [*declared.params, _PLUGIN, *self.of_methods]
        super().__init__(declared.name, None, declared.callback, options, declared.help, declared.epilog)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from sgg_core.debias import METHODS

        general = [each for each in self.get_params(ctx) if each not in self.of_methods]
        sections = {"Options": [record for each in general if (record := each.get_help_record(ctx))]}
        if self.of_methods:
            sections["Methods"] = [(name, method.label) for name, method in METHODS.items()]
            sections["Their parameters"] = [
                record for each in self.of_methods if (record := each.get_help_record(ctx))
            ]
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


def _given(args: list[str], options: Iterable[click.Parameter]) -> dict[str, tuple[str, ...]]:
    """Every value that each of these options is given, by its longest flag."""
    collectors = [click.Option(each.opts, multiple=True, nargs=each.nargs) for each in options]
    found = click.Command(None, params=[*collectors], add_help_option=False).make_context(
        None, list(args), ignore_unknown_options=True, resilient_parsing=True
    )
    return {each.opts[-1]: found.params[each.name or ""] or () for each in collectors}


def _refuse_repeats(command: click.Command, ctx: click.Context, args: list[str]) -> None:
    """Click would keep the last of an option's values, and drop the others without a word."""
    if isinstance(command, click.Group):
        if args and (subcommand := command.get_command(ctx, args[0])):
            _refuse_repeats(subcommand, ctx, args[1:])
        return
    options = (each for each in command.params if isinstance(each, click.Option))
    for flag, values in _given(
        args, (each for each in options if not (each.multiple or each.is_flag))
    ).items():
        if len(set(values)) > 1:
            raise click.UsageError(
                f"{flag} is given twice, with different values. Give it once, or compare several with sgg-lens report."
            )


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        command = import_module(f".{name}", __name__).command if name in COMMANDS else None
        return command if command is None or isinstance(command, click.Group) else _Command(command)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Plugins are loaded first, since their methods' parameters are options too."""
        for path in dict.fromkeys(_given(args, [_PLUGIN])["--plugin"]):
            from sgg_core.debias.user_method import load_plugin

            load_plugin(path)
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, ctx, rest)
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
