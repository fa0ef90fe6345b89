"""Tables as programs and spreadsheets save them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from sgg_core import limits
from sgg_core.errors import InputError
from sgg_core.formats.text import opened_text

if TYPE_CHECKING:
    import pandas as pd

_LINES_BEFORE_HEADER = 20


def read(path: Path, texts: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
    """Those of the named columns that the file has, indexed by line number. An empty cell is NaN."""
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
                dtype={place: object for place, name in columns.items() if name in texts or separator == ";"},
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
            raise InputError(f"{path} is not a table below its header ({str(error).strip()}).") from error
    too_long = table[len(names)].notna().to_numpy() | (not isinstance(table.index, pd.RangeIndex))
    if too_long.any():
        raise InputError(f"{path}, line {line + 1 + too_long.argmax()}, has more cells than the header.")
    table = table[list(columns)].rename(columns=columns).set_axis(table.index + line + 1)
    for name in table.select_dtypes(exclude="number"):
        stripped = table[name].map(lambda cell: str(cell).strip(), na_action="ignore")
        table[name] = stripped.where(stripped != "")
    table = table[~table.iloc[:, 0].isin(["```"])].dropna(how="all")  # a chat ends its tables so
    unread = [name for name in numbers if name in table and table[name].dtype.kind not in "iuf"]
    mark = _decimal_mark(table[unread].stack().dropna().astype(str))
    return table.assign(**{name: _numbers(table[name], mark, path) for name in unread})


def lists(cells: pd.Series, length: int, path: Path) -> pd.DataFrame:
    """A column whose cells are lists such as [1, 2.5], as that many columns of numbers."""
    number = r"\s*(-?\d+\.?\d*(?:e[-+]?\d+)?)\s*"
    parts = cells.astype(object).str.extract(rf"^[\[(]?{'[, ]'.join([number] * length)}[\])]?$")
    if (unread := parts[0].isna() & cells.notna()).any():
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


def _header(file: TextIO, wanted: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that names several of the wanted columns: its number, its separator and its names."""
    for line, text in enumerate(islice(file, _LINES_BEFORE_HEADER), 1):
        separator = max(",;\t|", key=text.count)
        names = ["_".join(re.findall(r"[^\W_]+", name.lower())) for name in text.split(separator)]
        if len(set(names) & set(wanted)) > 1:
            return line, separator, names
    raise InputError(f"{path} does not begin with a line that names its columns.")


def _decimal_mark(cells: pd.Series) -> str:
    """Empty if every comma and point may as well group thousands, as in 1,024 or 1.024."""
    marked = cells[cells.str.contains("[.,]")]
    sure = marked[~marked.str.fullmatch(r"-?[1-9]\d?[.,]\d{3}")]
    return "." if sure.str.contains(".", regex=False).any() else "," if len(sure) else ""


def _numbers(cells: pd.Series, mark: str, path: Path) -> pd.Series:
    import pandas as pd

    readable = {ord(each): "." if each == mark else "?" for each in ".,"}
    values = pd.to_numeric(
        cells.map(lambda cell: cell.translate(readable), na_action="ignore"), errors="coerce"
    )
    if (unread := values.isna() & cells.notna()).any():
        line = unread.idxmax()
        raise InputError(
            f"{path}, line {line}, has {cells[line]!r} in the column {cells.name}, where a number belongs, "
            "without a unit or a mark between its thousands."
        )
    return values
