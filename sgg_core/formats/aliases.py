"""A file of aliases: a table to edit in a spreadsheet, or R1-SGG's name map."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from sgg_core import limits
from sgg_core.data.aliases import KINDS, Alias, Aliases
from sgg_core.errors import InputError
from sgg_core.formats import csv_table
from sgg_core.formats.names import loosely
from sgg_core.formats.text import read_json

COLUMNS = ("use", "kind", "name", "means", "inverse", "count", "basis")
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")


class _NameMap(msgspec.Struct):
    objects: dict[str, str]
    predicates: dict[str, str]
    swapped: list[str] = []


def read_aliases(path: Path) -> Aliases:
    return aliases_of(path.name, _from_name_map(path) if path.suffix.lower() == ".json" else _from_csv(path))


def aliases_of(source: str, lines: Iterable[Alias]) -> Aliases:
    """Raises `InputError` for a line in use that is incomplete, or that contradicts another."""
    aliases, earlier = Aliases(source, tuple(lines)), dict[tuple[str, str], Alias]()
    limits.ALIASES.check(len(aliases.lines), source)
    for line in (line for line in aliases.lines if line.use):
        where, first = f"{source}, {line.place},", earlier.setdefault((line.kind, loosely(line.name)), line)
        if not (loosely(line.name) and loosely(line.means)):
            raise InputError(f"{where} is in use, so it needs both a name and what that means.")
        if line.inverse and line.kind == "object":
            raise InputError(f"{where} makes the object {line.name!r} inverse, as only a predicate can be.")
        if (loosely(first.means), first.inverse) != (loosely(line.means), line.inverse):
            raise InputError(
                f"{where} gives {line.name!r} another meaning than {first.place} does. Use only one of them."
            )
    return aliases


def as_csv(lines: Iterable[Alias]) -> bytes:
    table = csv.writer(text := io.StringIO())
    table.writerow(COLUMNS)
    for cells in ([getattr(line, column) for column in COLUMNS] for line in lines):
        table.writerow(
            (_YES if cell else _NO)[0] if isinstance(cell, bool) else csv_table.as_text(cell)
            for cell in cells
        )
    return text.getvalue().encode("utf-8-sig")


def _from_csv(path: Path) -> Iterator[Alias]:
    table = csv_table.read(path, COLUMNS, ())
    csv_table.require(table, ["kind", "name", "means"], path)
    for number, row in table.astype(object).fillna("").to_dict("index").items():
        where, count = f"{path.name}, line {number},", row.get("count", "")
        if (kind := row["kind"].lower().removesuffix("s")) not in KINDS:
            raise InputError(f"{where} has {row['kind']!r} in the column kind. Write object or predicate.")
        yield Alias(
            kind,
            csv_table.from_text(row["name"]),
            csv_table.from_text(row["means"]),
            inverse=bool(row.get("inverse")) and _is_yes(row, "inverse", where),
            use=_is_yes(row, "use", where)
            if row.get("use") or ("use" in row and row["means"])
            else bool(row["means"]),
            count=int(count) if count.isdecimal() and len(count) < 10 else None,
            basis=csv_table.from_text(row.get("basis", "")),
            place=f"line {number}",
        )


def _is_yes(row: dict[Any, str], column: str, where: str) -> bool:
    if (word := row[column].lower()) not in _YES + _NO:
        raise InputError(
            f"{where} has {repr(row[column]) if word else 'nothing'} in the column {column}. Write yes or no."
        )
    return word in _YES


def _from_name_map(path: Path) -> Iterator[Alias]:
    found = read_json(path, _NameMap)
    for kind, table, swapped in zip(KINDS, (found.objects, found.predicates), ((), found.swapped)):
        for name, means in table.items():
            yield Alias(kind, name, means, name in swapped, place=f"the {kind} {name!r}")
