"""From a report's entries to one table: means over seeds, the best values, real differences, and notes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import combinations
from string import ascii_lowercase

import numpy as np

from sgg_core.analysis.gain import OVER_FRONTIER, gain_name
from sgg_core.analysis.published import CITATIONS, published_rows
from sgg_core.data.scores import MODE_NAMES, MODES
from sgg_core.errors import InputError, option
from sgg_core.evaluation.groups import GROUPS
from sgg_core.evaluation.intervals import LEVEL, RESAMPLES
from sgg_core.evaluation.metrics import KS
from sgg_core.reports.differences import Sample, difference
from sgg_core.reports.entries import Entry, RowName
from sgg_core.reports.gains import RowGains
from sgg_core.reports.table import Cell, Column, Design, Row, Table
from sgg_core.runs import remarks
from sgg_core.runs.comparable import is_of_a_group, why_not_comparable
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.resampling import resamples_of

MOST_LISTED = 4  # tuned settings in a caption
INCOMPARABLE, DOUBTFUL = "†", "‡"  # the marks of published rows


@dataclass
class _Seeds:
    """The entries that stand in one row under one protocol."""

    row: Row
    protocol: str
    entries: list[Entry] = field(default_factory=list)
    samples: dict[Column, Sample] = field(default_factory=dict)  # of the columns that need no baseline

    @property
    def first(self) -> Evaluation:
        return self.entries[0].evaluation


def tabulate(entries: Sequence[Entry], names: Sequence[RowName], design: Design, title: str = "") -> Table:
    """A table with a `title` is one of a report's own, whose columns may be empty."""
    rows = {name: Row(*name) for name in names}
    grouped: dict[tuple[RowName, str], _Seeds] = {}
    for name, entry in zip(names, entries):
        protocol = entry.evaluation.run.mode_name
        grouped.setdefault((name, protocol), _Seeds(rows[name], protocol)).entries.append(entry)
    groups = list(grouped.values())
    for group in groups:
        _measure(group, design, any_metric=not title)
    if design.against is not None and not 1 <= design.against <= len(rows):
        raise InputError(f"There is no row {design.against} to compare with. The table has {len(rows)}.")
    against = None if design.against is None else list(rows.values())[design.against - 1]
    on_gains = _measure_gains(groups, design, against)

    in_order = sorted(groups, key=lambda group: (MODES.index(group.first.run.mode), group.protocol))
    protocols = dict.fromkeys(group.protocol for group in in_order)
    columns = [Column(protocol, metric) for protocol in protocols for metric in design.metrics]
    if not title:
        _refuse_unknown(design.metrics, groups)
    published = _published_rows([entry.evaluation for entry in entries], design, columns)
    if design.bold:
        _embolden(groups, [row for row in published if not row.marks])
    scored_on = _scored_on(entries)
    notes = [
        *([f"{scored_on}."] if title or design.caption else []),
        *_remarks(groups),
        *_notes(groups, columns),
        *on_gains,
    ]
    if design.marks:
        notes += _mark(groups, list(rows.values()), against)
    return Table(
        design.caption or f"{title or scored_on}, in percent.",
        columns,
        [*rows.values(), *published],
        [*notes, *_published_notes(published)],
        [entry.source() for entry in entries],
        design.label,
        design.bare,
        remarks.briefly(*(entry.evaluation.provenance for entry in entries)),
    )


def _measure(group: _Seeds, design: Design, any_metric: bool) -> None:
    evaluations = [entry.evaluation for entry in group.entries]
    metrics = [metric for metric in design.metrics if not gain_name(metric)]
    measured = [_values(each, metrics, any_metric) for each in evaluations]
    resampled = design.intervals or design.marks
    for metric in metrics:
        if not all(metric in values for values in measured):
            continue
        draws = [resamples_of(each, metric) if resampled else None for each in evaluations]
        sample = Sample(
            tuple(each.run.source for each in evaluations),
            np.array([values[metric] for values in measured]),
            None if draws[0] is None else np.mean(np.array(draws), axis=0),
        )
        column = Column(group.protocol, metric)
        group.samples[column], group.row.cells[column] = sample, Cell.of(sample, design.intervals)


def _measure_gains(groups: list[_Seeds], design: Design, against: Row | None) -> list[str]:
    """Fill the columns that need a baseline, and give the notes that explain them."""
    notes, pairs = list[str](), []
    for group in groups if any(map(gain_name, design.metrics)) else ():
        if (row := _baseline_row(group, groups, against)) is group:
            continue
        own = [] if against else [entry.baseline for entry in group.entries if entry.baseline]
        baselines = [entry.evaluation for entry in row.entries] if row else own
        if not baselines or any(why_not_comparable(group.first, each) for each in baselines):
            continue
        gains = RowGains(group.entries, list(dict.fromkeys(baselines)))
        cells = {metric: gains.cell(metric, design.intervals, design.marks) for metric in design.metrics}
        if measured := {Column(group.protocol, metric): cell for metric, cell in cells.items() if cell}:
            group.row.cells |= measured
            notes += gains.notes([column.metric for column in measured])
            pairs.append((_named(group.row), _named(row.row) if row else f"“{baselines[0].label}”"))
    tested = any(
        cell.arrow and gain_name(at.metric) for each in groups for at, cell in each.row.cells.items()
    )
    notes += [f"The columns of gains measure the change {_between(pairs)}."] if pairs else []
    notes += [f"An arrow over the frontier marks a value that is not 0 at the {100 - LEVEL}% level."] * tested
    return list(dict.fromkeys(notes))


