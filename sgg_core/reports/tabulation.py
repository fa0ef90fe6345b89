"""From a report's entries to one table: means over seeds, the best values, real differences, and notes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

import numpy as np

from sgg_core.analysis.published import CITATIONS, published_rows
from sgg_core.data.scores import MODE_NAMES, MODES
from sgg_core.errors import InputError
from sgg_core.evaluation.intervals import LEVEL, RESAMPLES
from sgg_core.evaluation.metrics import KS
from sgg_core.reports.differences import Sample, difference, resamples_of
from sgg_core.reports.entries import Entry, RowName
from sgg_core.reports.table import Cell, Column, Row, Table
from sgg_core.runs.evaluation import Evaluation

INCOMPARABLE, DOUBTFUL = "†", "‡"
MOST_LISTED = 4  # tuned settings in a caption


@dataclass(frozen=True)
class Design:
    """What a user chooses of a table besides its rows. It is checked before any long work."""

    columns: Sequence[str] = ("R@50/100", "mR@50/100", "F@50/100")
    caption: str | None = None
    label: str = ""
    intervals: bool = False
    published: Sequence[str] = ()  # each is PAPER, PAPER:BACKBONE or PAPER:BACKBONE:METHOD
    bold: bool = True
    marks: bool = True
    against: int | None = None  # the number of the row to mark differences from; by default each entry's own

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9:._/-]*", self.label):
            raise InputError(
                f"The label {self.label!r} may hold only letters, digits and : . _ / -, as in tab:main."
            )
        if not self.metrics:
            raise InputError("Choose at least one column, such as mR@100.")
        published_rows(self.published)

    @property
    def metrics(self) -> list[str]:
        """
        >>> Design(["R@50/100, ng-mR@avg"]).metrics
        ['R@50', 'R@100', 'ng-mR@AVG']
        """
        texts = [self.columns] if isinstance(self.columns, str) else self.columns
        metrics = []
        for column in filter(None, (part.strip() for text in texts for part in text.split(","))):
            name, _, ks = column.partition("@")
            if not re.fullmatch(r"(?i)((0*[1-9]\d{0,6}|avg|all)(/|$))+", ks):
                raise InputError(
                    f"The column {column!r} must be a metric and its k, such as mR@100 or R@50/100."
                )
            listed = filter(None, ks.lower().replace("avg", "AVG").split("/"))
            metrics += [f"{name}@{k.lstrip('0')}" for k in listed]
        return list(dict.fromkeys(metrics))


@dataclass
class _Seeds:
    """The entries that stand in one row under one protocol."""

    row: Row
    protocol: str
    entries: list[Entry] = field(default_factory=list)
    samples: dict[Column, Sample] = field(default_factory=dict)

    @property
    def first(self) -> Evaluation:
        return self.entries[0].evaluation

    def shares_images_with(self, other: "_Seeds") -> bool:
        counted_alike = self.first.run.conventions == other.first.run.conventions
        return (
            self.protocol == other.protocol
            and counted_alike
            and self.first.scenes.has_triplets_of(other.first.scenes)
        )


def tabulate(entries: Sequence[Entry], names: Sequence[RowName], design: Design, title: str = "") -> Table:
    """A table with a `title` is one of a report's own, whose columns may be empty."""
    rows = {name: Row(*name) for name in names}
    grouped: dict[tuple[RowName, str], _Seeds] = {}
    for name, entry in zip(names, entries):
        protocol = entry.evaluation.run.protocol
        grouped.setdefault((name, protocol), _Seeds(rows[name], protocol)).entries.append(entry)
    groups = list(grouped.values())
    for group in groups:
        _measure(group, design, any_metric=not title)

    in_order = sorted(groups, key=lambda group: (MODES.index(group.first.run.mode), group.protocol))
    protocols = dict.fromkeys(group.protocol for group in in_order)
    columns = [Column(protocol, metric) for protocol in protocols for metric in design.metrics]
    if not title:
        _refuse_unknown(design.metrics, groups)
    published = _published(design, columns, all(each.evaluation.provenance.standard for each in entries))
    if design.bold:
        _embolden(groups, [row for row in published if not row.marks])
    notes = list(_notes(groups, columns))
    if design.marks:
        notes += _mark(groups, list(rows.values()), design.against)
    return Table(
        design.caption or f"{title or _scored_on(entries)}, in percent.",
        columns,
        [*rows.values(), *published],
        [*notes, *_published_notes(published)],
        [entry.source() for entry in entries],
        design.label,
    )


