"""A run's aliases are too large for the address, so it holds their digest, and they wait in memory.

Only whoever has that address, or the same aliases, can name them.
"""

import hashlib

from sgg_core.data.aliases import Aliases
from sgg_core.formats.aliases import as_csv
from sgg_core.support.memo import Recent

_held = Recent(256)


def token(model: str, aliases: Aliases) -> str:
    digest = hashlib.sha256(repr((model, aliases.source)).encode() + as_csv(aliases.lines)).hexdigest()[:24]
    _held.get(digest, lambda: (model, aliases))
    return digest


def parse(digest: str) -> tuple[str, Aliases]:
    """Raises `KeyError` if they are no longer held, as after a restart."""
    return _held.get(digest, lambda: dict[str, tuple[str, Aliases]]()[digest])
