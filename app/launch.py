"""Start the Streamlit server with the project's settings."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from sgg_core.debias.setting import TSCM
from sgg_core.runs.spec import RunSpec
from sgg_core.support import background

from .access import is_loopback
from .precompile import compile_once

SCRIPT = Path(__file__).parent / "script" / "main.py"
CONFIG = Path(__file__).with_name("streamlit_config.toml")
TAB_SCRIPT = Path(__file__).parent / "widgets" / "tab.js"

launched = RunSpec()  # what the command line named; every visitor starts from it


def serve(source: RunSpec, host: str | None, port: int | None, open_browser: bool) -> None:
    global launched
    launched = source
    # A page meets any error of these two again, and shows it.
    background.start("precompile", compile_once)
    background.start("warm-up", lambda: _warm_up(source))
    import streamlit as st

    st.App(SCRIPT, routes=_page_routes()).run(config=server_config(host, port, open_browser))


def _page_routes() -> list[Any]:
    """Streamlit's own HTML, with a script of ours that must run before Streamlit's does."""
    from starlette.responses import HTMLResponse
    from starlette.routing import Route

    from .state.navigation import PAGES

    html = (files("streamlit") / "static" / "index.html").read_text(encoding="utf-8")
    html = html.replace("</head>", f"<script>{TAB_SCRIPT.read_text(encoding='utf-8')}</script></head>")

    async def respond(_request: object) -> HTMLResponse:
        return HTMLResponse(html, headers={"Cache-Control": "no-cache"})

    return [Route(f"/{name.replace('_', '-')}", respond) for name in ("", *PAGES)]


def server_config(
    host: str | None = None, port: int | None = None, open_browser: bool = True
) -> dict[str, Any]:
    config = dict(_flattened(tomllib.loads(CONFIG.read_text(encoding="utf-8"))))
    config["server.headless"] = not open_browser
    if port:
        config["server.port"] = port
    if host and is_loopback(host):
        config |= {"server.address": host, "server.allowedHosts": [*config["server.allowedHosts"], host]}
    elif host:
        # With the browser's address set, Streamlit does not look up the machine's public one.
        config |= {"server.address": host, "browser.serverAddress": host, "server.allowedHosts": []}
        config["client.showErrorDetails"] = "none"
    return config


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from (
            _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
        )


def _warm_up(source: RunSpec) -> None:
    """Work out the first page's metrics while the server and the browser start."""
    for alpha, setting in ((source.opening_alpha, TSCM), (0, "none")):
        _ = source.at(alpha if source.alphas else None).open().evaluate(setting).headline
