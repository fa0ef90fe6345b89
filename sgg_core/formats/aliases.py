"""A file of aliases."""

from pathlib import Path

from sgg_core.data.aliases import Alias, Aliases
from sgg_core.formats.text import read_json


def read_aliases(path: Path) -> Aliases:
    return Aliases(path.name, read_json(path, tuple[Alias, ...]))
