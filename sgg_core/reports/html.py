"""One page that holds its own scripts and numbers, so it opens offline."""

import math
from itertools import product
from typing import Any

from sgg_core.analysis.comparison import Comparison
from sgg_core.debias import METHODS
from sgg_core.debias.setting import UNADJUSTED
from sgg_core.errors import InputError
from sgg_core.evaluation.intervals import TRUSTED_SUPPORT
from sgg_core.reports import live
from sgg_core.reports.entries import Entry
from sgg_core.reports.live import Json
from sgg_core.reports.report import Report
from sgg_core.reports.sliders import ALPHA, Slider, alpha_slider, browser_code, parameter_sliders, values_of
from sgg_core.reports.table import Table
from sgg_core.runs import remarks
from sgg_core.runs.comparable import baseline_of, why_not_comparable
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.support.progress import track

MOST_SETTINGS = 250  # for each α. A method with more has its sliders' stops thinned out.
MOST_RESCORINGS = 40  # the same for a user's function, which scores every pair again


def write(report: Report) -> bytes:
    said = [remarks.caption(each.provenance) for each in report.evaluations]
    return _page(
        remarks=[sentence for sentence in said[0] if all(sentence in others for others in said)],
        tables=report.tables().values(),
        report=report,
        overview=report.paper_table("R@100,mR@100,F@100", intervals=True, bold=False, marks=False),
        live=_live_view(report),
        charts=list(map(_recall_chart, report.entries)),
        script=browser_code("sliders.js", "live.js"),
    )


def write_table(table: Table) -> bytes:
    return _page(tables=[table])


def _page(**content: Any) -> bytes:
    import jinja2

    template = jinja2.Template(browser_code("report.html.jinja"), autoescape=True, trim_blocks=True)
    template.environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    style = browser_code("sliders.css", "live.css")
    return template.render(style=style, trusted=TRUSTED_SUPPORT, zip=zip, **content).encode()


def _recall_chart(entry: Entry) -> Json:
    before, after = baseline_of(entry.evaluation, entry.baseline), entry.evaluation
    comparison = Comparison(before, after)
    layout = live.layout(comparison, [])
    sides, label = {"after": live.position(comparison, {}, layout["baseline"])["after"]}, ""
    if before != after:
        sides, label = {"before": layout["baseline"]} | sides, before.label
    return {"layout": layout, "sides": sides, "before": label}


def _live_view(report: Report) -> Json | None:
    """Of the last row whose method has parameters. With no server to ask, it holds every position."""
    with_parameters = [each for each in report.entries if each.evaluation.setting.method.parameters]
    entry = (with_parameters or report.entries)[-1]
    after = entry.evaluation
    runs = _runs_by_alpha(report, after)
    most = MOST_RESCORINGS if after.setting.method.rescore else MOST_SETTINGS
    sliders = [alpha_slider(list(runs), after.run.alpha)] if len(runs) > 1 else []
    sliders += _thinned(parameter_sliders(after.setting), most)
    if not sliders:
        return None
    before = baseline_of(after, entry.baseline)
    layout, positions, curves = live.layout(Comparison(before, after), sliders), [], {}
    places = list(product(*(slider.nearest_first(slider.value) for slider in sliders)))
    for place in track(places, "Working out the sliders' positions"):
        values = dict(zip(values_of(sliders), place))
        setting = after.setting.with_values(**{name: values[name] for name in values if name != ALPHA})
        try:
            moved = after.but(setting, run=runs[int(values[ALPHA])] if ALPHA in values else None)
            positions.append(live.position(Comparison(before, moved), values, layout["baseline"]))
        except InputError:  # a stop that no row asked for must not cost the whole report
            positions.append({"at": values})
            continue
        for method in dict.fromkeys([*METHODS, setting.method.name]):
            if (key := live.curve_key(moved, method, values)) not in curves:
                curves[key] = live.curve(moved, method, values)
    found = [*positions, *filter(None, [*curves.values(), live.baselines_frontier(before)])]
    return {"layout": layout, "sliders": list(map(vars, sliders)), "found": found}


def _runs_by_alpha(report: Report, after: Evaluation) -> dict[int, Run]:
    """The report's runs that differ from the evaluation's only in α."""
    return {
        run.alpha or 0: run
        for run in [*report.more_alphas, *(each.run for each in report.evaluations), after.run]
        if run.source == after.run.source
        and (not run.alpha or run.population_kind == after.run.population_kind)
        and after.split in run.splits
        and not why_not_comparable(after.but(UNADJUSTED, run=run), after)
        and not run.why_not(after.setting)
    }


def _thinned(sliders: list[Slider], most: int) -> list[Slider]:
    while math.prod(len(slider.stops) for slider in sliders if not slider.disabled) > most:
        longest = max(sliders, key=lambda slider: len(slider.stops))
        kept = longest.stops[::2] if len(longest.stops) > 3 else []
        longest.stops = sorted({*kept, longest.value})
    return sliders