def _measure(group: _Seeds, design: Design, any_metric: bool) -> None:
    evaluations = [entry.evaluation for entry in group.entries]
    measured = [_values(each, design.metrics, any_metric) for each in evaluations]
    for metric in design.metrics:
        if not all(metric in values for values in measured):
            continue
        draws = (
            [resamples_of(each, metric) for each in evaluations]
            if design.intervals or design.marks
            else [None]
        )
        sample = Sample(
            tuple(each.run.name for each in evaluations),
            np.array([values[metric] for values in measured]),
            None if draws[0] is None else np.mean(np.array(draws), axis=0),
        )
        cell = Cell(float(sample.values.mean()), len(evaluations))
        if cell.seeds > 1:
            cell.deviation = float(sample.values.std(ddof=1))
        elif design.intervals:
            cell.interval = sample.interval
        column = Column(group.protocol, metric)
        group.samples[column], group.row.cells[column] = sample, cell


def _values(evaluation: Evaluation, metrics: list[str], any_metric: bool) -> dict[str, float]:
    """The recalls are quick. Accuracy, precision and the like are worked out only if a column asks for them."""
    values: dict[str, float] = {}
    for metric in metrics:
        if metric not in values:
            at, k = evaluation.but(graph_constraint=not metric.startswith("ng-")), metric.split("@")[1]
            at = replace(at, k=int(k)) if k.isdigit() and int(k) not in at.ks else at
            values |= at.result().metrics if any_metric and metric not in at.metrics else at.metrics
    return values


def _refuse_unknown(metrics: list[str], groups: list[_Seeds]) -> None:
    measured = {column.metric for group in groups for column in group.samples}
    for metric in metrics:
        if metric not in measured:
            known = dict.fromkeys(name.split("@")[0] for name in groups[0].first.result().metrics)
            nearest = get_close_matches(metric.split("@")[0], known, len(known), 0)
            raise InputError(f"No row has the metric {metric}. These rows have {', '.join(nearest)}.")


def _embolden(groups: list[_Seeds], published: list[Row]) -> None:
    """Among the rows of the same images, and as printed, so that equal numbers look equal."""
    for group in groups:
        rivals = [other.row for other in groups if group.shares_images_with(other)] + published
        for column in group.samples:
            cells = [row.cells[column] for row in rivals if column in row.cells]
            highest = max(cells, key=lambda cell: cell.value).number
            for cell in cells:
                cell.best = len(cells) > 1 and cell.number == highest


def _mark(groups: list[_Seeds], rows: list[Row], against: int | None) -> list[str]:
    """Test each cell against its baseline's, and give the notes that explain the arrows."""
    if against is not None and not 1 <= against <= len(rows):
        raise InputError(f"There is no row {against} to compare with. The table has {len(rows)}.")
    pairs, untested = [], []
    for group in groups:
        wanted = group.entries[0].baseline
        candidates = [other for other in groups if group.shares_images_with(other)]
        if against is not None:
            candidates = [other for other in candidates if other.row is rows[against - 1]]
        elif wanted is not None:
            candidates = [other for other in candidates if any(each.is_of(wanted) for each in other.entries)]
        if not candidates or (baseline := candidates[0]) is group:
            continue
        pairs.append((_named(group.row), _named(baseline.row)))
        for column in filter(baseline.samples.__contains__, group.samples):
            found = group.row.cells[column].difference = difference(
                group.samples[column], baseline.samples[column]
            )
            untested += [column.metric] if found is None else []
    if not pairs:
        return []
    if len(named := {baseline for _, baseline in pairs}) == 1:
        notes = [f"↑ and ↓ mark a difference from {named.pop()} at the {100 - LEVEL}% level"]
    else:
        listed = "; ".join(f"{row} from {baseline}" for row, baseline in dict.fromkeys(pairs))
        notes = [f"↑ and ↓ mark a difference at the {100 - LEVEL}% level, of {listed}"]
    with_seeds = any(len(group.entries) > 1 for group in groups)
    notes[0] += (
        ", by a test over both seeds and images." if with_seeds else ", by a paired bootstrap over images."
    )
    if untested:
        notes.append(f"There is no such test for {', '.join(dict.fromkeys(untested))}.")
    if others := [_named(row) for row in rows if not any(_named(row) in pair for pair in pairs)]:
        notes.append(f"No baseline is scored on the images of {', '.join(others)}.")
    return notes


