"""JSON files into typed values."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sgg_core import limits
from sgg_core.errors import InputError

T = TypeVar("T")
Id = int | str


class Row(msgspec.Struct, gc=False):
    """An entry of a file. There are millions and none is in a cycle, so the garbage collector skips them."""


def read_json(path: Path, kind: type[T]) -> T:
    """Unknown keys are ignored, and a number may be written as a string."""
    if not path.is_file():
        raise InputError(f"{path} is missing.")
    limits.JSON_SIZE.check(path.stat().st_size / 1e6, path)
    content = path.read_bytes()
    try:
        return _decode(content.decode(json.detect_encoding(content)), kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} does not have the expected layout: {error}.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text, or is cut off ({error}).") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is cut off or is not JSON ({error}).") from error


def _decode(text: str, kind: Any) -> Any:
    try:
        return msgspec.json.decode(text, type=kind, strict=False)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        # Python writes NaN where JSON allows none, and only its own parser reads that back.
        return msgspec.convert(json.loads(text), kind, strict=False)
