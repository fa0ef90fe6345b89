"""Long work on a thread or in a process of its own, done once for all who ask and kept when one stops waiting."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from typing import Any, TypeVar

from sgg_core.errors import FIELDS, InputError
from sgg_core.support import progress

T = TypeVar("T")
_POLL_SECONDS = 0.1
_REPORT_SECONDS = 0.2
_EXIT_SECONDS = 10


class Task(Future[T]):
    """A future that also holds the latest progress of its work."""

    description, fraction = "", 0.0
    _stopping = False

    def follow(self) -> T:
        """Wait for the result, and report the task's progress as this thread's own."""
        with progress.meter() as report:
            while not wait([self], _POLL_SECONDS).done:
                if self.description:
                    report(self.description, self.fraction)
        return self.result()

    def stop(self) -> None:
        """Have the work end with a `CancelledError` at its next progress report."""
        self._stopping = True

    def _listen(self, description: str, fraction: float) -> None:
        if self._stopping or _exiting.is_set():
            raise CancelledError
        self.description, self.fraction = description, fraction


_running: dict[Hashable, Task[Any]] = {}
_starting, _exiting = threading.Lock(), threading.Event()


def start(key: Hashable, work: Callable[[], T]) -> Task[T]:
    """The task that is running under this key, or else a new one. Keep the task to keep its result."""

    def work_and_leave() -> T:
        try:
            with progress.reporting_to(task._listen):
                return work()
        finally:
            with _starting:  # before the task is done, so that whoever then tries again gets a new one
                del _running[key]

    def run(fields: Mapping[str, str]) -> None:
        FIELDS.set(fields)
        try:
            task.set_result(work_and_leave())
        except BaseException as error:
            task.set_exception(error)

    with _starting:
        if key not in _running:
            task = _running[key] = Task[T]()
            threading.Thread(target=run, args=[FIELDS.get({})], daemon=True).start()
        return _running[key]


def running(key: Hashable) -> Task[Any] | None:
    return _running.get(key)


def in_process(function: Callable[..., T], *arguments: object) -> T:
    """Call a module's function in a new process, for work that would hold the GIL or must stop at once.

    Its progress becomes this thread's, and its `InputError` or `OSError` is raised here. The process ends when
    this call does, or when ours is killed.
    """
    command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"]
    pipe = subprocess.PIPE
    # In a session of its own, so that Ctrl-C reaches only us.
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as process:
        assert process.stdin and process.stdout
        try:
            with suppress(BrokenPipeError), process.stdin:
                pickle.dump((function, arguments), process.stdin)
            with progress.meter() as report:
                while isinstance(message := pickle.load(process.stdout), tuple):
                    report(*message)
        except (EOFError, pickle.UnpicklingError):
            raise ChildProcessError(
                f"Its process ended with status {process.wait()}. See the terminal."
            ) from None
        finally:
            process.kill()
    if isinstance(message, Exception):
        raise message
    return message[0]


def _serve() -> None:
    """The other end of `in_process`. It sends its progress as tuples, and then an error or [result]."""
    channel, sending, latest = os.fdopen(os.dup(1), "wb"), threading.Lock(), ["", 0.0]
    os.dup2(2, 1)  # so that a library's own prints stay out of the channel

    def send(message: object) -> None:
        try:
            with sending:
                channel.write(pickle.dumps(message))
                channel.flush()
        except OSError:
            os._exit(1)  # nobody waits for the result any more

    def keep_reporting() -> None:
        while True:
            send(tuple(latest))
            time.sleep(_REPORT_SECONDS)

    def listen(description: str, fraction: float) -> None:
        latest[:] = description, fraction

    threading.Thread(target=keep_reporting, daemon=True).start()
    try:
        function, arguments = pickle.load(sys.stdin.buffer)
        with progress.reporting_to(listen):
            send([function(*arguments)])
    except (InputError, OSError) as error:
        send(error)


@atexit.register
def _stop() -> None:
    """End each task at its next progress report. Python aborts if it exits while a thread is inside torch."""
    _exiting.set()
    wait(list(_running.values()), _EXIT_SECONDS)
