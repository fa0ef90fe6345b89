"""What a model measured on real data, to set beside its figures on simulated scenes."""

from sgg_core.evaluation.conventions import BENCHMARK
from sgg_core.runs.evaluation import Evaluation


def real_figures(evaluation: Evaluation) -> tuple[str, dict[str, float]] | None:
    """The dataset and R, mR and F from the model's card, where it has this setting and k."""
    run, card = evaluation.run, evaluation.run.card
    if not card or card.simulated or run.mode != card.mode or run.underived or run.conventions != BENCHMARK:
        return None
    measured = card.figures.get(evaluation.setting.key, {})
    values = {name: measured.get(evaluation.metric_name(name)) for name in evaluation.headline}
    known = {name: value for name, value in values.items() if value is not None}
    return (card.dataset, known) if known == values else None