def _baseline_row(group: _Seeds, groups: list[_Seeds], against: Row | None) -> _Seeds | None:
    """The one that the table names, else the one that the row names, else the first. It must be comparable."""
    candidates = (other for other in groups if not why_not_comparable(group.first, other.first))
    if against is not None:
        candidates = (other for other in candidates if other.row is against)
    elif wanted := group.entries[0].baseline:
        candidates = (other for other in candidates if any(each.is_of(wanted) for each in other.entries))
    return next(candidates, None)


def _between(pairs: list[tuple[str, str]]) -> str:
    """Of rows and their baselines."""
    if len({baseline for _, baseline in pairs}) == 1:
        return f"from {pairs[0][1]}"
    return "of " + "; ".join(f"{row} from {baseline}" for row, baseline in dict.fromkeys(pairs))


def _values(evaluation: Evaluation, metrics: list[str], any_metric: bool) -> dict[str, float]:
    """The recalls are quick. Accuracy, precision and the like are worked out only if a column asks for them."""
    values: dict[str, float] = {}
    if "mAP" in metrics and not evaluation.why_no_average_precision:
        values["mAP"] = float(np.nanmean(evaluation.average_precision))
    for metric in metrics:
        constrained, depth = not metric.startswith("ng-"), metric.partition("@")[2]
        k = int(depth) if depth.isdigit() and int(depth) not in evaluation.ks else evaluation.k
        if metric not in values and evaluation.run.has_ranks_at(k, constrained):
            at = evaluation.but(k=k, graph_constraint=constrained)
            values |= at.metrics if metric in at.metrics else at.metrics | at.own_metrics
            values |= at.result().metrics if any_metric and metric not in values else {}
    return values


def _refuse_unknown(metrics: list[str], groups: list[_Seeds]) -> None:
    measured = {column.metric for group in groups for column in group.row.cells}
    for metric in metrics:
        if metric not in measured and gain_name(metric):
            raise InputError(
                f"No row has {metric}. It needs a number for k, and a comparable baseline ({option('baseline')}) "
                "or another row. The frontier also needs the baseline's probabilities."
            )
        if metric not in measured and metric == "mAP":
            raise InputError(str(groups[0].first.why_no_average_precision))
        if metric not in measured:
            known = dict.fromkeys(name.split("@")[0] for name in groups[0].first.result().metrics)
            known |= dict.fromkeys([OVER_FRONTIER, "mAP"] * groups[0].first.run.has_probabilities)
            nearest = get_close_matches(metric.split("@")[0], known, len(known), 0)
            cut = " A list that was cut has fewer metrics." * any(
                group.first.provenance.cut_to for group in groups
            )
            raise InputError(f"No row has the metric {metric}. These rows have {', '.join(nearest)}.{cut}")


def _embolden(groups: list[_Seeds], published: list[Row]) -> None:
    """Among the rows of the same images, and as printed, so that equal numbers look equal."""
    for group in groups:
        for column in group.samples:
            rivals = [
                other.row
                for other in groups
                if not why_not_comparable(group.first, other.first, column.metric)
            ]
            cells = [row.cells[column] for row in rivals + published if column in row.cells]
            best = (min if column.metric == "failure-rate" else max)(
                cells, key=lambda cell: cell.value
            ).number
            for cell in cells:
                cell.best = len(cells) > 1 and cell.number == best


def _mark(groups: list[_Seeds], rows: list[Row], against: Row | None) -> list[str]:
    """Test each cell against its baseline's, and give the notes that explain the arrows."""
    pairs, untested = [], []
    for group in groups:
        if not (baseline := _baseline_row(group, groups, against)) or baseline is group or not group.samples:
            continue
        pairs.append((_named(group.row), _named(baseline.row)))
        for at in filter(baseline.samples.__contains__, group.samples):
            if not why_not_comparable(group.first, baseline.first, at.metric):
                group.row.cells[at].difference = difference(group.samples[at], baseline.samples[at])
            untested += [at.metric] if group.row.cells[at].difference is None else []
    if not pairs:
        return []
    with_seeds = any(len(group.entries) > 1 for group in groups)
    test = "a test over both seeds and images" if with_seeds else "a paired bootstrap over images"
    notes = [f"↑ and ↓ mark a difference {_between(pairs)} at the {100 - LEVEL}% level, by {test}."]
    if untested:
        notes.append(f"There is no such test for {', '.join(dict.fromkeys(untested))}.")
    if others := [_named(row) for row in rows if not any(_named(row) in pair for pair in pairs)]:
        notes.append(f"No baseline is comparable with {', '.join(others)}.")
    return notes


