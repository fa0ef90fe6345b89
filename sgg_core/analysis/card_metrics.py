"""What a model measured on real data, to set beside its metrics on simulated scenes."""

from sgg_core.data.protocol import BENCHMARK
from sgg_core.runs.evaluation import Evaluation


def real_metrics(evaluation: Evaluation) -> tuple[str, dict[str, float]] | None:
    """The dataset and R, mR and F from the model's card, where it has this setting and k."""
    run, card = evaluation.run, evaluation.run.card
    if not card or card.simulated or run.mode != card.mode or run.step or run.protocol != BENCHMARK:
        return None
    measured = card.figures.get(evaluation.setting.key, {})
    names = {name: evaluation.metric_name(name) for name in evaluation.headline}
    if not measured.keys() >= set(names.values()):
        return None
    return card.dataset, {name: measured[full] for name, full in names.items()}
