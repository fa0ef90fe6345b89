"""Long work on a thread of its own: done once for all who ask, and never lost when one stops waiting."""

import atexit
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, wait
from typing import Any, TypeVar

from sgg_core.support import progress

T = TypeVar("T")
_POLL_SECONDS = 0.1
_EXIT_SECONDS = 10


class Task(Future[T]):
    """A future that also holds the latest progress of its work."""

    description, fraction = "", 0.0

    def follow(self) -> T:
        """Wait for the result, and report the task's progress as this thread's own."""
        with progress.meter() as report:
            while not wait([self], _POLL_SECONDS).done:
                if self.description:
                    report(self.description, self.fraction)
        return self.result()

    def _listen(self, description: str, fraction: float) -> None:
        if _exiting.is_set():
            raise CancelledError
        self.description, self.fraction = description, fraction


_running: dict[Hashable, Task[Any]] = {}
_starting, _exiting = threading.Lock(), threading.Event()


def start(key: Hashable, work: Callable[[], T]) -> Task[T]:
    """The task that is running under this key, or else a new one. Keep the task to keep its result."""

    def run() -> None:
        try:
            with progress.reporting_to(task._listen):
                task.set_result(work())
        except BaseException as error:
            task.set_exception(error)
        finally:
            with _starting:
                del _running[key]

    with _starting:
        if key not in _running:
            task = _running[key] = Task[T]()
            threading.Thread(target=run, daemon=True).start()
        return _running[key]


def running(key: Hashable) -> Task[Any] | None:
    return _running.get(key)


@atexit.register
def _stop() -> None:
    """End each task at its next progress report. Python aborts if it exits while a thread is inside torch."""
    _exiting.set()
    wait(list(_running.values()), _EXIT_SECONDS)
