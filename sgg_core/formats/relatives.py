"""Lists of synonyms and vaguer words: reading one, and what follows from it for a dataset's predicates."""

from difflib import get_close_matches
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from sgg_assets import ASSETS
from sgg_core.data.relatives import Relatives
from sgg_core.errors import InputError
from sgg_core.formats.names import spellings
from sgg_core.formats.text import Name, read_json
from sgg_core.workspace.folders import expanded

BUNDLED_FILE = ASSETS / "vg150_relatives.json"


class _File(msgspec.Struct, forbid_unknown_fields=True):  # a misspelt key would drop half of the list
    about: str = ""
    synonyms: list[list[Name]] = []
    vaguer: dict[Name, Name | list[Name]] = {}


def read_relatives(path: str | Path, source: str | None = None) -> Relatives:
    """From JSON such as {"synonyms": [["wearing", "wears"]], "vaguer": {"parked on": ["on"]}}.

    Results call the list `source`, by default the file's name. Raises `InputError` for another layout.

    >>> ("parked on", "on") in read_relatives(BUNDLED_FILE).vaguer
    True
    """
    content = read_json(expanded(path), _File)
    vaguer = (
        (finer, word)
        for finer, words in content.vaguer.items()
        for word in ([words] if isinstance(words, str) else words)
    )
    return Relatives(source or Path(path).name, tuple(map(tuple, content.synonyms)), tuple(vaguer))


@cache
def bundled_relatives() -> Relatives:
    return read_relatives(BUNDLED_FILE, "the bundled, model-written list for VG150")


def implications(relatives: Relatives, predicates: tuple[str, ...]) -> np.ndarray:
    """(K, K) bool: the column's predicate holds wherever the row's does. Synonyms imply each other.

    The bundled list serves any dataset as far as its names go. A user's list must fit, or a slip would go unseen.
    """
    steps = [step for group in relatives.synonyms for step in zip(group, (*group[1:], *group[:1]))]
    label_of, implies = spellings(predicates), np.eye(len(predicates), dtype=bool)
    for names in *steps, *relatives.vaguer:
        finer, vaguer = labels = [label_of(name) for name in names]
        if None not in labels:
            implies[finer, vaguer] = True
        elif relatives is not bundled_relatives():
            name = names[labels.index(None)]
            nearest = ", ".join(map(repr, get_close_matches(name, predicates, cutoff=0)))
            raise InputError(f"{relatives.source} lists {name!r}, which is no predicate here. Try {nearest}.")
    for between in range(len(implies)):  # Warshall's closure
        implies[implies[:, between]] |= implies[between]
    return implies
