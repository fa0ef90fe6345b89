"""The options that commands share. SOURCE arrives as a `RunSpec`, and METHOD as a `Setting`."""

import json
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from sgg_core.data.boxes import BOX_FORMATS, FRAMES
from sgg_core.data.dataset import SPLITS
from sgg_core.data.protocol import CHOICES, Protocol
from sgg_core.data.scores import MODES
from sgg_core.debias import METHODS
from sgg_core.debias.method import Choice, Parameter
from sgg_core.debias.populations import KINDS, MAX_ALPHA
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.formats.aliases import read_aliases
from sgg_core.formats.text import read_json
from sgg_core.runs.spec import RunSpec
from sgg_core.support import devices
from sgg_core.workspace.folders import check_outputs

Command = Callable[..., Any]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


_SOURCE: dict[str, dict[str, Any]] = {
    "data": {"metavar": "D", "help": "A dataset's path or name, vg150, or simulated."},
    "model": {"metavar": "NAME", "help": "A trained model.  [default: the bundled one]"},
    "alpha": {
        "type": click.IntRange(0, MAX_ALPHA),
        "help": "P-Loss's population size. It is derived where no model was trained with it.",
    },
    "mode": {
        "type": click.Choice(MODES, case_sensitive=False),
        "help": "[default: the model's or the file's]",
    },
    "predictions": {"metavar": "FILE", "help": "Saved scores or an imported run, in place of a model."},
    "fit": {"metavar": "FILE", "help": "Predictions on other images to fit on.  [default: cross-fit]"},
    "boxes": {"type": click.Choice(BOX_FORMATS), "help": "How the predictions write a box.  [default: xyxy]"},
    "frame": {
        "type": click.Choice(FRAMES),
        "help": "What their boxes are measured in.  [default: what the file states, or pixels]",
    },
    "populations": {
        "type": click.Choice(list(KINDS)),
        "help": "The paper's ψ, or context populations.  [default: the model's, or psi]",
    },
}

data_option, populations_option, boxes_option, frame_option = (
    click.option(f"--{name}", **_SOURCE[name]) for name in ("data", "populations", "boxes", "frame")
)
subset_option = click.option(
    "--subset",
    is_flag=True,
    help="Score only the images that the predictions name. Otherwise the others score 0.",
)
match_option = click.option(
    "--match",
    type=click.Choice(CHOICES["match"]),
    help="What must overlap for a hit.  [default: masks if the dataset has them, else boxes]",
)
BASELINE: dict[str, Any] = {
    "metavar": "FILE|NAME",
    "help": "Predictions, an imported run or a model to compare with. It is taken at α 0, with no adjustment.",
}
baseline_option = click.option("--baseline", **BASELINE)
relatives_option = click.option(
    "--relatives",
    type=FILE,
    help="Synonyms and vaguer words, as JSON.  [default: a model-written list for VG150]",
)
zero_shot_option = click.option(
    "--zero-shot",
    type=FILE,
    help="The triplets to use for zR: zeroshot_triplet.pytorch, or the same rows as JSON.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print everything as JSON, unrounded.")
split_option = click.option(
    "--split", type=click.Choice(SPLITS), help="[default: test, or val for predictions of only that]"
)
k_option = click.option(
    "-k", "--k", type=click.IntRange(1, 1_000_000), default=100, help="A k besides 20, 50 and 100."
)


def _choose_device(context: click.Context, option: click.Parameter, name: str | None) -> None:
    if name:
        os.environ[devices.VARIABLE] = name  # so that it also reaches the app's background trainings
        devices.choose_device()


device_option = click.option(
    "--device",
    metavar="NAME",
    expose_value=False,
    callback=_choose_device,
    help="cpu, cuda, cuda:N or mps.  [default: a GPU if there is one]",
)


def out_option(text: str) -> Callable[[Command], Command]:
    return click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help=text)


def source_options(command: Command) -> Command:
    @device_option
    @protocol_options
    @wraps(command)
    def with_source(protocol: Protocol, **options: Any) -> Any:
        named = {name: options.pop(name) for name in _SOURCE}
        return command(source=RunSpec(**named, protocol=protocol), **options)

    return _decorated(with_source, [click.option(f"--{name}", **option) for name, option in _SOURCE.items()])


