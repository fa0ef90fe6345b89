"""Object names: the everyday ones that a photo is searched for, and those that a user gives."""

import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from sgg_assets import ASSETS
from sgg_core import limits
from sgg_core.errors import InputError
from sgg_core.workspace.folders import expanded

Kind = Literal["person", "animal", "vehicle", "place", "furniture", "thing", "clothes", "part"]
Names = str | Path | Sequence[str]


@dataclass(frozen=True)
class ListedName:
    """What everyday_names.toml says of a name."""

    kind: Kind
    stand_ins: tuple[str, ...]  # the VG150 names that enter relations as this one does
    sought: bool


def everyday_names() -> tuple[str, ...]:
    return tuple(sorted(name for name, listed in _everyday_list().items() if listed.sought))


def plain(name: str) -> str:
    """
    >>> plain(" Hot_Dog ")
    'hot dog'
    """
    return " ".join(name.replace("_", " ").casefold().split())


def stand_ins(name: str) -> tuple[str, ...]:
    """Empty for a name that is not in the list."""
    return listed.stand_ins if (listed := _everyday_list().get(plain(name))) else ()


def is_vg150(name: str) -> bool:
    return plain(name) in stand_ins(name)


def kind_of(name: str) -> Kind:
    """By the name itself, or else by its last word.

    >>> kind_of("hot dog"), kind_of("Old man"), kind_of("shoes"), kind_of("theremin")
    ('thing', 'person', 'clothes', 'thing')
    """
    whole, listed = plain(name), _everyday_list()
    forms = (form for words in (whole, whole.rpartition(" ")[2]) for form in (words, words.removesuffix("s")))
    return next((listed[form].kind for form in forms if form in listed), "thing")


def read_names(names: Names) -> tuple[str, ...]:
    """From a sequence, from text with commas between them, or from a file with one line or one column of them.

    >>> read_names("stove, hot dog,,stove")
    ('stove', 'hot dog')
    """
    if isinstance(names, str | Path):
        names = _listed(_text_of(names), file_of(names))
    found = tuple(dict.fromkeys(filter(None, map(_tidied, names))))
    if not found:
        raise InputError('No name is given. Give names with commas between them, such as "stove,hot dog".')
    limits.OBJECT_CLASSES.check(len(found), "The list of names", "Give fewer.")
    limits.NAME_LENGTH.check(
        max(map(len, found)), "The list of names", "Put commas or line breaks between them."
    )
    return found


def file_of(names: object) -> Path | None:
    """The file that `read_names` would read."""
    if not isinstance(names, str):
        return expanded(names) if isinstance(names, Path) else None
    is_file = os.path.isfile(expanded(names))  # noqa: PTH113 - pathlib's raises for a long list of names
    return expanded(names) if is_file or names.lower().endswith((".txt", ".csv", ".json")) else None


def _tidied(name: str) -> str:
    return " ".join(name.strip().strip('"').split())


def _listed(text: str, file: Path | None) -> list[str]:
    rows = [list(filter(_tidied, re.split(r"[,;\t]", line))) for line in text.splitlines()]
    wide = [number for number, row in enumerate(rows, 1) if len(row) > 1]
    if file and wide and sum(map(bool, rows)) > 1:
        raise InputError(
            f"{file} is a table, since line {wide[0]} has several cells, and nothing tells which column holds "
            "the names. Keep only one name on each line, without a header."
        )
    return [name for row in rows for name in row]


def _text_of(names: str | Path) -> str:
    if (path := file_of(names)) is None:
        return str(names)
    try:
        text = path.read_text("utf-8-sig")
        return (
            "\n".join(msgspec.json.decode(text, type=list[str])) if path.suffix.lower() == ".json" else text
        )
    except msgspec.MsgspecError as error:
        raise InputError(f'{path} is not a JSON list of names. Write it as ["stove", "hot dog"].') from error
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}). Check the path.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as that, with one name on each line.") from error


@cache
def _everyday_list() -> dict[str, ListedName]:
    kinds: dict[Any, dict[str, str]] = tomllib.loads((ASSETS / "everyday_names.toml").read_text("utf-8"))
    return {
        name: ListedName(
            kind, (name,) if key in ("own", "unsought") else tuple(key.split()), key != "unsought"
        )
        for kind, groups in kinds.items()
        for key, names in groups.items()
        for name in names.split(", ")
    }
