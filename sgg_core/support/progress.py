"""Progress of long work: a bar where standard error is a terminal, unless an interface listens instead."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, float], None]  # what is being done, and the fraction done

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


def track(items: Sequence[T], description: str) -> Iterator[T]:
    with meter() as report:
        for done, item in enumerate(items):
            report(description, done / len(items))
            yield item
        report(description, 1.0)


@contextmanager
def meter() -> Iterator[Listener]:
    """What to report progress to, for work that is not a loop over items. Any thread may call it."""
    if listener := _listener.get():
        yield listener
        return
    from tqdm import tqdm

    # disable=None keeps the bar, and the codes that redraw it, out of a redirected log.
    with tqdm(total=1, delay=1, leave=False, miniters=0, bar_format=_BAR, disable=None) as bar:

        def report(description: str, fraction: float) -> None:
            bar.desc = description
            bar.update(min(fraction, 1) - bar.n)

        yield report


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
