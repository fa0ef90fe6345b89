"""Metrics together with where they come from."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sgg_core.data.scores import Mode
from sgg_core.debias.setting import Setting
from sgg_core.evaluation.intervals import LEVEL, RESAMPLES, Interval
from sgg_core.evaluation.trial import Trial
from sgg_core.runs.alphas import alpha_label
from sgg_core.runs.scorer import Scorer, protocol_name
from sgg_core.version import VERSION

if TYPE_CHECKING:
    import pandas as pd


_PAIRS_GIVEN = (
    "Only annotated pairs are scored, so the model did not have to find the related ones. That is much easier, "
    "and does not compare with published results."
)
_FAIR = "fair: each true pair gets one prediction, though several predicted pairs overlap it."
_DERIVED = "α was not trained, but derived from the model's probabilities, with the populations of {}."


@dataclass(frozen=True)
class Provenance:
    dataset: str
    split: str
    mode: Mode
    model: str
    alpha: int | None
    method: str
    parameters: dict[str, Any]
    setting: str
    fitted_on: str
    cross_fitted: bool
    images: int
    simulated: bool
    standard: bool  # all of standard VG150's test split, under its protocol, as papers report
    notes: list[str]
    pairs_given: bool
    alpha_source: str | None  # "trained" or "derived"
    populations: str | None  # their kind, where α is above 0
    duplicates: str
    mean_recall: str
    version: str = VERSION

    @staticmethod
    def of(run: Scorer, setting: Setting, split: str, trial: Trial) -> Provenance:
        fitting, tally, conventions = run.fitting(setting, split), trial.tally, run.conventions
        notes = [*conventions.sentences(), *run.notes(split)]
        if run.pairs_given:
            notes.insert(0, _PAIRS_GIVEN)
        if run.underived:
            notes.insert(0, _DERIVED.format(run.populations_source))
        unanswered = (np.diff(trial.scenes.pairs.offsets) > 0) & (np.diff(trial.scores.pairs.offsets) == 0)
        if blank := int(unanswered.sum()):
            notes.append(f"Images that have true triplets and no prediction, and so score 0: {blank:,}.")
        if absent := int((tally.support == 0).sum()):
            notes.append(
                f"{absent} of {len(tally.support)} predicates have no true triplet here and count 0 in mR; "
                "present-mR leaves them out."
            )
        whole = run.dataset.splits.get("test") if run.dataset and run.dataset.standard else None
        is_whole = bool(whole and np.array_equal(np.sort(whole.image_ids), np.sort(trial.scenes.image_ids)))
        return Provenance(
            dataset=run.dataset.name if run.dataset else "the ground truth in the predictions file",
            split=split,
            mode=run.mode,
            model=run.name,
            alpha=run.alpha,
            method=setting.method.name,
            parameters=setting.values,
            setting=setting.label,
            fitted_on=fitting.source,
            cross_fitted=fitting.fold_of_image is not None,
            images=tally.scored_images,
            simulated=run.simulated,
            standard=is_whole and not run.pairs_given and conventions.are_the_benchmarks,
            notes=notes,
            pairs_given=run.pairs_given,
            alpha_source=run.alpha_source,
            populations=run.population_kind if run.alpha else None,
            duplicates=conventions.duplicates,
            mean_recall=conventions.mean_recall,
        )

    @property
    def mode_name(self) -> str:
        return protocol_name(self.mode, self.pairs_given)

    @property
    def caveat(self) -> str:
        if self.simulated:
            return "Simulated scenes: these are not measurements on real data."
        if not self.standard:
            return "Not known to be the standard VG150 test split and protocol, which papers report on."
        return ""

    def lines(self) -> list[str]:
        noun = "image" if self.images == 1 else "images"
        alpha = alpha_label(self.alpha, self.alpha_source, self.populations or "psi")
        return [
            f"Data: {self.dataset}, {self.split} split, {self.images:,} {noun}, {self.mode_name}",
            f"Model: {self.model}, {alpha}".removesuffix(", "),
            f"Method: {self.setting}",
            f"Fitted on: {self.fitted_on}",
            *filter(None, [self.caveat, *self.notes]),
        ]


@dataclass(frozen=True, repr=False)
class Result:
    """All in percent."""

    provenance: Provenance
    metrics: dict[str, float]
    recall_per_predicate: dict[str, dict[str, float]]  # by k, under the graph constraint
    support: dict[str, int]  # the images that hold each predicate
    intervals: dict[str, Interval]

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        present = {"predicates_with_ground_truth": sum(images > 0 for images in self.support.values())}
        return fields.pop("provenance") | present | {name: value for name, value in fields.items() if value}

    def to_frame(self) -> pd.DataFrame:
        """One row a metric, one column a k."""
        import pandas as pd

        return pd.DataFrame.from_dict(self._by_name(), orient="index")

    def _by_name(self) -> dict[str, dict[str, float]]:
        rows: dict[str, dict[str, float]] = {}
        for metric, value in self.metrics.items():
            name, k = metric.split("@")
            rows.setdefault(name, {})[f"@{k}"] = value
        return rows

    def __repr__(self) -> str:
        rows, width = self._by_name(), 22 if self.intervals else 9

        def cell(name: str, k: str) -> str:
            interval = self.intervals.get(name + k)
            suffix = f" [{interval[0]:.2f}, {interval[1]:.2f}]" if interval else ""
            return (f"{rows[name][k]:6.2f}{suffix}" if k in rows[name] else "").ljust(width + 1)

        ks, margin = rows["R"], max(14, *map(len, rows)) + 1
        table = ["In percent".ljust(margin) + "".join(f"{k:>6}".ljust(width + 1) for k in ks)]
        table += [name.ljust(margin) + "".join(cell(name, k) for k in ks) for name in rows]
        if "fair-R" in rows:
            table += ["", _FAIR]
        if self.intervals:
            table += ["", f"Brackets: {LEVEL}% intervals from {RESAMPLES:,} resamples of the images."]
        return "\n".join([*self.provenance.lines(), "", *map(str.rstrip, table)])