def repeated_source_options(command: Command) -> Command:
    """Each arrives by its own name, as a tuple."""
    names = [name for name in _SOURCE if name != "populations"]
    return _decorated(command, [click.option(f"--{name}", multiple=True, **_SOURCE[name]) for name in names])


def protocol_options(command: Command) -> Command:
    """They arrive as `protocol`."""

    @_choice("protocol", "Count as that project's evaluator does. The next options change it.", default="sgb")
    @match_option
    @click.option(
        "--pair-limit", type=click.IntRange(1), metavar="K", help="The predicates that a pair may offer."
    )
    @_choice("recall", "Average recall over images, or pool all triplets.")
    @_choice("mean_recall", "The same for each predicate's recall.")
    @_choice("duplicates", "Whether a true triplet that is listed twice counts twice.")
    @click.option(
        "--aliases", type=FILE, help="What the predictions' names mean, as sgg-lens aliases writes it."
    )
    @click.option(
        "--groups", type=FILE, help='Groups of predicates or of objects, as JSON: {"novel": ["riding"]}.'
    )
    @subset_option
    @wraps(command)
    def with_protocol(protocol: str, groups: Path | None, aliases: Path | None, **options: Any) -> Any:
        if options.get("out"):
            check_outputs([options["out"]], list(filter(None, [groups, aliases])))
        rules = {
            name: options.pop(name)
            for name in ("match", "pair_limit", "recall", "mean_recall", "duplicates", "subset")
        }
        rules["groups"] = read_json(groups, dict[str, list[str]]) if groups else None
        rules["aliases"] = read_aliases(aliases) if aliases else None
        return command(protocol=Protocol.of(protocol, **rules), **options)

    return with_protocol


def _choice(name: str, text: str, default: str | None = None) -> Callable[[Command], Command]:
    return click.option(
        _flag(name), type=click.Choice(CHOICES[name]), default=default, show_default=True, help=text
    )


def with_parameters(command: Command) -> Command:
    """The methods' parameters that were given arrive as `values`."""

    @wraps(command)
    def with_values(**options: Any) -> Any:
        values = {name: given for name in _controls() if (given := options.pop(name)) not in (None, ())}
        return command(values=values, **options)

    return with_values


def method_options(command: Command) -> Command:
    @click.option(
        "--method", metavar="NAME", default="none", show_default=True, help="One of the methods below."
    )
    @with_parameters
    @wraps(command)
    def with_setting(method: str, values: dict[str, Any], **options: Any) -> Any:
        return command(setting=Setting.of(method, **values), **options)

    return with_setting


def parameter_options(others: list[click.Parameter]) -> list[click.Option]:
    """One for each parameter of any method, if the others include --method. They can be repeated if it can."""
    if not (method := next((each for each in others if each.name == "method"), None)):
        return []
    taken = {name for other in others for name in (other.name, *other.opts, *other.secondary_opts)}
    for name in _controls():
        if taken & {name, _flag(name)}:
            raise InputError(f"This command has an option named {name}. Rename your method's parameter.")
    return [_control_option(control, method.multiple) for control in _controls().values()]


def echo_json(content: object) -> None:
    click.echo(json.dumps(content, indent=2, allow_nan=False))


def _controls() -> dict[str, Parameter | Choice]:
    return {control.name: control for method in METHODS.values() for control in method.controls}


def _control_option(control: Parameter | Choice, multiple: bool) -> click.Option:
    users = {method.name: c for method in METHODS.values() for c in method.controls if c.name == control.name}
    kind = click.Choice(list(dict(control.options))) if isinstance(control, Choice) else click.FLOAT
    defaults = " and ".join(dict.fromkeys(str(each.default) for each in users.values()))
    text = f"For {' and '.join(users)}. {control.help}  [default: {defaults}]"
    return click.Option([_flag(control.name), control.name], type=kind, multiple=multiple, help=text)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _decorated(command: Command, options: list[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command
