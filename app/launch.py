"""Start the Streamlit server with the project's settings."""

import threading
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sgg_core.debias.setting import TSCM
from sgg_core.errors import InputError
from sgg_core.runs.spec import RunSpec

from .access import is_loopback
from .precompile import compile_once

SCRIPT = Path(__file__).parent / "script" / "main.py"
CONFIG = Path(__file__).with_name("streamlit_config.toml")

launched = RunSpec()  # what the command line named; every visitor starts from it


def serve(source: RunSpec, host: str | None, port: int | None, open_browser: bool) -> None:
    global launched
    launched = source
    threading.Thread(target=_precompile, daemon=True).start()
    threading.Thread(target=_warm_up, args=[source], daemon=True).start()
    import streamlit as st

    st.App(SCRIPT).run(config=server_config(host, port, open_browser))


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


def _precompile() -> None:
    with suppress(InputError, OSError):  # a page says what is wrong with the workspace
        compile_once()


def _warm_up(source: RunSpec) -> None:
    """Work out the first page's figures while the server and the browser start."""
    with suppress(InputError, OSError):  # the page meets the same error, and shows it
        for alpha, setting in ((source.opening_alpha, TSCM), (0, "none")):
            _ = source.at(alpha if source.alphas else None).open().evaluate(setting).headline