def _named(row: Row) -> str:
    return f"“{row.model}: {row.method}”"


def _published(design: Design, columns: list[Column], comparable: bool) -> list[Row]:
    """A protocol with annotated pairs given has a name of its own, so no published value falls under it."""
    rows: dict[tuple[str, ...], Row] = {}
    for found in published_rows(design.published).to_dict("records"):
        cells = {
            column: Cell(found[column.metric])
            for column in columns
            if column.protocol == MODE_NAMES[found["mode"]] and np.isfinite(found.get(column.metric, np.nan))
        }
        if cells:
            method = "No adjustment" if found["method"] == "None" else found["method"]
            blank = Row(
                found["backbone"],
                method,
                paper=CITATIONS[found["paper"]],
                marks="" if comparable else INCOMPARABLE,
            )
            row = rows.setdefault((blank.paper, blank.model, method), blank)
            row.cells |= cells
            row.marks += DOUBTFUL if found["note"] and DOUBTFUL not in row.marks else ""
    if design.published and not rows:
        protocols = " or ".join(dict.fromkeys(column.protocol for column in columns))
        raise InputError(
            f"{', '.join(design.published)} gives none of {', '.join(design.metrics)} for {protocols}. "
            "Choose other columns, or leave the published rows out."
        )
    return list(rows.values())


def _published_notes(rows: list[Row]) -> Iterator[str]:
    if any(INCOMPARABLE in row.marks for row in rows):
        yield (
            f"{INCOMPARABLE} Not comparable: published on the standard VG150 test split and protocol, which the "
            "rows above are not known to use."
        )
    if any(DOUBTFUL in row.marks for row in rows):
        yield f"{DOUBTFUL} The source disagrees with itself about this row."


def _scored_on(entries: Sequence[Entry]) -> str:
    places = dict.fromkeys(
        (each.evaluation.provenance.split, each.evaluation.provenance.dataset) for each in entries
    )
    return "Results on " + " and ".join(f"the {split} split of {dataset}" for split, dataset in places)


def _notes(groups: list[_Seeds], columns: list[Column]) -> Iterator[str]:
    entries = [entry for group in groups for entry in group.entries]
    cells = [cell for group in groups for cell in group.row.cells.values()]
    if any(entry.evaluation.run.simulated for entry in entries):
        yield "Simulated scenes: these are not measurements on real data."
    yield from dict.fromkeys(
        line for entry in entries for line in entry.evaluation.run.conventions.sentences()
    )
    if any(column.metric.endswith("@AVG") for column in columns):
        yield "AVG is the mean over k = {}, {} and {}.".format(*KS)
    if chosen := dict.fromkeys(entry.chosen_by for entry in entries if entry.chosen_by):
        yield f"A tuned method has the parameters with the highest {' or '.join(chosen)} on validation."
        tuned = [entry.evaluation.setting.label for entry in entries if entry.chosen_by]
        if len(tuned) <= MOST_LISTED:  # the sources have them all
            yield f"That gave {'; '.join(tuned)}."
    if seeds := sorted({cell.seeds for cell in cells} - {1}):
        counts = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else seeds[0]
        yield f"A value with ± is the mean and standard deviation of {counts} seeds."
    if any(cell.interval for cell in cells):
        yield f"Brackets are {LEVEL}% intervals from {RESAMPLES:,} resamples of the images."
    if any(cell.best for cell in cells):
        yield "The best values are in bold."
