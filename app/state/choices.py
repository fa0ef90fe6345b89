"""What the sidebar offers, by label. Only labels go into the address, so a link cannot name a path."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sgg_core.catalog.datasets import dataset_names, open_dataset
from sgg_core.catalog.imports import run_names
from sgg_core.data.protocol import Protocol
from sgg_core.data.scores import MODE_NAMES, MODES, Mode
from sgg_core.errors import InputError
from sgg_core.models.store import find_model, model_names
from sgg_core.runs.alphas import kind_of
from sgg_core.runs.spec import RunSpec

from .. import access
from .view import Pick, View

IMPORTED = " (imported)"


def datasets() -> dict[str, str]:
    """Each dataset's source, the one to open with first."""
    stored, given = {name: name for name in dataset_names()}, access.launched.data
    if given is None or given in stored:
        return ({given: given} if given else {}) | stored
    label = Path(given).resolve().name
    return {f"{label} (folder)" if label in stored else label: given} | stored


def imported() -> dict[str, RunSpec]:
    """Stored runs, after any predictions that the app was launched with."""
    given, stored = access.launched, run_names()
    runs = {name + IMPORTED: RunSpec(predictions=name) for name in stored}
    if not given.predictions:
        return runs
    path = Path(given.predictions).resolve()
    label = given.predictions + IMPORTED if given.predictions in stored else f"{path.parent.name}/{path.name}"
    return {label: given} | runs | {label: given}


def models(data: str) -> dict[str, RunSpec]:
    """The models that fit the dataset with this label or, if none does, one that is yet to be trained."""
    if (source := datasets().get(data)) is None:
        return {}
    try:
        names = model_names(open_dataset(source).vocabulary)
    except (InputError, OSError):
        names = model_names()  # the page says what is wrong with the dataset
    names = sorted(names, key=lambda name: name != access.launched.model) or [_untrained(data)]
    return {name: RunSpec(source, name) for name in names}


def models_and_runs(data: str) -> dict[str, RunSpec]:
    """Models and imported runs, the one to open with first."""
    return imported() | models(data) if access.launched.predictions else models(data) | imported()


def model_or_first(data: str, model: str | None) -> str:
    return (
        model if model and model != _untrained(data) else next(iter(models_and_runs(data)), _untrained(data))
    )


def modes() -> list[Mode | None]:
    """Other modes run the detector over the dataset, which is not for a visitor to start."""
    return list(dict.fromkeys([access.launched.mode, None, *(MODES if access.is_owner() else ())]))


def opening(data: str, model: str) -> dict[str, Any]:
    """The α and the populations that a model opens with."""
    given = access.launched
    try:
        spec = _named(data, model)
        if model == next(iter(models_and_runs(data))) and given.alpha is not None:
            spec = spec.at(given.alpha)
        own = kind_of(find_model(spec.model)) if spec.model and spec.alphas else "psi"
        return {"alpha": spec.opening_alpha, "populations": given.populations or own}
    except (InputError, OSError):  # the page says what is wrong
        return {"alpha": 0, "populations": "psi"}


def protocol_of(view: View) -> Protocol:
    """What the app was launched with, such as groups, holds under every protocol."""
    aliases = dict(view.aliases).get(view.model, access.launched.protocol.aliases)
    aliases = aliases if aliases and any(line.use for line in aliases.lines) else None
    launched = access.launched.protocol
    others = replace(
        launched, subset=view.subset, aliases=aliases, given=launched.given - {"match", "pair_limit"}
    )
    return Protocol.of(others.renamed(view.protocol), match=view.match, pair_limit=view.pair_limit)


def spec_of(pick: Pick, protocol: Protocol) -> RunSpec:
    """Every run that the app opens is named here, so an address can start nothing that the sidebar forbids."""
    spec = _named(pick.data, pick.model)
    if not spec.predictions and pick.mode and pick.mode not in modes():
        raise InputError(
            f"{MODE_NAMES[pick.mode]} is not on offer in this shared app. Its owner can start it with --mode."
        )
    return replace(
        spec,
        alpha=pick.alpha,
        populations=pick.populations,
        mode=spec.mode if spec.predictions else pick.mode,
        protocol=protocol if spec.predictions else replace(protocol, subset=False, aliases=None),
    )


def _named(data: str, model: str) -> RunSpec:
    if spec := imported().get(model) or models(data).get(model):
        return spec
    if model.endswith(IMPORTED) or not data:
        gone = f"The run {model.removesuffix(IMPORTED)} is gone: it was removed, or never imported here."
    elif data not in datasets():
        gone = f"The dataset {data} is gone: it was removed, or never added here."
    else:
        gone = f"The model {model} is gone: it was removed, or does not fit {data}."
    raise InputError(f"{gone} Choose another.")


def _untrained(data: str) -> str:
    return f"{data.removesuffix(' (folder)')}-transformer"
