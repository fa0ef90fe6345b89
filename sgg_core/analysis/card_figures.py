"""What a model measured on real data, to set beside its figures on simulated scenes."""

from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.model_run import ModelRun


def real_figures(evaluation: Evaluation) -> tuple[str, dict[str, float]] | None:
    """The dataset and R, mR and F from the model's card, where it has this setting and k."""
    run = evaluation.run
    if not isinstance(run, ModelRun) or run.card.simulated or run.mode != run.card.mode:
        return None
    figures = run.card.figures.get(evaluation.setting.key, {})
    names = {name: evaluation.metric_name(name) for name in evaluation.headline}
    if not all(metric in figures for metric in names.values()):
        return None
    return run.card.dataset, {name: figures[metric] for name, metric in names.items()}
