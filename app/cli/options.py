"""The options that commands share. SOURCE arrives as a `RunSpec`, and METHOD as a `Setting`."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from sgg_core.data.scores import MODES
from sgg_core.debias import METHODS
from sgg_core.debias.method import Choice, Parameter
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.debias.setting import Setting
from sgg_core.runs.spec import RunSpec

Command = Callable[..., Any]

_SOURCE: dict[str, dict[str, Any]] = {
    "data": {"metavar": "D", "help": "A dataset's path or name, vg150, or simulated."},
    "model": {"metavar": "NAME", "help": "A trained model.  [default: the bundled one]"},
    "alpha": {"type": click.IntRange(0, MAX_ALPHA), "help": "The α it was trained with."},
    "mode": {
        "type": click.Choice(MODES, case_sensitive=False),
        "help": "[default: the model's or the file's]",
    },
    "predictions": {"metavar": "FILE", "help": "Saved scores or an imported run, in place of a model."},
    "fit": {"metavar": "FILE", "help": "Predictions on other images to fit on.  [default: cross-fit]"},
}
_CONTROLS = {control.name: control for method in METHODS.values() for control in method.controls}

data_option, model_option, alpha_option = (
    click.option(f"--{name}", **_SOURCE[name]) for name in ("data", "model", "alpha")
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, in percent and unrounded.")
split_option = click.option("--split", type=click.Choice(["val", "test"]), default="test", show_default=True)
k_option = click.option(
    "-k", "--k", type=click.IntRange(1, 1_000_000), default=100, help="A k besides 20, 50 and 100."
)


def source_options(command: Command) -> Command:
    @wraps(command)
    def with_source(**options: Any) -> Any:
        return command(source=RunSpec(**{name: options.pop(name) for name in _SOURCE}), **options)

    return _decorated(with_source, [click.option(f"--{name}", **option) for name, option in _SOURCE.items()])


def repeated_source_options(command: Command) -> Command:
    """Each arrives by its own name, as a tuple."""
    return _decorated(
        command, [click.option(f"--{name}", multiple=True, **option) for name, option in _SOURCE.items()]
    )


def parameter_options(command: Command) -> Command:
    """Every method's parameters. Those that were given arrive as `values`."""

    @wraps(command)
    def with_values(**options: Any) -> Any:
        values = {name: value for name in _CONTROLS if (value := options.pop(name)) is not None}
        return command(values=values, **options)

    return _decorated(with_values, list(map(_control_option, _CONTROLS.values())))


def method_options(command: Command) -> Command:
    @click.option("--method", type=click.Choice(list(METHODS)), default="none", show_default=True)
    @parameter_options
    @wraps(command)
    def with_setting(method: str, values: dict[str, Any], **options: Any) -> Any:
        return command(setting=Setting.of(method, **values), **options)

    return with_setting


def echo_json(content: object) -> None:
    click.echo(json.dumps(content, indent=2, allow_nan=False))


def _control_option(control: Parameter | Choice) -> Callable[[Command], Command]:
    users = [method.name for method in METHODS.values() if control.name in (c.name for c in method.controls)]
    kind = click.Choice(list(dict(control.options))) if isinstance(control, Choice) else type(control.step)
    text = f"For {' and '.join(users)}. {control.help}  [default: {control.default}]"
    return click.option(f"--{control.name.replace('_', '-')}", type=kind, help=text)


def _decorated(command: Command, options: list[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command
