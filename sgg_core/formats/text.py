"""JSON files into typed values."""

import json
from pathlib import Path
from typing import Annotated, Any

import msgspec

from sgg_core import limits
from sgg_core.errors import InputError

Id = int | str
Position = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]


class Row(msgspec.Struct, gc=False):
    """An entry of a file. There are millions and none is in a cycle, so the garbage collector skips them."""


def read_json(path: Path, kind: Any) -> Any:
    """Unknown keys are ignored, and a number may be written as a string."""
    if not path.is_file():
        raise InputError(f"{path} is missing.")
    limits.JSON_SIZE.check(path.stat().st_size / 1e6, path)
    content = path.read_bytes()
    try:
        return _decode(content.decode(json.detect_encoding(content)), kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("got `null`", "got null or NaN")
        raise InputError(f"{path} does not have the expected layout: {cause}.") from error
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
        standard = msgspec.json.encode(json.loads(text))  # NaN becomes null
        return msgspec.json.decode(standard, type=kind, strict=False)
