"""A metric at every α and β."""

import pandas as pd

from sgg_core.debias.setting import TSCM, Setting
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.spec import RunSpec
from sgg_core.runs.tuning import point
from sgg_core.support.progress import track

GRID_METRICS = ("F", "R", "mR", "MR", "head-mR", "middle-mR", "tail-mR", "zR")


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
