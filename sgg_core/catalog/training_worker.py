"""The process behind a `Job`."""

import sys
import time
from collections.abc import Sequence
from functools import partial

import msgspec

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.training_jobs import Order, Status
from sgg_core.errors import InputError
from sgg_core.models.card import Epoch
from sgg_core.models.training import train
from sgg_core.models.training.loop import EPOCH_DESCRIPTION
from sgg_core.support.progress import reporting_to

REPORT_SECONDS = 0.3


class Reporter:
    def __init__(self, order: Order) -> None:
        self.status, self.epochs = Status(), sum(recipe.epochs for recipe in order.recipes)
        self.reported = 0.0
        self.start: tuple[float, float] | None = None  # the time and the fraction at the first step

    def on_epochs(self, alpha: int, history: Sequence[Epoch]) -> None:
        self.status.histories[alpha] = list(history)

    def on_progress(self, description: str, fraction: float) -> None:
        status, now = self.status, time.monotonic()
        status.message = description
        if description.startswith(EPOCH_DESCRIPTION):
            status.fraction = (sum(map(len, status.histories.values())) + fraction) / self.epochs
            began, first = self.start = self.start or (now, status.fraction)
            if (status.fraction - first) * self.epochs > 0.5:  # the first steps are slow, and would mislead
                status.seconds_left = (now - began) / (status.fraction - first) * (1 - status.fraction)
        if now - self.reported > REPORT_SECONDS:
            self.report()

    def report(self) -> None:
        sys.stdout.buffer.write(msgspec.json.encode(self.status) + b"\n")
        sys.stdout.flush()
        self.reported = time.monotonic()


def main() -> None:
    order = msgspec.json.decode(sys.stdin.buffer.read(), type=Order)
    reporter = Reporter(order)
    try:
        with reporting_to(reporter.on_progress):
            for recipe in order.recipes:
                train(
                    open_dataset(order.source), order.name, recipe, partial(reporter.on_epochs, recipe.alpha)
                )
        reporter.status.state = "done"
    except BrokenPipeError:
        return  # the app has ended
    except (InputError, OSError) as error:
        reporter.status.state, reporter.status.message = "failed", str(error)
    reporter.report()


if __name__ == "__main__":
    main()
