"""Post-hoc debiasing. A new method is a file that declares a `Method`, and a line in this table."""

from sgg_core.debias import adaptive, frontier, label_frequency, prior, tde
from sgg_core.debias.method import Method

METHODS = {
    method.name: method
    for method in (
        Method("none", "No adjustment", "The model's own scores.", None, needs="nothing"),
        adaptive.METHOD,
        label_frequency.DLFE,
        label_frequency.TRAIN_EST,
        prior.METHOD,
        frontier.METHOD,
        tde.METHOD,
    )
}
NICKNAMES = {"tscm": adaptive.METHOD.name}
