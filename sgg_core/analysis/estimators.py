"""DLFE beside Train-Est: what each estimates, from how many examples, and the recall that it gains."""

import numpy as np
import pandas as pd

from sgg_core.analysis.predicates import predicate_frame
from sgg_core.data.label_record import LabelRecord
from sgg_core.debias import label_frequency
from sgg_core.debias.evidence import Evidence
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


def estimator_evidence(run: Run) -> dict[str, Evidence]:
    """What each estimator that applies is fitted on, by its label. DLFE's comes first."""
    settings = Setting.of("dlfe"), Setting.of("train-est")
    return {
        each.method.label: fitting_for(run, each, pooled=True).evidence[0]
        for each in settings
        if not run.why_not(each)
    }


def frequencies(run: Run, momentum: float) -> dict[str, np.ndarray]:
    """(K,) label frequencies by estimator."""
    return {name: _estimate(name, each, momentum)[0] for name, each in estimator_evidence(run).items()}


def estimates(evaluation: Evaluation, momentum: float) -> pd.DataFrame:
    """Columns are an estimator's name and then: frequency, valid (in percent) or gain (points of recall)."""
    evaluations, columns = estimator_evaluations(evaluation, momentum), dict[str, np.ndarray]()
    for name, evidence in estimator_evidence(evaluation.run).items():
        frequency, valid_share = _estimate(name, evidence, momentum)
        columns |= {
            f"{name} frequency": frequency,
            f"{name} valid": 100 * valid_share,
            f"{name} gain": evaluations[name].per_predicate - evaluation.but(UNADJUSTED).per_predicate,
        }
    return predicate_frame(evaluation, **columns)


def _estimate(estimator: str, evidence: Evidence, momentum: float) -> tuple[np.ndarray, np.ndarray]:
    """The label frequencies, and the share of each predicate's triplets that they rest on."""
    if estimator == "DLFE" and (record := evidence.label_record):
        return label_frequency.dlfe_frequencies(record, momentum), record.valid_share
    return label_frequency.train_est_frequencies(evidence), evidence.valid_share


def course_of(record: LabelRecord, predicate: int, momentum: float) -> pd.Series:
    """DLFE's estimate, by the percentage of the predicate's batches seen so far."""
    after_batches = label_frequency.dlfe_course(record, momentum)[ragged.span(record.offsets, predicate)]
    course = np.append(label_frequency.INITIAL_FREQUENCY, after_batches)
    steps = np.unique(np.linspace(0, len(course) - 1, MOST_STEPS).round().astype(int))
    return pd.Series(course[steps], 100 * steps / max(len(course) - 1, 1))
