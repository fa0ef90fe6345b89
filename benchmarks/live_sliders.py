"""Input to paint of the live sliders, against a bare Streamlit page: python -m benchmarks.live_sliders [INPUT...]

The inputs are those of benchmarks.interface. A time runs from the browser's receipt of a mouse move or a key
to the end of the frame that shows the new numbers. On the slice, β and λ are timed while other α are being scored.
At the standard size, scoring every α takes several minutes.
"""

import sys
import time

import numpy as np
from playwright.sync_api import Locator, Page

from benchmarks.interface import BARE, WATCH, source_of
from benchmarks.support import empty_workspace
from tests.browser import browsing, serving, settle

MOVES = 100
PATIENCE_MS = 30 * 60_000
# A message that is posted in an animation frame arrives when that frame has been painted.
TIME_NEXT_INPUT = """view => { window.timing = new Promise(done => {
    const caption = view.querySelector(".sides"), old = caption.textContent, stop = new AbortController()
    const once = {capture: true, signal: stop.signal}
    let start
    for (const kind of ["pointermove", "keydown"]) addEventListener(kind, event => start = event.timeStamp, once)
    addEventListener("input", () => requestAnimationFrame(() => {
        const shown = view.ariaBusy == "false" && caption.textContent != old, channel = new MessageChannel()
        channel.port1.onmessage = () => done(shown ? performance.now() - start : null)
        channel.port2.postMessage(0)
        stop.abort()
    }), once)
}) }"""
IS_READY = """input => new Promise(done => {
    const strip = input.nextElementSibling
    const poll = setInterval(() => strip.style.maskImage.includes("rgb(") || done(clearInterval(poll)), 50)
})"""


def seconds_until_ready(slider: Locator) -> float:
    start = time.perf_counter()
    slider.focus()
    slider.evaluate(IS_READY)
    return time.perf_counter() - start


def input_times(page: Page, slider: Locator, by_key: bool) -> list[float]:
    """Back and forth along the whole slider, a stop at a time, without releasing it."""
    box, last, at = slider.bounding_box(), int(slider.get_attribute("max")), int(slider.input_value())
    view, step, times = page.get_by_test_id("live-view"), 1, []

    def point_at(stop: int) -> None:
        page.mouse.move(box["x"] + 8 + stop / last * (box["width"] - 16), box["y"] + box["height"] / 2)

    if not by_key:
        point_at(at)
        page.mouse.down()
    for _ in range(MOVES):
        step = step if 0 <= at + step <= last else -step
        at += step
        view.evaluate(TIME_NEXT_INPUT)
        page.keyboard.down("ArrowRight" if step > 0 else "ArrowLeft") if by_key else point_at(at)
        times.append(page.evaluate("window.timing"))
    page.keyboard.up("ArrowRight") if by_key else page.mouse.up()
    assert None not in times, "a frame did not show the new position"
    page.wait_for_timeout(500)
    settle(page)
    return times


def bare_times(page: Page, address: str) -> list[float]:
    """With three charts, as the live view has."""
    page.goto(f"{address}?charts=3")
    settle(page)
    times = []
    for key in (["ArrowRight"] * 5 + ["ArrowLeft"] * 5) * 2:
        page.evaluate(WATCH)
        page.get_by_role("slider").press(key)
        times.append(page.evaluate("window.timing"))
    return times


def main(inputs: list[str]) -> None:
    with browsing(1280, 720) as page:
        page.set_default_timeout(PATIENCE_MS)
        with serving(command=BARE) as (address, _):
            bare = np.percentile(bare_times(page, address), [50, 95])
        print(f"bare page: median {bare[0]:.0f} ms, 95th percentile {bare[1]:.0f} ms")
        for name in inputs:
            with serving(*source_of(name)) as (address, _):
                page.goto(address)
                page.wait_for_selector("[data-testid=live-view][aria-busy=false]")
                settle(page)
                for symbol, by_key in ("β", False), ("λ", False), ("λ", True), ("α", False):
                    slider = page.get_by_role("slider", name=symbol)
                    if slider.is_disabled():
                        continue
                    ready = seconds_until_ready(slider)
                    median, slow = np.percentile(input_times(page, slider, by_key), [50, 95])
                    print(
                        f"{name:<9}{symbol} by {'key' if by_key else 'mouse':<6} ready after {ready:5.1f} s; median "
                        f"{median:4.1f} ms, 95th percentile {slow:4.1f} ms (≤ 33), {bare[1] / slow:4.1f}× bare (≥ 6)",
                        flush=True,
                    )


if __name__ == "__main__":
    with empty_workspace():
        main(sys.argv[1:] or ["slice", "standard"])
