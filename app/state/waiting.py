"""Long work that a page waits for. A click ends the waiting, and the work goes on."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from typing import TypeVar

from sgg_core.support import background, progress

T = TypeVar("T")


def wait_for(key: Hashable, description: str, work: Callable[[], T]) -> T:
    return result_of(background.start(key, work), description)


def result_of(task: background.Task[T], description: str) -> T:
    """The description stands until the work reports progress of its own."""
    if not wait([task], 0.1).done:
        task.description = task.description or description
        try:
            task.follow()
        finally:
            with progress.meter() as report:
                report(description, 1.0)
    return task.result()
