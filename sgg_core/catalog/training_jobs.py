"""Training in a process of its own, one job at a time, so that the app stays quick and can cancel it."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from sgg_core.catalog.datasets import is_name, open_dataset
from sgg_core.data.dataset import Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.debias.populations import PAPER_ALPHA
from sgg_core.errors import InputError
from sgg_core.models import store
from sgg_core.models.card import Epoch, TrainingSummary
from sgg_core.models.recipe import Recipe
from sgg_core.support import background, progress
from sgg_core.workspace import checkpoints, folders

STANDARD_MODEL = "vg150"  # the family that is trained on the standard split
START_SECONDS = 15
OBJECTS_A_SECOND = 12_000  # a cautious guess for one core; a running job measures its own pace
State = Literal["running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class Order:
    """Models of one name to train, one after another."""

    source: str
    name: str
    recipes: tuple[Recipe, ...]

    @staticmethod
    def of(source: str, name: str, alphas: list[int]) -> "Order":
        """With the family's own recipe, or the default one for a new name."""
        return Order(source, name, tuple(store.recipe_for(name, alpha=alpha) for alpha in alphas))

    @property
    def label(self) -> str:
        return f"{self.name}, α {' and '.join(str(recipe.alpha) for recipe in self.recipes)}"

    @property
    def epochs(self) -> int:
        return sum(recipe.epochs for recipe in self.recipes)

    def estimated_seconds(self, training: Scenes) -> float:
        """Leaves out the detector's first pass over the photos."""
        passes = sum(1 + recipe.epochs * recipe.learned for recipe in self.recipes)
        return START_SECONDS + passes * len(training.objects) / OBJECTS_A_SECOND


def standard_order(source: str, dataset: Dataset) -> Order | None:
    """What is still to train for metrics that compare with the papers', on standard VG150."""
    missing = [alpha for alpha in (0, PAPER_ALPHA) if alpha not in store.model_alphas(STANDARD_MODEL)]
    try:
        return Order.of(source, STANDARD_MODEL, missing) if dataset.standard and missing else None
    except InputError:
        return None  # the name is taken by a model that is damaged, or takes no α


def lasting_source(source: str) -> str:
    """What opens the same dataset from any working folder."""
    return source if is_name(source) else str(folders.expanded(source).absolute())


@dataclass(frozen=True)
class Unfinished:
    """A training that was cancelled or killed after an epoch or more. Starting its order goes on from there."""

    order: Order
    history: tuple[Epoch, ...]
    checkpoint: Path

    @property
    def epochs_done(self) -> int:
        return len(self.history)

    def discard(self) -> None:
        checkpoints.remove(self.checkpoint)


def unfinished() -> list[Unfinished]:
    """Those of the app and of the command, and also one that is running."""
    found = []
    for checkpoint, content in checkpoints.summaries().items():
        with suppress(msgspec.MsgspecError):
            summary = msgspec.json.decode(content, type=TrainingSummary)
            order = Order(summary.source, summary.name, (summary.recipe,))
            found.append(Unfinished(order, summary.history, checkpoint))
    return found


@dataclass(frozen=True)
class Status:
    state: State
    message: str  # what is being done, or why it failed
    fraction: float  # of all the order's epochs
    seconds_left: float | None
    histories: dict[int, list[Epoch]]  # by α
    can_resume: bool = False  # it has finished epochs of a model that is not stored yet


class Job:
    def __init__(self, order: Order) -> None:
        self.order, self._source = order, lasting_source(order.source)
        self._first_step: tuple[float, float] | None = None  # the time, and the fraction done by then
        self._task = background.start(self, partial(background.in_process, _train, order, self._source))

    @property
    def running(self) -> bool:
        return not self._task.done()

    @property
    def status(self) -> Status:
        task, name = self._task, self.order.name
        state: State = "running"
        message = task.description or "Starting"
        if task.done():
            error = task.exception()
            state = "cancelled" if isinstance(error, CancelledError) else "failed" if error else "done"
            message = str(error or "")
        kept, histories, can_resume = {each.order: each.history for each in unfinished()}, {}, False
        for recipe in self.order.recipes:
            history = kept.get(Order(self._source, name, (recipe,)), ())
            can_resume |= bool(history)
            with suppress(InputError):
                history = store.find_model(name, recipe.alpha).history
            if history:
                histories[recipe.alpha] = list(history)
        fraction = 1.0 if state == "done" else task.fraction
        return Status(state, message, fraction, self._seconds_left(), histories, can_resume)

    def cancel(self) -> None:
        """Finished epochs are kept, and the same order goes on from them."""
        self._task.stop()
        self.wait()

    def wait(self) -> Status:
        wait([self._task])
        return self.status

    def _seconds_left(self) -> float | None:
        if not (self.running and (fraction := self._task.fraction)):
            return None
        began, first = self._first_step = self._first_step or (time.monotonic(), fraction)
        if (fraction - first) * self.order.epochs < 0.5:  # the first steps are slow, and would mislead
            return None
        return (time.monotonic() - began) / (fraction - first) * (1 - fraction)


def _train(order: Order, source: str) -> None:
    """In the job's process. Reports the fraction of all the order's epochs that is done."""
    from sgg_core.models.training import train
    from sgg_core.models.training.loop import EpochDescription

    epochs_done, fraction = dict[int, int](), 0.0

    def count(alpha: int, history: Sequence[Epoch]) -> None:
        epochs_done[alpha] = len(history)

    def listen(description: str, done: float) -> None:
        nonlocal fraction
        if isinstance(description, EpochDescription):
            fraction = (sum(epochs_done.values()) + done) / order.epochs
        report(str(description), fraction)

    with progress.meter() as report, progress.reporting_to(listen):
        for recipe in order.recipes:
            train(open_dataset(source), order.name, recipe, partial(count, recipe.alpha), source)


_latest: Job | None = None
_starting = threading.Lock()


def latest_job() -> Job | None:
    return _latest


def orders_on(dataset: str) -> list[Order]:
    """The running and the unfinished trainings that need the stored dataset of this name."""
    running = [_latest.order] if _latest and _latest.running else []
    orders = dict.fromkeys([*running, *(each.order for each in unfinished())])
    return [order for order in orders if order.source == dataset]


def start_job(order: Order) -> Job:
    """Raises InputError if a model of the order cannot be trained, or another job is running."""
    global _latest
    dataset = open_dataset(order.source)
    for recipe in order.recipes:
        store.check_new(order.name, recipe, dataset)
    with _starting:
        if _latest and _latest.running:
            raise InputError(f"{_latest.order.label} is being trained. Wait for it, or cancel it.")
        _latest = Job(order)
        return _latest
