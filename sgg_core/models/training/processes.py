"""Several processes that train one model, as `torchrun` starts them."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import distributed

from sgg_core.errors import InputError

T = TypeVar("T")


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    """Work with the other processes, if there are any."""
    joins = count() > 1 and not distributed.is_initialized()
    if joins:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield
    finally:
        if joins:
            distributed.destroy_process_group()


def rank() -> int:
    return int(os.environ["RANK"]) if count() > 1 else 0


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def gathered(value: T) -> list[T]:
    """Each process's value."""
    if count() == 1:
        return [value]
    values: list[Any] = [None] * count()
    distributed.all_gather_object(values, value)
    return values


def by_first(work: Callable[[], T]) -> T:
    """Only the first process has the workspace. The others get its result, or its refusal."""
    result: Any = None
    if rank() == 0:
        try:
            result = work()
        except (InputError, OSError) as error:
            result = error
    result = gathered(result)[0]
    if isinstance(result, Exception):
        raise result
    return result
