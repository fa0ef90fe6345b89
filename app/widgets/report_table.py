"""A report's table on the page. It is HTML, since a grid keeps its columns' widths when their cells grow."""

from html import escape
from itertools import groupby

import streamlit as st

from sgg_core.reports.table import Cell, Table


def draw(table: Table) -> None:
    *upper, lowest = [
        "".join(f'<th colspan="{span}">{escape(text)}</th>' for text, span in line)
        for line in table.headings()
    ]
    head = [*(f'<td colspan="2"></td>{line}' for line in upper), _names("Model", "Method") + lowest]
    body = []
    for paper, rows in groupby(table.rows, lambda row: row.paper):
        if paper:
            body.append(
                f'<td class="name" colspan="{2 + len(table.columns)}"><i>As published by {escape(paper)}</i></td>'
            )
        for row in rows:
            cells = (f"<td>{_cell(row.cells.get(at))}</td>" for at in table.columns)
            body.append(_names(row.model, row.method + row.marks) + "".join(cells))
    parts = f"<thead>{_lines(head)}</thead><tbody>{_lines(body)}</tbody>"
    st.html(f'<div class="report-table" tabindex="0"><table>{parts}</table></div>')


def _lines(lines: list[str]) -> str:
    return "".join(f"<tr>{line}</tr>" for line in lines)


def _names(*names: str) -> str:
    return "".join(f'<th class="name">{escape(name)}</th>' for name in names)


def _cell(cell: Cell | None) -> str:
    if cell is None:
        return "–"
    number = f"<b>{cell.number}</b>" if cell.best else cell.number
    return f"{number}<span>{cell.arrow}</span><small>{cell.spread}</small>"
