"""One image's masks from a panoptic PNG or a stack of TIFF pages. `where` names the image in a message."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core import limits
from sgg_core.data.masks import Masks
from sgg_core.errors import InputError

_DEFLATE = (8, 32946)  # TIFF's two numbers for it


def read_panoptic(path: Path, ids: Sequence[int] | np.ndarray, where: str) -> Masks:
    """A segment is where R + 256 G + 65536 B is its id."""
    from PIL import Image

    limits.MASKS.check(len(ids), where)
    with _content(path, where) as file:
        Image.open(file, formats=["PNG"]).verify()  # decoding reads no checksum
        image = Image.open(file, formats=["PNG"])
        limits.MASK_PIXELS.check(image.width * image.height, where)
        if image.mode not in ("RGB", "RGBA", "P"):
            raise InputError(f"{where} has its masks in {path.name}, which is not in colour. Save it as RGB.")
        colours = (image if image.mode == "RGB" else image.convert("RGB")).tobytes("raw", "RGBX")
    pixels = np.frombuffer(colours, "<u4")
    starts = np.r_[0, np.flatnonzero(pixels[1:] != pixels[:-1]) + 1]
    owners = (pixels[starts] & 0xFFFFFF).astype(np.int64)
    order = np.argsort(owners, kind="stable")
    edges = np.column_stack([starts, np.r_[starts[1:], len(pixels)]])[order].astype(np.int32).ravel()
    spans = np.column_stack([2 * np.searchsorted(owners[order], ids, side) for side in ("left", "right")])
    return Masks(edges, spans, np.full((len(ids), 2), image.size, np.int32))


def why_no_segment(masks: Masks) -> str | None:
    if np.diff(masks.spans).any():
        return None
    return "has no segment whose id is a colour of its PNG. An id is R + 256 G + 65536 B, in that order."


def read_layers(path: Path, count: int, where: str) -> Masks:
    """A page holds one mask or, as tifffile saves three or four of them, one in each plane."""
    import tifffile

    limits.MASKS.check(count, where)
    with _content(path, where) as file, tifffile.TiffFile(file) as stack:
        first, stack.pages.useframes = stack.pages.first, True  # which take the first page's layout
        planes, _, height, width, colours = first.shaped
        limits.MASK_PIXELS.check(width * height, where)
        limits.MASK_FILE.check(len(stack.pages) * _unpacked_size(first) / 1e6, where)
        if colours != 1 or (layers := planes * len(stack.pages)) != count:
            held = f"a picture in {colours} colours" if colours != 1 else f"{layers:,} masks"
            raise InputError(
                f"{where} has {count:,} objects, but {path.name} holds {held}. Save one mask for each object, "
                "as an array of (objects, height, width)."
            )
        pages = (_pixels(page, file.getvalue()).reshape(planes, height, width) for page in stack.pages)
        return Masks.joined(list(map(Masks.of, pages)))


def _pixels(page: Any, content: bytes) -> np.ndarray:
    """zlib-ng inflates masks many times as fast as tifffile's zlib does, and stops at the size that is stated."""
    from zlib_ng import zlib_ng

    layout, pixels = page.keyframe, b""
    if layout.compression in _DEFLATE:
        most = _unpacked_size(layout)
        for start, length in zip(page.dataoffsets, page.databytecounts):
            inflater = zlib_ng.decompressobj()
            pixels += inflater.decompress(content[start : start + length], most + 1 - len(pixels))
            if not inflater.eof or len(pixels) > most:
                raise ValueError("a page has more or fewer pixels than it states")
        if layout.bitspersample == 8 and layout.predictor == 1 and not layout.is_tiled:
            return np.frombuffer(pixels, np.uint8)
    return page.asarray(maxworkers=1)


def _unpacked_size(page: Any) -> int:
    """In bytes, at most. Its last strip or tiles may reach past its edge."""
    return math.prod(page.chunked) * math.prod(page.chunks) * page.dtype.itemsize


@contextmanager
def _content(path: Path, where: str) -> Iterator[io.BytesIO]:
    if not path.is_file():
        raise InputError(f"{where} has no masks, since {path} is missing.")
    limits.MASK_FILE.check(path.stat().st_size / 1e6, where)
    try:
        yield io.BytesIO(path.read_bytes())
    except InputError:
        raise
    except Exception as error:  # the decoders raise errors of many kinds for a damaged file
        cause = str(error).partition(" <_io")[0]
        raise InputError(
            f"{where} has its masks in {path}, which is cut off or damaged ({cause})."
        ) from error
