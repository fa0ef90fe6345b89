"""Progress of long loops: a bar on standard error, unless an interface listens instead."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, float], None]  # what is being done, and the fraction done

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def track(items: Sequence[T], description: str) -> Iterator[T]:
    listener = _listener.get()
    if listener is None:
        from tqdm import tqdm

        yield from tqdm(items, desc=description, delay=1, leave=False)
        return
    for done, item in enumerate(items):
        listener(description, done / len(items))
        yield item
    listener(description, 1.0)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