def _named(row: Row) -> str:
    return f"“{row.model}: {row.method}”"


def _scored_on(entries: Sequence[Entry]) -> str:
    places = dict.fromkeys(remarks.scored_on(entry.evaluation.provenance) for entry in entries)
    return f"Results on {' and '.join(places)}"


def _remarks(groups: list[_Seeds]) -> Iterator[str]:
    """Each remark on any row. One that does not hold for all of them gets a letter, and so do its rows."""
    holders: dict[str, list[_Seeds]] = {}
    for group in groups:
        facts = [entry.evaluation.provenance for entry in group.entries]
        said = [sentence for each in facts for sentence in remarks.caption(each)]
        if any(is_of_a_group(column.metric) for column in group.samples):
            said += map(remarks.on_groups, facts)
        if any("zR@" in column.metric for column in group.samples):
            said.append(group.first.run.on_zero_shot_list(group.first.split))
        said += [sentence for entry in group.entries for sentence in entry.failures]
        for sentence in dict.fromkeys(filter(None, said)):
            holders.setdefault(sentence, []).append(group)
    letters: dict[tuple[int, ...], str] = {}  # by their rows
    modes = Counter(group.protocol for group in groups)
    for sentence, some in holders.items():
        if len(some) == len(groups):
            yield sentence
            continue
        for mode, total in modes.items():
            rows, where = (
                [group.row for group in some if group.protocol == mode],
                f"In {mode}: " * (len(modes) > 1),
            )
            if 0 < len(rows) < total and (key := tuple(map(id, rows))) not in letters:
                letters[key] = f"({ascii_lowercase[len(letters) % 26] * (1 + len(letters) // 26)})"
                for row in rows:
                    row.marks += f" {letters[key]}"
            if rows:
                yield f"{letters[key]} {where}{sentence}" if len(rows) < total else where + sentence


def _notes(groups: list[_Seeds], columns: list[Column]) -> Iterator[str]:
    entries = [entry for group in groups for entry in group.entries]
    cells = [cell for group in groups for cell in group.row.cells.values()]
    if any(column.metric.endswith("@AVG") for column in columns):
        yield "AVG is the mean over k = {}, {} and {}.".format(*KS)
    if any(column.metric == "mAP" for column in columns):
        yield "mAP is the mean of each predicate's average precision over all pairs."
        if any(entry.evaluation.why_no_average_precision for entry in entries):
            yield "Lists of triplets and cross-fitted scores have none."
    if chosen := dict.fromkeys(f"{each.chosen_by} on {each.chosen_on}" for each in entries if each.chosen_by):
        yield f"A tuned method has the parameters with the highest {' or '.join(chosen)}."
        tuned = [entry.evaluation.setting.label for entry in entries if entry.chosen_by]
        if len(tuned) <= MOST_LISTED:  # the sources have them all
            yield f"That gave {'; '.join(tuned)}."
    if seeds := sorted({cell.seeds for cell in cells} - {1}):
        counts = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else seeds[0]
        yield f"A value with ± is the mean and standard deviation of {counts} seeds."
    if any(cell.interval for cell in cells):
        yield f"Brackets are {LEVEL}% intervals from {RESAMPLES:,} resamples of the images."
    if any(cell.best for cell in cells):
        rivals = ((a.first, b.first) for a, b in combinations(groups, 2) if a.protocol == b.protocol)
        apart = any(why_not_comparable(*both, column.metric) for both in rivals for column in columns)
        yield f"The best values{' among rows that are scored alike' * apart} are in bold."


def _published_rows(own: list[Evaluation], design: Design, columns: list[Column]) -> list[Row]:
    """A protocol with annotated pairs given has a name of its own, so no published value falls under it."""
    regrouped = any(name in GROUPS for each in own for name, _ in each.run.protocol.groups)
    marks = "" if all(each.provenance.standard for each in own) and not regrouped else INCOMPARABLE
    rows: dict[tuple[str, ...], Row] = {}
    for found in published_rows(design.published).to_dict("records"):
        cells = {
            column: Cell(found[column.metric])
            for column in columns
            if column.protocol == MODE_NAMES[found["mode"]] and np.isfinite(found.get(column.metric, np.nan))
        }
        if cells:
            method = "No adjustment" if found["method"] == "None" else found["method"]
            paper, model = CITATIONS[found["paper"]], found["backbone"]
            row = rows.setdefault((paper, model, method), Row(model, method, paper=paper, marks=marks))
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
