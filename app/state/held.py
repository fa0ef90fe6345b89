"""A user's lists, such as aliases, are too large for the address, so it holds their digest, and they wait in memory.

Only whoever has that address, or the same list, can name one.
"""

import hashlib
from typing import TypeVar

import msgspec

from sgg_core.support.memo import Recent

T = TypeVar("T")
_held = Recent(256)


def token(value: object) -> str:
    digest = hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()[:24]
    _held.get((type(value).__name__, digest), lambda: value)
    return digest


def parse(kind: type[T], digest: str) -> T:
    """Raises `KeyError` if no such value is held, as after a restart."""
    return _held.get((kind.__name__, digest), lambda: dict[str, T]()[digest])
