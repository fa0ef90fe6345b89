"""A photo as people have it, read into the plain RGB picture that a viewer would show."""

import errno
import io
import struct
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from sgg_core.errors import InputError
from sgg_core.workspace.folders import expanded

FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "TIFF")
SUFFIXES = ("jpg", "jpeg", "jfif", "png", "webp", "heic", "heif", "avif", "gif", "bmp", "tif", "tiff")
MAX_MEGAPIXELS = 150
KEPT_SIDE = 1280  # more than any OWL detector or drawing uses
_MACHINE_FAULTS = (
    errno.EIO,
    errno.EMFILE,
    errno.ENFILE,
    errno.ENOMEM,
    errno.ESTALE,
)  # say nothing of the file
_SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_MEGAPIXELS stands in


class BadPhoto(InputError):
    """One file cannot be read, which says nothing of the next."""


@dataclass(frozen=True, eq=False)
class Photo:
    name: str
    size: tuple[int, int]  # width and height at full size, which boxes refer to
    picture: Image.Image  # RGB, perhaps shrunk, with none of the file's metadata


def read_photo(
    source: str | Path | bytes,
    name: str | None = None,
    annotated: Sequence[float] | None = None,
    side: int = KEPT_SIDE,
) -> Photo:
    """Upright. Given its `annotated` width and height, it stays as stored unless only a turn fits that shape."""
    name = name or ("The photo" if isinstance(source, bytes) else str(source))
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else expanded(source).open("rb") as file:
            image = Image.open(file, formats=FORMATS)
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise Image.DecompressionBombError
            return _decoded(image, name, annotated, side)
    except Image.DecompressionBombError:
        raise BadPhoto(f"{name} has more than {MAX_MEGAPIXELS} megapixels. Save it smaller.") from None
    except UnidentifiedImageError:
        raise BadPhoto(
            f"{name} is not a whole JPEG, PNG, WebP, HEIC, AVIF, GIF, BMP or TIFF. Save it as one."
        ) from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise BadPhoto(f"{name} cannot be opened ({error.strerror}). Check the path.") from error
    except Exception as error:  # each decoder has its own exceptions for a bad file
        if isinstance(error, MemoryError) or getattr(error, "errno", None) in _MACHINE_FAULTS:
            raise
        raise BadPhoto(
            f"{name} is cut off or damaged ({str(error).strip()}). Copy or save it again."
        ) from error


def _decoded(image: Image.Image, name: str, annotated: Sequence[float] | None, side: int) -> Photo:
    width, height = image.size
    shrink = min(1, side / max(width, height))
    kept = max(1, round(width * shrink)), max(1, round(height * shrink))
    image.draft(None, kept)  # a large JPEG then decodes at a fraction of its size
    image.load()
    orientation = _orientation(image)
    if annotated and not (orientation in _SIDEWAYS and (width - height) * (annotated[0] - annotated[1]) < 0):
        orientation = 1
    picture = _flattened(_eight_bit(image).resize(kept, reducing_gap=2), image.info.get("icc_profile"))
    picture.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(picture, in_place=True)
    return Photo(name, (height, width) if orientation in _SIDEWAYS else (width, height), picture)


def _orientation(image: Image.Image) -> int:
    try:
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, struct.error):
        return 1  # damaged EXIF beside whole pixels: viewers ignore it too


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 255, not scale them
        grey = np.nan_to_num(np.asarray(image, np.float32))
        white = next((level for level in (1, 255, 4095, 65535) if grey.max() <= level), grey.max())
        return Image.fromarray((grey.clip(0) * (255 / white)).round().astype(np.uint8))
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("RGB", "CMYK", "L") else image.convert("RGB")


def _flattened(image: Image.Image, profile: bytes | None) -> Image.Image:
    """In sRGB, on white."""
    opacity = image.getchannel("A") if image.mode == "RGBA" else None
    if profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # a profile that does not fit the pixels: viewers ignore it too
    picture = Image.new("RGB", image.size, "white")
    picture.paste(image.convert("RGB"), mask=opacity)
    return picture
