"""Evaluations side by side: two of them triplet by triplet, each method, and every α and β."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sgg_core.analysis.counts import predicate_frame
from sgg_core.analysis.misses import says_unknown
from sgg_core.data.relatives import Relatives
from sgg_core.debias.setting import TSCM, Setting
from sgg_core.errors import InputError
from sgg_core.evaluation.intervals import intervals, paired_intervals
from sgg_core.formats.relatives import bundled_relatives, implications
from sgg_core.runs.comparable import why_not_comparable
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.spec import RunSpec
from sgg_core.runs.tuning import applicable, point
from sgg_core.support.lazy import cached_property
from sgg_core.support.progress import track

STATUSES = ("still missed", "broken", "fixed", "still hit")
SOURCES = {  # what a triplet's pair says on the side where it is missed, by its name in metrics
    "vaguer": "a vaguer word",
    "finer": "a finer word",
    "synonym": "a synonym",
    "other": "a different relation",
    "pair": "a missed pair",  # the right word or none, so the miss was in its rank or its objects
}
GRID_METRICS = ("F", "R", "mR", "MR", "head-mR", "middle-mR", "tail-mR", "zR")


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two evaluations of the same images: `before` is the baseline, and `after` is set against it.

    `relatives`, from `read_relatives`, replaces the bundled list of synonyms and vaguer words.
    Raises `InputError` if they differ in k or the graph constraint, or are not comparable.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> Comparison(run.evaluate(), run.evaluate("prior")).headline().index.tolist()
    ['R', 'mR', 'F']
    """

    before: Evaluation
    after: Evaluation
    relatives: Relatives | None = None

    def __post_init__(self) -> None:
        before, after = self.before, self.after
        if (before.k, before.graph_constraint) != (after.k, after.graph_constraint):
            raise InputError("Two evaluations can be compared only at the same k and graph constraint.")
        if reason := why_not_comparable(before, after):
            raise InputError(
                f"{reason} They cannot be compared; for different images, see `on_shared_images`."
            )

    @cached_property
    def status(self) -> np.ndarray:
        """(true triplets,): positions in STATUSES."""
        return self.before.hits + 2 * self.after.hits.astype(np.int8)

    @property
    def relatives_in_use(self) -> Relatives:
        return self.relatives or bundled_relatives()

    @cached_property
    def implies(self) -> np.ndarray:
        return implications(self.relatives_in_use, self.after.run.vocabulary.predicates)

    @cached_property
    def sources(self) -> np.ndarray:
        """(true triplets,): positions in SOURCES for those that were fixed or broken, and -1 for the others."""
        before, after, true = self.before, self.after, self.after.scenes.predicates
        said = np.where(after.hits, before.said, after.said)
        unknown = np.where(after.hits, says_unknown(before), says_unknown(after)) & (said < 0)
        vaguer, finer = self.implies[true, said], self.implies[said, true]
        causes = [
            (unknown, "other"),
            ((said == true) | (said < 0), "pair"),
            (vaguer & finer, "synonym"),
            (vaguer, "vaguer"),
            (finer, "finer"),
        ]
        place = list(SOURCES).index
        found = np.select([holds for holds, _ in causes], [place(name) for _, name in causes], place("other"))
        return np.where(before.hits == after.hits, -1, found)

    def headline(self) -> pd.DataFrame:
        """R, mR and F with their intervals, and the paired interval of each change."""
        before, after, k = self.before, self.after, self.after.k
        spans = [intervals(before.outcome, k), intervals(after.outcome, k)]
        spans.append(paired_intervals(after.outcome, before.outcome, k))
        rows = {}
        for name, value in after.headline.items():
            old = before.headline[name]
            values = {"before": old, "after": value, "change": value - old}
            rows[name] = values | {f"{side} interval": span[name] for side, span in zip(values, spans)}
        return pd.DataFrame.from_dict(rows, orient="index")

    def per_predicate(self) -> pd.DataFrame:
        """Recall before and after, commonest predicate first."""
        before, after = self.before.per_predicate, self.after.per_predicate
        predicates = self.after.scenes.predicates
        moved = {
            name: np.bincount(predicates[self.status == STATUSES.index(name)], minlength=len(after))
            for name in ("fixed", "broken")
        }
        return predicate_frame(self.after, before=before, after=after, change=after - before, **moved)


def group_recalls(evaluation: Evaluation) -> dict[str, float]:
    """The mean recall of the head, middle and tail, and of the user's own groups."""
    recalls = evaluation.recalls
    groups = [name for name in recalls if name.endswith("-mR") and name != "present-mR"]
    return {name.removesuffix("-mR"): recalls[name] for name in groups}


def recall_by_method(evaluation: Evaluation, predicate: int) -> pd.DataFrame:
    settings = applicable(evaluation)
    recalls = [evaluation.but(setting).per_predicate[predicate] for setting in settings]
    return pd.DataFrame({"recall": recalls}, index=[setting.title for setting in settings])


def grid_setting(like: Evaluation) -> Setting:
    """TsCM, with the evaluation's own λ and variants if that is its method."""
    return like.setting if like.setting.method is TSCM.method else TSCM


def alpha_beta_grid(source: RunSpec, like: Evaluation, metric: str = "F") -> pd.DataFrame:
    """A row for each α that the source allows, a column for each β. `like` gives the split, k and λ."""
    settings = grid_setting(like).along()
    rows = {}
    for alpha in track(source.possible_alphas or [None], "Scoring each α"):
        run = source.at(alpha).open()
        if not run.why_not(settings[0]):
            points = [point(like, setting, run) for setting in settings]
            rows[alpha] = {each.setting.values["beta"]: each.recalls.get(metric) for each in points}
    return pd.DataFrame.from_dict(rows, orient="index", dtype=float)
