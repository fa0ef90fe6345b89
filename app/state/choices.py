"""What the sidebar offers, by label. Only labels go into the address, so a link cannot name a path."""

from pathlib import Path

from sgg_core.catalog.datasets import dataset_names, open_dataset
from sgg_core.catalog.imports import run_names
from sgg_core.errors import InputError
from sgg_core.models.store import model_names
from sgg_core.runs.spec import RunSpec

from .. import launch

IMPORTED = " (imported)"


def datasets() -> dict[str, str]:
    """Each dataset's source, the one to open with first."""
    stored, given = {name: name for name in dataset_names()}, launch.launched.data
    if given is None or given in stored:
        return ({given: given} if given else {}) | stored
    label = Path(given).resolve().name
    return {f"{label} (folder)" if label in stored else label: given} | stored


def scorers(data: str) -> dict[str, RunSpec]:
    """The models that fit a dataset and all imported runs, the one to open with first."""
    given = launch.launched
    try:
        names = model_names(open_dataset(data).vocabulary)
    except (InputError, OSError):
        names = model_names()  # the page says what is wrong with the dataset
    names = sorted(names, key=lambda name: name != given.model) or [
        f"{Path(data).resolve().name}-transformer"
    ]
    choices = {name: RunSpec(data, name) for name in names}
    choices |= {name + IMPORTED: RunSpec(predictions=name) for name in run_names()}
    if given.predictions:
        path = Path(given.predictions).resolve()
        label = (
            given.predictions + IMPORTED
            if given.predictions in run_names()
            else f"{path.parent.name}/{path.name}"
        )
        return {label: given} | choices | {label: given}
    return choices
