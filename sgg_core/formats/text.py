"""Text files, and JSON as typed values."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated, Any, TextIO

import msgspec

from sgg_core import limits
from sgg_core.errors import InputError

Id = int | str
Name = Annotated[str, msgspec.Meta(min_length=1)]
ImageId = int | Name  # where it names the photo
Position = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
_IMAGE_KEYS = ("file_name", "image", "image_id", "img_file", "img_fn")


class Row(msgspec.Struct, gc=False):
    """An entry of a file. There are millions and none is in a cycle, so the garbage collector skips them."""


@contextmanager
def opened_text(path: Path) -> Iterator[TextIO]:
    if not path.is_file():
        raise InputError(f"{path} is missing.")
    with path.open("rb") as start:
        encoding = json.detect_encoding(start.read(4))
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError as error:
        raise InputError(f"{path} is cut off or is not UTF-8 text ({error}). Save it as UTF-8.") from error


def read_text(path: Path) -> str:
    with opened_text(path) as file:
        limits.JSON_SIZE.check(path.stat().st_size / 1e6, path)
        return file.read()


def read_json(path: Path, kind: Any) -> Any:
    return decode(read_text(path), kind, path)


def write_json(file: IO[bytes], content: object) -> None:
    file.write(json.dumps(content, separators=(",", ":")).encode())  # ASCII, which every reader decodes alike


def decode(text: str | msgspec.Raw, kind: Any, source: Path | str) -> Any:
    """Unknown keys are ignored, and a number may be written as a string."""
    try:
        return _decode(text, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("got `null`", "got null or NaN").replace(" - at ", " at ")
        raise InputError(
            f"{source} does not have the expected layout{_image_at_fault(text, kind, cause)}: {cause}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is cut off or is not JSON ({error}).") from error


def _decode(text: str | msgspec.Raw, kind: Any) -> Any:
    try:
        return msgspec.json.decode(text, type=kind, strict=False)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        # Python writes NaN where JSON allows none, and only its own parser reads that back.
        content = json.loads(text if isinstance(text, str) else bytes(text))
        try:
            standard = msgspec.json.encode(content)
        except UnicodeError:  # half a character, as at the end of a response that was cut off
            standard = json.dumps(content, ensure_ascii=False).encode(errors="replace")
        return msgspec.json.decode(standard, type=kind, strict=False)


def _image_at_fault(text: str | msgspec.Raw, kind: Any, cause: str) -> str:
    """Follows the place that the parser names, such as $.annotations[3].bbox, to the entry of an image."""
    place = cause.partition("`$")[2]
    with suppress(ValueError, LookupError, RecursionError):
        if place.startswith("[...]"):  # an image's key, which the parser does not tell
            for key, entry in _decode(text, dict[str, msgspec.Raw]).items():
                try:
                    _decode(msgspec.json.encode({key: entry}).decode(), kind)
                except msgspec.ValidationError:
                    return f" in the entry {key}"
        for step in re.findall(r"\w+", place):
            entry = _decode(text, list[msgspec.Raw] | dict[str, msgspec.Raw])
            if named := [key for key in _IMAGE_KEYS if isinstance(entry, dict) and key in entry]:
                return f" for the image {_decode(entry[named[0]], Id)}"
            text = entry[int(step) if step.isdigit() else step]
        entry = _decode(text, dict[str, Any])
        return next((f" for the image {entry[key]}" for key in _IMAGE_KEYS if key in entry), "")
    return ""
