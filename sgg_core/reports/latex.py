"""Booktabs tables, in a file that compiles alone and can also be \\input into a paper."""

import pandas as pd

from sgg_core.reports.report import Report, Table

_OPENING = r"""% Compile this file, or \input it into a paper that loads booktabs and graphicx.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\sggend{}\else
\documentclass{article}
\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}
\def\sggend{\end{document}}
\begin{document}\fi
"""
_SPELLED = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*`"},  # these would be read as part of the command before them
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "×": r"$\times$"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{"α": r"$\alpha$", "β": r"$\beta$", "λ": r"$\lambda$", "τ": r"$\tau$"},
}


def write(report: Report) -> bytes:
    sources = [rf"\item {escaped(source)}" for source in report.sources()]
    notes = [r"{\footnotesize\raggedright\begin{enumerate}", *sources, r"\end{enumerate}}"]
    return "\n".join([_OPENING, *map(_table, report.tables().values()), *notes, r"\sggend", ""]).encode()


def escaped(text: str) -> str:
    """Characters that pdfLaTeX has no letter for are written as their code point."""
    return "".join(
        _SPELLED.get(letter) or (letter if _is_latin(letter) else f"{{[}}U+{ord(letter):04X}{{]}}")
        for letter in text
    )


def _is_latin(letter: str) -> bool:
    return " " <= letter <= "~" or ("À" <= letter <= "ÿ" and letter not in "ÐÞðþ")


def _table(table: Table) -> str:
    frame = table.frame
    modes = list(dict.fromkeys(frame.columns.get_level_values(0)))
    width = len(frame.columns) // len(modes)
    body = [
        [*map(escaped, row), *("--" if pd.isna(value) else f"{value:.1f}" for value in values)]
        for row, values in zip(frame.index, frame.to_numpy())
    ]
    lines = [
        r"\begin{table}[!htbp]\centering\small",
        rf"\caption{{{escaped(table.title)}, in percent.}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{ll{'r' * len(frame.columns)}}}",
        r"\toprule",
        _row(["", "", *(rf"\multicolumn{{{width}}}{{c}}{{{mode}}}" for mode in modes)]),
        " ".join(rf"\cmidrule(lr){{{3 + n * width}-{2 + (n + 1) * width}}}" for n in range(len(modes))),
        _row(["Model", "Method", *(name.split("@")[-1] for _, name in frame.columns)]),
        r"\midrule",
        *map(_row, body),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
