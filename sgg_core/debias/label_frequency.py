"""Divide each predicate's score by the chance that a true relation of it was annotated."""

from statistics import median  # NumPy's is slow to start on so few values

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.data.label_record import LabelRecord
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.method import Method, Parameter
from sgg_core.errors import InputError
from sgg_core.support.compiled import kernel

INITIAL_FREQUENCY = 0.03
MOMENTUM = Parameter(
    "momentum", "m", "momentum", "How far each batch moves the estimate.", 0.1, 0.01, 1.0, 0.01
)


def dlfe_course(record: LabelRecord, momentum: float) -> np.ndarray:
    """The running estimate after each of `record.means`."""
    return _moving_average(record.offsets, record.means, momentum)


def dlfe_frequencies(record: LabelRecord, momentum: float = MOMENTUM.default) -> np.ndarray:
    frequencies, seen = np.full(len(record.valid_share), np.nan), np.diff(record.offsets) > 0
    frequencies[seen] = dlfe_course(record, momentum)[record.offsets[1:][seen] - 1]
    return _median_for_missing(frequencies)


def train_est_frequencies(evidence: Evidence) -> np.ndarray:
    return _median_for_missing(evidence.example_mean)


def _median_for_missing(frequencies: np.ndarray) -> np.ndarray:
    missing = np.isnan(frequencies)
    if missing.all():
        raise InputError("No label frequency can be estimated: no true triplet has a valid example.")
    return np.where(missing, median(frequencies[~missing].tolist()), frequencies)


@kernel
def _moving_average(offsets: np.ndarray, means: np.ndarray, momentum: float) -> np.ndarray:
    course = np.empty(len(means))
    for predicate in range(len(offsets) - 1):
        estimate = INITIAL_FREQUENCY
        for batch in range(offsets[predicate], offsets[predicate + 1]):
            estimate = momentum * means[batch] + (1 - momentum) * estimate
            course[batch] = estimate
    return course


def _dividing_by(frequencies: np.ndarray) -> Adjustment:
    return Adjustment(1 / (frequencies + 1e-5))


def fit_dlfe(evidence: Evidence, momentum: float) -> Adjustment:
    if evidence.label_record is None:
        raise InputError(
            "DLFE needs a record made during training, and these scores have none. Use Train-Est."
        )
    return _dividing_by(dlfe_frequencies(evidence.label_record, momentum))


def fit_train_est(evidence: Evidence) -> Adjustment:
    return _dividing_by(train_est_frequencies(evidence))


DLFE = Method(
    "dlfe",
    "DLFE",
    "Divides each score by its predicate's label frequency, estimated batch by batch during training.",
    fit_dlfe,
    (MOMENTUM,),
    needs="record",
)
TRAIN_EST = Method(
    "train-est",
    "Train-Est",
    "Divides each score by its predicate's label frequency, estimated in one pass of the finished model.",
    fit_train_est,
)
