"""The real app on loopback, and real Chromium in front of it."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PATIENCE_MS = 120_000

needs_browser = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH"
)
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def serving(*arguments, command=(sys.executable, "-m", "sgg_app"), cwd=None, port=0):
    """Yields the address of `sgg-lens ARGUMENTS`, and its process."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    line = [*command, *map(str, arguments), "--port", str(port), "--no-browser"]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, cwd=cwd) as server:
        try:
            deadline = time.monotonic() + PATIENCE_MS / 1000
            while not _listening(port):
                assert server.poll() is None and time.monotonic() < deadline, "the app did not start"
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}", server
        finally:
            server.kill()


def _listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def browsing(width=1280, height=900, theme="light"):
    """Yields a page."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=theme)
        page.set_default_timeout(PATIENCE_MS)
        yield page
        browser.close()


def settle(page):
    """Wait until the script has run to its end and all that it sent is drawn."""
    page.wait_for_timeout(400)
    page.wait_for_selector(
        "[data-testid=stApp][data-test-script-state=notRunning] [data-testid=stHeading]", timeout=PATIENCE_MS
    )
    page.wait_for_function("!document.querySelector('[data-testid=stSkeleton]')")
    page.wait_for_timeout(400)
