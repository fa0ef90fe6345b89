"""DLFE beside Train-Est: what each estimates, from how many examples, and the recall that it gains."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sgg_core.analysis.counts import predicate_frame
from sgg_core.data.label_record import LabelRecord
from sgg_core.debias.label_frequency import (
    DLFE,
    INITIAL_FREQUENCY,
    dlfe_course,
    dlfe_frequencies,
    train_est_frequencies,
)
from sgg_core.debias.setting import UNADJUSTED, Setting
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.fitting import fitting_for
from sgg_core.runs.run import Run
from sgg_core.support import ragged

MOST_STEPS = 300  # of a course, for drawing


def estimator_evaluations(evaluation: Evaluation, momentum: float) -> dict[str, Evaluation]:
    """The run unadjusted and under each estimator that applies to it, by label."""
    settings = UNADJUSTED, Setting.of("dlfe", momentum=momentum), Setting.of("train-est")
    return {s.method.label: evaluation.but(s) for s in settings if not evaluation.run.why_not(s)}


class Estimate(NamedTuple):
    frequency: np.ndarray  # (K,): the label frequencies
    valid_share: np.ndarray  # (K,): the share of each predicate's triplets that they rest on


def label_frequencies(run: Run, momentum: float) -> dict[str, Estimate]:
    """Of each estimator that applies, by its label. DLFE's comes first."""
    found = {}
    for setting in Setting.of("dlfe"), Setting.of("train-est"):
        if run.why_not(setting):
            continue
        evidence = fitting_for(run, setting, pooled=True).evidence[0]
        if setting.method is DLFE and (record := evidence.label_record):
            found[setting.method.label] = Estimate(dlfe_frequencies(record, momentum), record.valid_share)
        else:
            found[setting.method.label] = Estimate(train_est_frequencies(evidence), evidence.valid_share)
    return found


def estimates(evaluation: Evaluation, momentum: float) -> pd.DataFrame:
    """Columns are an estimator's name and then: frequency, valid (in percent) or gain (points of recall)."""
    evaluations, columns = estimator_evaluations(evaluation, momentum), dict[str, np.ndarray]()
    for name, estimate in label_frequencies(evaluation.run, momentum).items():
        columns |= {
            f"{name} frequency": estimate.frequency,
            f"{name} valid": 100 * estimate.valid_share,
            f"{name} gain": evaluations[name].per_predicate - evaluation.but(UNADJUSTED).per_predicate,
        }
    return predicate_frame(evaluation, **columns)


def course_of(record: LabelRecord, predicate: int, momentum: float) -> pd.Series:
    """DLFE's estimate, by the percentage of the predicate's batches seen so far."""
    after_batches = dlfe_course(record, momentum)[ragged.span(record.offsets, predicate)]
    course = np.append(INITIAL_FREQUENCY, after_batches)
    steps = np.unique(np.linspace(0, len(course) - 1, MOST_STEPS).round().astype(int))
    return pd.Series(course[steps], 100 * steps / max(len(course) - 1, 1))
