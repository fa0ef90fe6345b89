"""Objects' masks, run-length encoded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sgg_core.support import ragged
from sgg_core.support.compiled import kernel


@dataclass(frozen=True, eq=False)
class Masks:
    """A mask's pixels are numbered row by row. Its edges are those at which it turns on and off, in turn.

    >>> masks = Masks.of(np.array([[[0, 1, 1], [0, 0, 1]]]))
    >>> masks.edges_of(0).tolist(), masks.xyxy.tolist()
    ([1, 3, 5, 6], [[1.0, 0.0, 3.0, 2.0]])
    """

    edges: np.ndarray  # (edges,) int32, maybe a mapped file. They rise within a mask
    spans: np.ndarray  # (objects, 2) int64: where each one's edges start and stop
    sizes: np.ndarray  # (objects, 2) int32: the width and the height that it covers

    @staticmethod
    def of(dense: np.ndarray) -> "Masks":
        """From (objects, height, width). Any value but 0 is on."""
        count, height, width = dense.shape
        pixels = np.ascontiguousarray(dense if dense.itemsize == 1 else dense != 0).view(np.uint8)
        edges, spans = _encoded(pixels.reshape(count, height * width))
        return Masks(edges, spans, np.full((count, 2), (width, height), np.int32))

    @staticmethod
    def of_edges(edges: Sequence[np.ndarray], size: Sequence[int]) -> "Masks":
        offsets = ragged.offsets_of([len(each) for each in edges])
        return Masks(
            np.concatenate([np.empty(0, int), *edges], dtype=np.int32),
            np.column_stack([offsets[:-1], offsets[1:]]),
            np.full((len(edges), 2), size, np.int32),
        )

    @staticmethod
    def joined(parts: Sequence["Masks"]) -> "Masks":
        """One after the other, in memory."""
        starts = ragged.offsets_of([len(part.edges) for part in parts])
        columns = ((part.edges, part.spans + start, part.sizes) for part, start in zip(parts, starts))
        return Masks(*map(np.concatenate, zip(*columns)))

    def take(self, rows: np.ndarray | slice) -> "Masks":
        """The edges are not copied."""
        return Masks(self.edges, self.spans[rows], self.sizes[rows])

    def each(self) -> Iterator[np.ndarray]:
        """The edges of one after the other."""
        return map(self.edges_of, range(len(self.spans)))

    def edges_of(self, row: int) -> np.ndarray:
        return self.edges[slice(*self.spans[row])]

    def dense(self, row: int) -> np.ndarray:
        """(height, width) bool."""
        width, height = self.sizes[row].tolist()
        runs = np.diff(self.edges_of(row), prepend=0, append=width * height)
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)

    @property
    def xyxy(self) -> np.ndarray:
        """(objects, 4): the box around each, which is all 0 if it has no pixel."""
        return _boxes(self.edges, self.spans, self.sizes)

    @property
    def hashes(self) -> np.ndarray:
        """(objects,) uint64: equal for equal masks."""
        return _hashes(self.edges, self.spans)


@kernel
def _encoded(layers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Most words of eight pixels only repeat the pixel before them, and are passed over."""
    edges: list[int] = []
    spans = np.empty((len(layers), 2), np.int64)
    for row in range(len(layers)):
        pixels, last, spans[row, 0] = layers[row], np.uint8(0), len(edges)
        words, word = pixels[: len(pixels) // 8 * 8].view(np.uint64), 0
        while 8 * word < len(pixels):
            repeated = np.uint64(last) * np.uint64(0x0101010101010101)
            while word < len(words) and words[np.uint64(word)] == repeated:
                word += 1
            for pixel in range(8 * word, min(8 * word + 8, len(pixels))):
                if (pixels[pixel] > 0) != (last > 0):
                    edges.append(pixel)
                last = pixels[pixel]
            word += 1
        if last:
            edges.append(len(pixels))
        spans[row, 1] = len(edges)
    return np.array(edges, np.int32), spans


@kernel
def _hashes(edges: np.ndarray, spans: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(spans), np.uint64)
    for row in range(len(spans)):
        for edge in edges[spans[row, 0] : spans[row, 1]]:
            hashes[row] = (hashes[row] + np.uint64(edge + 1)) * np.uint64(0x9E3779B185EBCA87)
    return hashes


@kernel
def _boxes(edges: np.ndarray, spans: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    xyxy = np.zeros((len(spans), 4), np.float32)
    for row in np.flatnonzero(spans[:, 1] > spans[:, 0]):
        (start, stop), width = spans[row], sizes[row, 0]
        left, right = width, 0
        for at in range(start, stop, 2):
            x = edges[at] % width
            end = x + edges[at + 1] - edges[at]  # past the width, if it runs on into the next row
            left, right = min(left, x if end <= width else 0), max(right, min(end, width))
        xyxy[row] = left, edges[start] // width, right, (edges[stop - 1] - 1) // width + 1
    return xyxy
