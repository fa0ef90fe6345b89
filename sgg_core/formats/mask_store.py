"""The masks of many images, read on all cores and joined on disk, so that they may exceed memory."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.lib import format as npy

from sgg_core import limits
from sgg_core.data.masks import Masks
from sgg_core.support.compiled import CORES
from sgg_core.support.progress import track

T = TypeVar("T")


def decoded(read: Callable[[T], Masks], images: Sequence[T]) -> Iterator[Masks]:
    """In order, with only a few images ahead."""
    with ThreadPoolExecutor(CORES) as pool:
        ahead = deque[Future[Masks]]()
        for image in track(images, "Reading masks"):
            ahead.append(pool.submit(read, image))
            if len(ahead) > 4 * CORES:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def stored(parts: Iterable[Masks], folder: Path | None, source: Path | str, name: str = "edges") -> Masks:
    """End to end, in a file of a record's `folder` if there is one."""
    if folder is None:
        return Masks.joined(list(parts))
    path, spans, sizes, total = folder / f"{name}.npy", [], [], 0
    with path.open("wb") as file:
        file.write(_header(0))
        for part in parts:
            file.write(part.edges.tobytes())
            spans.append(part.spans + total)
            sizes.append(part.sizes)
            total += len(part.edges)
            limits.MASK_STORAGE.check(4 * total / 1e6, source)
        file.seek(0)
        file.write(_header(total))
    return Masks(np.load(path, mmap_mode="r"), np.concatenate(spans), np.concatenate(sizes))


def _header(edges: int) -> bytes:
    """NumPy pads it to the same length for any number."""
    npy.write_array_header_1_0(
        file := io.BytesIO(), {"descr": "<i4", "fortran_order": False, "shape": (edges,)}
    )
    return file.getvalue()
