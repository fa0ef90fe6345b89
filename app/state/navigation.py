"""The table of pages, and moving between them."""

from dataclasses import dataclass
from typing import Any, NoReturn
from urllib.parse import urlencode

import streamlit as st

from ..access import is_owner
from . import address, session


@dataclass(frozen=True)
class Page:
    group: str
    title: str
    icon: str
    shows_data: bool = True  # of the sidebar's dataset
    owner_only: bool = False
    shows_metrics: bool = False  # of the sidebar's run


# By the name of the module in pages/, which with hyphens is also the address.
PAGES = {
    "tune": Page("", "Tune", "tune", shows_metrics=True),
    "long_tail": Page("Diagnose", "Long tail", "bar_chart"),
    "confusion": Page("Diagnose", "Confusion", "grid_on", shows_metrics=True),
    "populations": Page("Diagnose", "Populations", "hub"),
    "label_frequency": Page("Diagnose", "Label frequency", "percent", shows_metrics=True),
    "misses": Page("Diagnose", "Why it was missed", "troubleshoot", shows_metrics=True),
    "predicate": Page("Diagnose", "One predicate", "search", shows_metrics=True),
    "aliases": Page("Diagnose", "Aliases", "swap_horiz", shows_metrics=True),
    "scenes": Page("Images", "Scenes", "account_tree", shows_metrics=True),
    "gallery": Page("Images", "Gallery", "photo_library", shows_metrics=True),
    "photo": Page("Images", "Your photo", "add_a_photo", shows_data=False),
    "own_graphs": Page("Images", "Your model's graphs", "schema", shows_data=False),
    "compare": Page("Results", "Compare", "compare_arrows", shows_metrics=True),
    "report": Page("Results", "Report", "description"),
    "published": Page("Results", "Published results", "menu_book", shows_data=False),
    "data": Page("More", "Data", "database", shows_data=False),
    "train": Page("More", "Train", "model_training", owner_only=True),
    "how_it_works": Page("More", "How it works", "help", shows_data=False),
}
FIRST = "tune"


def url_path(name: str) -> str:
    return name.replace("_", "-")


def _for_streamlit(name: str) -> Any:
    page = PAGES[name]
    return st.Page(
        lambda: None,  # the shell draws the page, since it needs the sidebar's selection
        title=page.title,
        icon=f":material/{page.icon}:",
        url_path=url_path(name),
        default=name == FIRST,
    )


def current_page() -> str:
    """Draw the menu, and name the page that is open."""
    groups: dict[str, list[Any]] = {}
    for name, page in PAGES.items():
        if is_owner() or not page.owner_only:
            groups.setdefault(page.group, []).append(_for_streamlit(name))
    chosen = st.navigation(groups, position="top")
    chosen.run()
    return chosen.url_path.replace("-", "_") or FIRST


def link(name: str, label: str, **choices: object) -> None:
    """A link to a page with exactly these choices. It holds the sidebar too, so it opens in a new tab."""
    st.page_link(
        _for_streamlit(name), label=label, query_params=address.write(session.view().on(name, choices))
    )


def href(name: str, **choices: object) -> str:
    """The same for our own HTML. An anchor of class "in-app" follows it without leaving the session."""
    return f"/{url_path(name)}?{urlencode(address.write(session.view().on(name, choices)), doseq=True)}"


def go(name: str, **choices: object) -> NoReturn:
    """Open a page with exactly these choices."""
    session.move_to(session.view().on(name, choices))
    st.switch_page(_for_streamlit(name), query_params=address.write(session.view()))
