"""Training in a process of its own, one job at a time, so that the app stays quick and can cancel it."""

import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.dataset import Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.debias.populations import PAPER_ALPHA
from sgg_core.errors import InputError
from sgg_core.models import store
from sgg_core.models.card import Epoch
from sgg_core.models.recipe import Recipe

STANDARD_MODEL = "vg150"  # the family that is trained on the standard split
START_SECONDS = 15
OBJECTS_A_SECOND = 12_000  # a cautious guess for one core; a running job measures its own pace


@dataclass(frozen=True)
class Order:
    """Members of one family to train, one after another."""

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

    def estimated_seconds(self, training: Scenes) -> float:
        """Leaves out the detector's first pass over the photos."""
        passes = sum(1 + recipe.epochs * recipe.learned for recipe in self.recipes)
        return START_SECONDS + passes * len(training.objects) / OBJECTS_A_SECOND


def standard_order(source: str, dataset: Dataset) -> Order | None:
    """What is still to train for figures that compare with the papers', on standard VG150."""
    missing = [alpha for alpha in (0, PAPER_ALPHA) if alpha not in store.model_alphas(STANDARD_MODEL)]
    try:
        return Order.of(source, STANDARD_MODEL, missing) if dataset.standard and missing else None
    except InputError:
        return None  # the name is taken by a model that is damaged, or takes no α


@dataclass
class Status:
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    message: str = "Starting"  # what is being done, or why it failed
    fraction: float = 0.0  # of all the order's epochs
    seconds_left: float | None = None
    histories: dict[int, list[Epoch]] = field(default_factory=dict)  # by α


class Job:
    """The worker reads an `Order` and writes a `Status` a line. It ends when nobody reads them any more."""

    def __init__(self, order: Order) -> None:
        self.order, self.status, self._cancelled = order, Status(), False
        command = [sys.executable, "-P", "-m", "sgg_core.catalog.training_worker"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._follower = threading.Thread(target=self._follow, daemon=True)
        self._follower.start()

    @property
    def running(self) -> bool:
        return self.status.state == "running"

    def cancel(self) -> None:
        """Finished epochs are kept, and the same order goes on from them."""
        self._cancelled = True
        self._process.kill()
        self.wait()

    def wait(self) -> Status:
        self._follower.join()
        return self.status

    def _follow(self) -> None:
        with self._process as process:
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(msgspec.json.encode(self.order))
            for line in process.stdout:
                with suppress(msgspec.DecodeError):  # a library's own print, or a line cut off by a kill
                    self.status = msgspec.json.decode(line, type=Status)
        if self.running:
            self.status.message = f"Its process ended with status {process.returncode}. See the terminal."
            self.status.state = "cancelled" if self._cancelled else "failed"


_latest: Job | None = None
_starting = threading.Lock()


def latest_job() -> Job | None:
    return _latest


def start_job(order: Order) -> Job:
    global _latest
    dataset = open_dataset(order.source)
    for recipe in order.recipes:
        store.check_new(order.name, recipe, dataset)
    with _starting:
        if _latest and _latest.running:
            raise InputError(f"{_latest.order.label} is being trained. Wait for it, or cancel it.")
        _latest = Job(order)
        return _latest
