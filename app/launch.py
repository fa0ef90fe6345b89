"""Start the Streamlit server with the project's settings."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sgg_core.runs.spec import RunSpec
from sgg_core.support import background

from . import access
from .precompile import compile_once

_APP = Path(__file__).resolve().parent
SCRIPT = _APP / "script" / "main.py"
# The file is at the top of the repository, and pyproject.toml puts it in a wheel's sgg_app/settings/.
CONFIG = (_APP / "settings" if (_APP / "settings").is_dir() else _APP.parent) / "streamlit_config.toml"


def serve(source: RunSpec, host: str | None, port: int | None, open_browser: bool) -> None:
    config = server_config(host, port, open_browser)
    access.launched, access.address = source, config["server.address"]
    # A page meets any error of these two again, and shows it.
    background.start("precompile", compile_once)
    _warm_up()
    import streamlit as st

    from .shell import show_fault

    st.App(SCRIPT, routes=_routes(), on_script_error=show_fault).run(config=config)


def _warm_up() -> None:
    """Score the first page while the server and the browser start. That page then follows the same tasks."""
    from .state import address
    from .state.selection import Selection

    background.start(
        "warm-up", lambda: Selection(Selection(address.read("tune", {})[0]).settled()[0]).comparison
    )


def _routes() -> list[Any]:
    from starlette.requests import Request
    from starlette.responses import HTMLResponse, RedirectResponse
    from starlette.routing import Route

    from .routes import ROUTES
    from .state.navigation import FIRST, PAGES, url_path
    from .widgets.browser import page_html

    html = page_html()

    async def page(request: Request) -> HTMLResponse:
        return HTMLResponse(html, headers={"Cache-Control": "no-cache"})

    async def to_the_root(request: Request) -> RedirectResponse:
        return RedirectResponse(f"./?{request.url.query}")

    # Streamlit knows its first page only by the root's address.
    pages = dict.fromkeys(("", *PAGES), page) | {FIRST: to_the_root}
    return [Route(f"/{url_path(name)}", answer) for name, answer in pages.items()] + ROUTES


def server_config(
    host: str | None = None, port: int | None = None, open_browser: bool = True
) -> dict[str, Any]:
    config = dict(_flattened(tomllib.loads(CONFIG.read_text(encoding="utf-8"))))
    config["server.headless"] = not open_browser
    if port:
        config["server.port"] = port
    if host and access.is_loopback(host):
        config |= {"server.address": host, "server.allowedHosts": [*config["server.allowedHosts"], host]}
    elif host:
        # With the browser's address set, Streamlit does not look up the machine's public one.
        config |= {"server.address": host, "browser.serverAddress": host, "server.allowedHosts": []}
    return config


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from (
            _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
        )
