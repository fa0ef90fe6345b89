"""Booktabs tables, in a file that compiles alone and can also be \\input into a paper."""

import unicodedata
from itertools import groupby

from sgg_core.reports.report import Report
from sgg_core.reports.table import Cell, Table

_OPENING = r"""% Compile this file, or \input it into a paper that loads booktabs and graphicx.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\sggend{}\else
\documentclass{article}
\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}
\def\sggend{\end{document}}
\begin{document}\fi
"""
_GREEK = "αβγδεζηθικλμνξπρστυφχψω"
_SPELLED = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*`"},  # these would be read as part of the command before them
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "},
    **{"“": "``", "”": "''", "’": "'", "–": "--", "—": "---", "†": r"$^\dagger$", "‡": r"$^\ddagger$"},
    **{"−": "$-$", "×": r"$\times$", "±": r"$\pm$", "↑": r"$\uparrow$", "↓": r"$\downarrow$"},
    **{
        each: "$\\" + unicodedata.name(each).split()[-1].lower().replace("lamda", "lambda") + "$"
        for each in _GREEK
    },
}
COLUMN_LETTERS = 62  # a wider table spans both columns of a two-column paper


def write(report: Report) -> bytes:
    sources = [rf"\item {escaped(source)}" for source in report.sources()]
    notes = [r"{\footnotesize\raggedright\begin{enumerate}", *sources, r"\end{enumerate}}"]
    return _file([*map(_table, report.tables().values()), *notes])


def write_table(table: Table) -> bytes:
    if table.bare:
        comments = map(_comment, [table.title, *table.notes, *table.sources])
        return "\n".join([*comments, _tabular(table), ""]).encode()
    return _file([*map(_comment, table.sources), _table(table)])


def _comment(text: str) -> str:
    return "% " + " ".join(text.split())


def escaped(text: str) -> str:
    """Characters that pdfLaTeX has no letter for are written as their code point."""
    return "".join(
        _SPELLED.get(letter) or (letter if _is_latin(letter) else f"{{[}}U+{ord(letter):04X}{{]}}")
        for letter in text
    )


def _is_latin(letter: str) -> bool:
    return " " <= letter <= "~" or ("À" <= letter <= "ÿ" and letter not in "ÐÞðþ")


def _file(parts: list[str]) -> bytes:
    return "\n".join([_OPENING, *parts, r"\sggend", ""]).encode()


def _table(table: Table) -> str:
    flat, count = table.flat(), len(table.columns)
    letters = sum(int(flat.iloc[:, n].str.len().max()) + 2 for n in range(count + 2))
    environment = "table*" if letters > COLUMN_LETTERS else "table"
    lines = [
        rf"\begin{{{environment}}}[!htbp]\centering\small\setlength\tabcolsep{{4.5pt}}",
        rf"\caption{{{escaped(' '.join([table.title, *table.notes]))}}}",
        *([rf"\label{{{table.label}}}"] if table.label else []),
        r"\smallskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        _tabular(table) + "}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join([*lines, ""])


def _tabular(table: Table) -> str:
    columns = {at: [row.cells[at] for row in table.rows if at in row.cells] for at in table.columns}
    alignment = "".join("l" if any(cell.spread for cell in cells) else "c" for cells in columns.values())
    *upper, lowest = table.headings()

    # A bare tabular is not shrunk to fit, so it leaves a model that all rows share to the caption.
    names = 1 if table.bare and len({row.model for row in table.rows}) == 1 else 2

    def across(text: str) -> str:
        return _row([rf"\multicolumn{{{len(columns) + names}}}{{@{{}}l}}{{\emph{{{escaped(text)}}}}}"])

    lines = [
        rf"\begin{{tabular}}{{@{{}}{'l' * names}{alignment}}}",
        r"\toprule",
        *(f"{_row([*[''] * names, *map(_heading, line)])} {_rules(line, names + 1)}" for line in upper),
        _row([*["Model", "Method"][-names:], *map(_heading, lowest)]),
    ]
    for paper, rows in groupby(table.rows, lambda row: row.paper):
        lines.append(r"\midrule")
        if paper:
            lines.append(across(f"As published by {paper}"))
        for row in rows:
            cells = (_cell(row.cells.get(at), column) for at, column in columns.items())
            method = escaped(row.method + row.marks).replace("$$^", "{}^")
            lines.append(_row([*[escaped(row.model), method][-names:], *cells]))
    stamp = [across(table.stamp)] if table.bare and table.stamp else []
    return "\n".join([*lines, r"\bottomrule", *stamp, r"\end{tabular}"])


def _heading(heading: tuple[str, int]) -> str:
    return rf"\multicolumn{{{heading[1]}}}{{c}}{{{escaped(heading[0])}}}"


def _rules(headings: list[tuple[str, int]], first: int) -> str:
    rules = []
    for _, span in headings:
        rules.append(rf"\cmidrule(lr){{{first}-{first + span - 1}}}")
        first += span
    return "".join(rules)


def _cell(cell: Cell | None, column: list[Cell]) -> str:
    """Short numbers are padded and an arrow takes no room, so that a column's numbers stay in line."""
    if cell is None:
        return "--"
    padding = "0" * (max(len(other.number) for other in column) - len(cell.number))
    parts = [
        rf"\phantom{{{padding}}}" if padding else "",
        rf"\textbf{{{cell.number}}}" if cell.best else escaped(cell.number),
        rf"\rlap{{$^{escaped(cell.arrow)[1:]}}}" if cell.arrow else "",
        rf"\hspace{{.7em}}{{\scriptsize {escaped(cell.spread)}}}" if cell.spread else "",
    ]
    return "".join(parts)


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
