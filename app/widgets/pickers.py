"""Widgets that choose a predicate, kept in the address."""

import numpy as np
import streamlit as st

from sgg_core.data.vocabulary import Vocabulary
from sgg_core.evaluation.groups import commonest_first

EXAMPLE = "parked on"


def pick_predicate(vocabulary: Vocabulary, counts: np.ndarray) -> int:
    """Its label. It opens on one that is neither very common nor very rare."""
    names = [vocabulary.predicates[label] for label in commonest_first(counts)]
    first = names.index(EXAMPLE) if EXAMPLE in names else len(names) // 4
    # Not the gallery's key: a link cannot set a key that the page it leaves has bound.
    name = st.selectbox("Predicate", names, first, key="focus", bind="query-params", width=280)
    return vocabulary.predicates.index(name)
