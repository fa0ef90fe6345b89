"""The evaluations of a report, and the row in which each one stands."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sgg_core.data.relatives import Relatives
from sgg_core.errors import InputError
from sgg_core.runs import remarks, tuning
from sgg_core.runs.comparable import why_not_comparable
from sgg_core.runs.evaluation import Evaluation
from sgg_core.version import VERSION

RowName = tuple[str, str]  # model and method


@dataclass(frozen=True, eq=False)
class Entry:
    """An evaluation, with what a table should call it.

    Runs that are given one `name` share their rows. In different modes they fill different columns, and in
    the same mode they are seeds of one model. `label` renames the method, and differences are marked against
    the row of `baseline`, or else against the first. The columns of `Gain` are measured against the same, with
    `relatives` in place of the bundled list.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> Entry(run.evaluate("prior"), label="Ours").method
    'Ours'
    """

    evaluation: Evaluation
    name: str | None = None
    label: str | None = None
    baseline: Evaluation | None = None
    relatives: Relatives | None = None
    chosen_by: str | None = None  # the validation metric that chose its parameters
    held: frozenset[str] = frozenset()  # but for these
    failures: tuple[str, ...] = ()  # why some could not be tried

    def at_its_best(self, metric: str = "F", held: Collection[str] = ()) -> "Entry":
        """With the method's parameters that give the highest metric on validation. α and those `held` stay as they are.

        Raises `InputError` if there are no validation images, or no such metric or parameter.
        """
        evaluation, held = self.evaluation, frozenset([held] if isinstance(held, str) else held)
        if not evaluation.setting.free(held):
            return self
        best = tuning.best_on_validation(evaluation, metric, any_method=False, held=held)
        tuned, chosen_by = evaluation.but(best.setting), evaluation.metric_name(metric)
        return replace(self, evaluation=tuned, chosen_by=chosen_by, held=held, failures=best.failures)

    def is_of(self, other: Evaluation) -> bool:
        """Whether that is the same evaluation, at any k and with or without the graph constraint."""
        own = self.evaluation
        return (own.run, own.setting, own.split) == (other.run, other.setting, other.split)

    @property
    def place(self) -> tuple[str, str]:
        return self.evaluation.provenance.dataset or "own ground truth", self.evaluation.split

    @property
    def chosen_on(self) -> str:
        """The images on which a tuned method's parameters were chosen."""
        run = self.evaluation.run
        facts = run.provenance("val")
        images = "validation" if facts.split else f"the images of {facts.model}"
        if named := facts.images - facts.images_left_out if facts.images_left_out else 0:
            images += f" ({named:,} of {facts.images:,} images predicted)"
        return f"{images}, where it is also scored" if self.evaluation.split == "val" else images

    @property
    def model(self) -> str:
        run = self.evaluation.run
        return (self.name or run.name) + run.label.removeprefix(run.name)

    @property
    def method(self) -> str:
        """Chosen parameters differ between seeds and modes, so they are not a part of the row's name."""
        setting, label = self.evaluation.setting, self.evaluation.setting_label
        if self.chosen_by:
            held = [
                f"{p.symbol} {setting.values[p.name]:g}"
                for p in setting.method.parameters
                if p.name in self.held
            ]
            label = label.replace(setting.label, ", ".join([setting.title, *held, "tuned"]))
        return self.label or label

    def source(self) -> str:
        """Where its numbers come from, in a few sentences."""
        lines = remarks.lines(self.evaluation.provenance)
        if self.chosen_by:
            which = "other parameters" if self.held else "parameters"
            lines.append(f"The {which} are those with the highest {self.chosen_by} on {self.chosen_on}")
        return " ".join(line.rstrip(".") + "." for line in [*lines, f"SGG Lens {VERSION}"])


def row_names(entries: Sequence[Entry]) -> list[RowName]:
    """A name for each entry. Two entries of one mode have the same name only if they are seeds."""
    differing = [part for part in zip(*(each.place for each in entries)) if len(set(part)) > 1]
    taken: dict[tuple[str, str, str], list[Entry]] = {}
    names = []
    for number, entry in enumerate(entries):
        place = ", ".join(part[number] for part in differing)
        model, mode = f"{entry.model} ({place})" if place else entry.model, entry.evaluation.run.mode_name
        others = taken.setdefault((model, entry.method, mode), [])
        if all(_are_seeds(entry, other) for other in others):
            others.append(entry)
        else:
            model += f" [{number + 1}]"
        names.append((model, entry.method))
    return names


def _are_seeds(entry: Entry, other: Entry) -> bool:
    first, second = other.evaluation, entry.evaluation
    alike = first.setting == second.setting or (
        entry.chosen_by and first.setting.title == second.setting.title
    )
    saved = [[each.method for each in one.run.origin.adjustments] for one in (first, second)]
    if not (
        entry.name and other.name and alike and saved[0] == saved[1] and first.run.source != second.run.source
    ):
        return False
    if reason := why_not_comparable(first, second):
        raise InputError(
            f"{reason} They are both named {entry.name}, which makes them seeds of one model. Give them "
            "different names."
        )
    return True
