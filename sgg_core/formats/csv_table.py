"""Tables as programs and spreadsheets save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from sgg_core import limits
from sgg_core.errors import InputError
from sgg_core.formats.checks import WrongFile
from sgg_core.formats.text import opened_text

if TYPE_CHECKING:
    import pandas as pd

_LINES_BEFORE_HEADER = 20
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_MAY_GROUP_THOUSANDS = r"-?[1-9]\d?[.,]\d{3}"


def read(
    path: Path, texts: Sequence[str], numbers: Sequence[str], forgiven: Sequence[str] = ()
) -> pd.DataFrame:
    """Those of the named columns that the file has, indexed by line number. An empty cell is NaN.

    In the `forgiven` columns, a cell that is no number at all is infinite.
    """
    import pandas as pd

    with opened_text(path) as file:
        limits.JSON_SIZE.check(path.stat().st_size / 1e6, path)
        line, separator, names = _header(file, [*texts, *numbers], path)
        columns = {place: name for place, name in enumerate(names) if name in (*texts, *numbers)}
        if twice := [name for name in columns.values() if names.count(name) > 1]:
            raise InputError(f"{path} has two columns called {twice[0]}.")
        try:
            table = pd.read_csv(
                file,
                sep=separator,
                names=range(len(names) + 1),  # one more, to notice a row that is too long
                # Between commas, pandas reads plain numbers as the rule below does, and much faster.
                dtype={place: str for place, name in columns.items() if name in texts or separator != ","},
                low_memory=False,
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                skip_blank_lines=False,
            )
        except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
            raise InputError(f"{path} is not a table below its header ({str(error).strip()}).") from error
    too_long = table[len(names)].notna().to_numpy() | (not isinstance(table.index, pd.RangeIndex))
    if too_long.any():
        raise InputError(f"{path}, line {line + 1 + too_long.argmax()}, has more cells than the header.")
    table = table[list(columns)].rename(columns=columns).set_axis(table.index + line + 1)
    for name in table.select_dtypes(exclude="number"):
        stripped = table[name].astype("str").str.strip().where(table[name].notna())
        table[name] = stripped.where(stripped != "")
    table = table.dropna(how="all")
    numeric = [name for name in numbers if name in table]
    if all(table[name].dtype.kind in "iuf" for name in numeric):
        return table
    as_text = table[numeric].map(
        lambda cell: cell if isinstance(cell, str) else f"{cell:.15g}", na_action="ignore"
    )
    table[numeric] = as_text.astype(object)
    mark = _decimal_mark([table[name] for name in numeric], separator)
    return table.assign(**{name: _numbers(table[name], mark, path, name in forgiven) for name in numeric})


def lists(cells: pd.Series, length: int, path: Path, forgiving: bool = False) -> pd.DataFrame:
    """A column whose cells are lists such as [1, 2.5], as that many columns of numbers."""
    number = rf"\s*({_NUMBER})\s*"
    bare = cells.astype(object).str.replace(
        r"np\.\w+\(([^()]*)\)", r"\1", regex=True
    )  # NumPy 2's own numbers
    parts = bare.str.extract(rf"^[\[(]?{'[, ]'.join([number] * length)}[\])]?$")
    if not forgiving and (unread := parts[0].isna() & cells.notna()).any():
        line = unread.idxmax()
        raise InputError(
            f"{path}, line {line}, has {cells[line]!r} in the column {cells.name}, not {length} numbers."
        )
    return parts.astype(float)


def require(table: pd.DataFrame, columns: Sequence[str], path: Path) -> None:
    if missing := [name for name in columns if name not in table]:
        raise InputError(f"{path} has no column called {', '.join(missing)}.")


def require_cells(table: pd.DataFrame, columns: Sequence[str], path: Path) -> None:
    empty = table[list(columns)].isna()
    if empty.any(axis=None):
        line = empty.any(axis=1).idxmax()
        raise InputError(f"{path}, line {line}, has nothing in the column {empty.loc[line].idxmax()}.")


def as_text(value: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


def from_text(cell: str) -> str:
    return cell[1:] if as_text(cell[1:]) == cell else cell


def _header(file: TextIO, wanted: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that names several of the wanted columns: its number, its separator and its names."""
    for line, text in enumerate(islice(file, _LINES_BEFORE_HEADER), 1):
        for separator in ",;\t":
            cells = next(
                csv.reader([text[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
            )
            names = ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
            if len(set(names) & set(wanted)) > 1:
                return line, separator, names
    raise WrongFile(
        f"{path} lacks the columns that are read, which are {', '.join(wanted)}. Name its columns so in one of "
        f"its first {_LINES_BEFORE_HEADER} lines, with commas, semicolons or tabs between them."
    )


def _decimal_mark(columns: list[pd.Series], separator: str) -> str:
    """One for the whole file. Empty if it has semicolons, and only marks that may as well group thousands."""

    def is_shown(mark: str) -> bool:
        marked = (cells[cells.str.contains(mark, regex=False, na=False)] for cells in columns)
        return not all(cells.str.fullmatch(_MAY_GROUP_THOUSANDS).all() for cells in marked)

    if is_shown(","):
        return ","
    return "." if separator != ";" or is_shown(".") else ""


def _numbers(cells: pd.Series, mark: str, path: Path, forgiving: bool) -> pd.Series:
    plain = cells
    for each in ".,":
        plain = plain.str.replace(each, "." if each == mark else "?", regex=False)
    unread = cells.notna() & ~plain.str.fullmatch(_NUMBER, na=False)
    if forgiving:  # but a number that may be read in two ways is the whole file's fault
        spoilt = unread & ~cells.str.fullmatch(r"-?\d[\d.,]*", na=False)
        plain, unread = plain.mask(spoilt, "inf"), unread & ~spoilt
    if unread.any():
        line = unread.idxmax()
        raise InputError(
            f"{path}, line {line}, has {cells[line]!r} in the column {cells.name}, where a number belongs, "
            "without a unit or a mark between its thousands, and with the same decimal mark as the others."
        )
    return plain.astype(float)
