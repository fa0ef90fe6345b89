"""What a model measured on real data, to set beside its figures on simulated scenes."""

from sgg_core.evaluation.conventions import BENCHMARK
from sgg_core.runs.evaluation import Evaluation


def real_figures(evaluation: Evaluation) -> tuple[str, dict[str, float]] | None:
    """The dataset and R, mR and F from the model's card, where it has this setting and k."""
    run = evaluation.run
    if (
        not run.card
        or run.card.simulated
        or run.mode != run.card.mode
        or run.underived
        or run.conventions != BENCHMARK
    ):
        return None
    figures = run.card.figures.get(evaluation.setting.key, {})
    names = {name: evaluation.metric_name(name) for name in evaluation.headline}
    if not all(metric in figures for metric in names.values()):
        return None
    return run.card.dataset, {name: figures[metric] for name, metric in names.items()}
