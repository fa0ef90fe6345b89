"""The app in Chromium against a bare Streamlit page: python -m benchmarks.interface [INPUT...]

The inputs are slice, standard, vrd and sgdet. Only if it is named, tenfold too, which takes 17 GB of disk.
"""

import statistics
import sys
import time
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.support import DATA, SLICE, empty_workspace, store_standard_size
from sgg_core import open_dataset
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import train
from tests.browser import browsing, serving, settle

BARE = sys.executable, str(Path(__file__).with_name("bare_page.py"))
PAGES = "tune long-tail confusion populations label-frequency misses predicate scenes gallery compare report"
CHARTS = "[data-testid=stMain] :is(.js-plotly-plot, .report-table, [data-testid=stDataFrame])"
PICTURES = "[data-testid=stMain] :is([data-testid=stImage], .cards, .drawing)"

# From the key press to the last change of the page before it stays still with the script at its end.
WATCH = """() => { window.timing = new Promise(done => addEventListener("keydown", () => {
    const start = performance.now(), app = document.querySelector("[data-testid=stApp]")
    let last = null
    const observer = new MutationObserver(changes => {
        // A table's copy for screen readers, inside its canvas, follows the drawn one after a pause.
        if (changes.some(change => !change.target.parentElement?.closest("canvas"))) last = performance.now()
    })
    observer.observe(app, {attributeFilter: ["data-test-script-state"]})
    const main = document.querySelector("[data-testid=stMain]")
    observer.observe(main, {subtree: true, childList: true, characterData: true})
    const poll = setInterval(() => {
        const still = last ? performance.now() - last > 400 : performance.now() - start > 3000
        if (still && app.dataset.testScriptState == "notRunning") {
            clearInterval(poll), observer.disconnect(), done(last && last - start)
        }
    }, 50)
}, {once: true, capture: true})) }"""


def slider_time(page: Page, address: str) -> tuple[float, int]:
    """The median milliseconds over β 4 to 10, and the charts: plots, tables, and all pictures as one."""
    page.goto(address)
    settle(page)
    slider = page.get_by_role("slider", name="β").first
    page.wait_for_timeout(500)
    times = []
    for _ in range(7):
        page.evaluate(WATCH)
        slider.press("ArrowRight")
        times.append(page.evaluate("window.timing"))
    assert all(times), f"{address} did not answer every key: {times}"
    return statistics.median(times), page.locator(CHARTS).count() + bool(page.locator(PICTURES).count())


def launch_times(page: Page, *arguments: object, **options: object) -> tuple[float, float]:
    """Seconds to the first chart, which may be of a sample, and to the chart of the whole split."""
    start, bar = time.perf_counter(), page.locator(".js-plotly-plot .barlayer .point")
    whole = bar if options else page.locator("[data-testid=live-view][aria-busy=false]")
    with serving(*arguments, **options) as (address, _):
        page.goto(address)
        bar.or_(whole).first.wait_for(state="attached", timeout=30 * 60_000)
        first = time.perf_counter() - start
        whole.first.wait_for(state="attached", timeout=30 * 60_000)
        return first, time.perf_counter() - start


def source_of(name: str) -> tuple[object, ...]:
    if name == "vrd":
        train(open_dataset(DATA / "vrd"), "vrd", Recipe(epochs=1))
        return "--data", DATA / "vrd", "--model", "vrd"
    if name == "sgdet":
        return "--predictions", DATA / "reference" / "sgdet" / "eval_results.pytorch", "--data", SLICE
    return "--data", SLICE if name == "slice" else store_standard_size({"standard": 1, "tenfold": 10}[name])


def main(inputs: list[str]) -> None:
    with browsing() as page, serving(command=BARE) as (bare_address, _):
        floors: dict[int, float] = {}
        for name in inputs:
            source = source_of(name)
            sample, first = launch_times(page, *source)
            again = min(launch_times(page, *source)[1] for _ in range(3))
            bare = min(launch_times(page, command=BARE)[1] for _ in range(3))
            print(f"{name}: first chart in {sample:.1f} s, and that of the whole split in {first:.1f} s")
            print(f"  later launches {again:.1f} s, {again / bare:.2f}× a bare page")
            with serving(*source) as (address, _):
                for number, path in enumerate(PAGES.split()):
                    # Its own λ, so that no page finds another's results.
                    query = f"?tail_weight={0.2 + number / 20:.2f}"
                    ours, charts = slider_time(page, f"{address}/{path.removeprefix('tune')}{query}")
                    if charts not in floors:
                        floors[charts] = slider_time(page, f"{bare_address}?charts={charts}")[0]
                    print(
                        f"  {path:<16}{charts:>3} charts {ours:6.0f} ms {ours / floors[charts]:5.2f}×",
                        flush=True,
                    )


if __name__ == "__main__":
    with empty_workspace():
        main(sys.argv[1:] or ["slice", "standard", "vrd", "sgdet"])
