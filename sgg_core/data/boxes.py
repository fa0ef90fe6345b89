"""The conventions in which boxes are written, and the one test of whether boxes are corners in pixels."""

from typing import Literal, get_args

import numpy as np

BoxFormat = Literal["xyxy", "xywh", "yxyx", "cxcywh"]
Frame = Literal["pixels", "fractions", "1000", "padded-999"]
BOX_FORMATS: tuple[BoxFormat, ...] = get_args(BoxFormat)
FRAMES: tuple[Frame, ...] = get_args(Frame)

OVERHANG = 0.25  # of an image's side. Boxes that reach further past its edge are for another size
_MANY = 0.2  # of the boxes. Any model gives a few odd ones


def as_xyxy(boxes: np.ndarray, box_format: BoxFormat) -> np.ndarray:
    """
    >>> as_xyxy(np.array([[30, 20, 10, 4]]), "cxcywh")
    array([[25., 18., 35., 22.]])
    """
    first, second = boxes[:, :2], boxes[:, 2:]
    match box_format:
        case "xywh":
            return np.hstack([first, first + second])
        case "cxcywh":
            return np.hstack([first - second / 2, first + second / 2])
        case "yxyx":
            return boxes[:, [1, 0, 3, 2]]
    return boxes


def to_pixels(sizes: np.ndarray, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """The scale and the shift, both (images, 2), that take a frame's x and y to images of these sizes."""
    if frame == "padded-999":  # the image is centred on a square
        side = sizes.max(axis=1, keepdims=True)
        return np.tile(side / 999, 2), -np.floor((side - sizes) / 2)
    return sizes / {"pixels": sizes, "fractions": 1, "1000": 1000}[frame], np.zeros_like(sizes)


def resized_frames(sizes: np.ndarray, short_side: int, longest_side: int) -> np.ndarray:
    """The sizes to which Scene-Graph-Benchmark resizes photos, rounded as it rounds."""
    sizes = sizes.astype(np.float64)
    short, long = sizes.min(axis=1, keepdims=True), sizes.max(axis=1, keepdims=True)
    too_long = long / short * short_side > longest_side
    target = np.where(too_long, np.round(longest_side * short / long), short_side)
    return np.floor(target * sizes / short)


def why_not_pixels(xyxy: np.ndarray, size: tuple[float, float] | None = None) -> str | None:
    """What these boxes do that corners in pixels would not. `size` is that of their image, if it is known.

    >>> why_not_pixels(np.array([[0.1, 0.2, 0.6, 0.9]]))
    'look like fractions of the image'
    """
    if not len(xyxy := xyxy[~np.isnan(xyxy[:, 0])]):
        return None
    many = min(max(1, _MANY * len(xyxy)), len(xyxy) - 1)  # more than one box, unless that is all of them
    if xyxy.max() < 1 + 2 * OVERHANG:  # these would all overlap, as a box includes its last pixel
        return "look like fractions of the image"
    if (xyxy[:, 2:] < xyxy[:, :2]).any(axis=1).sum() > many:
        return "often end before they begin"
    if size and (xyxy[:, 2:] > (1 + OVERHANG) * np.array(size)).any(axis=1).sum() > many:
        return f"often reach far outside the image ({size[0]:g} × {size[1]:g})"
    return None
