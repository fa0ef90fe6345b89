import io
import itertools
import os
import sys
import threading
import time
from concurrent.futures import CancelledError
from functools import partial

import pytest
import tqdm.std

from sgg_core.support import background
from sgg_core.support.lazy import cached_property
from sgg_core.support.progress import reporting_to, track


def test_a_slow_value_of_one_instance_does_not_hold_up_another():
    entered, released = threading.Event(), threading.Event()

    class Visitor:
        def __init__(self, slow):
            self.slow = slow

        @cached_property
        def value(self):
            entered.set()
            return released.wait(30) if self.slow else "quick"

    slow = background.start("slow", lambda: Visitor(slow=True).value)
    entered.wait()
    assert Visitor(slow=False).value == "quick"
    released.set()
    assert slow.result() is True


def test_work_goes_on_when_its_follower_leaves_and_is_done_once():
    released, calls = threading.Event(), []

    def work():
        calls.append(1)
        return [released.wait(30) for _ in track(range(2), "Scoring")]

    def leave(description, fraction):
        raise KeyboardInterrupt(description)

    with pytest.raises(KeyboardInterrupt, match="Scoring"), reporting_to(leave):
        background.start("scoring", work).follow()
    again = background.start("scoring", work)
    released.set()
    assert (again.follow(), calls) == ([True, True], [1])


def test_another_process_gives_its_result_or_its_error(tmp_path):
    assert background.in_process(divmod, 7, 2) == (3, 1)
    assert background.in_process(print, "not part of the result") is None
    with pytest.raises(FileNotFoundError):
        background.in_process(os.stat, tmp_path / "absent")
    with pytest.raises(ChildProcessError, match="status 3"):
        background.in_process(os._exit, 3)


def test_stopping_a_task_ends_its_process_though_that_reports_nothing():
    task = background.start("sleeping", partial(background.in_process, time.sleep, 3600))
    task.stop()
    with pytest.raises(CancelledError):
        task.result(timeout=120)
    assert background.running("sleeping") is None


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_drawn_in_a_terminal_and_not_in_a_log(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(tqdm.std, "time", itertools.count(step=2.0).__next__)  # a bar waits before it shows
    for _ in track(range(2), "Scoring"):
        assert list(track(range(2), "Reading")) == [0, 1]
    assert "Scoring" in stream.getvalue() if is_terminal else not stream.getvalue()
