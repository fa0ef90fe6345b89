"""One page that holds its own scripts, so it opens offline."""

from importlib.resources import files

from sgg_core.analysis.predicates import predicate_frame
from sgg_core.evaluation.intervals import LEVEL, RESAMPLES, TRUSTED_SUPPORT
from sgg_core.reports.report import Report


def write(report: Report) -> bytes:
    import jinja2
    from plotly.offline import get_plotlyjs

    template = files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        report=report,
        charts=[_chart(report, number) for number in range(len(report.evaluations))],
        plotly=get_plotlyjs(),
        level=LEVEL,
        resamples=RESAMPLES,
        trusted=TRUSTED_SUPPORT,
        zip=zip,
    )
    return page.encode()


def _chart(report: Report, number: int) -> dict:
    """An evaluation's recall of each predicate, beside the first one's if that is of the same images."""
    from sgg_core.figures import bars, style

    first, this = report.evaluations[0], report.evaluations[number]
    sides = {"row 1": first} if number and first.scenes.has_triplets_of(this.scenes) else {}
    sides[f"row {number + 1}"] = this
    frame = predicate_frame(this, **{name: side.per_predicate for name, side in sides.items()})
    colours = dict(zip(sides, list(style.SIDES.values())[-len(sides) :]))
    chart = bars.per_predicate(frame, this.metric_name("recall"), colours)
    if this.run.simulated:
        style.stamp(chart, "simulated data")
    return chart.to_plotly_json()
