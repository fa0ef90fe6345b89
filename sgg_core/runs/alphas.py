"""Which trained model serves an α, and whether α can be derived from a model that was trained without it."""

from dataclasses import replace

from sgg_core.data.scenes import Scenes
from sgg_core.debias.populations import KINDS, Populations
from sgg_core.errors import InputError
from sgg_core.models.card import ModelCard
from sgg_core.models.recipe import LOSSES, Recipe
from sgg_core.models.store import BUNDLED, NotTrained, find_model, model_alphas


def alpha_label(alpha: int | None, source: str | None, kind: str) -> str:
    """It is empty at α 0, which is a model that never met P-Loss.

    >>> alpha_label(5, "derived", "context")
    'α 5 (derived, context populations)'
    """
    remarks = ", ".join(["derived"] * (source == "derived") + [KINDS[kind]] * (kind != "psi"))
    return "" if not alpha else f"α {alpha} ({remarks})" if remarks else f"α {alpha}"


def kind_of(card: ModelCard) -> str:
    """Which of `KINDS` a model was trained with. Eq. 15 and the random control stand in for ψ."""
    return "context" if card.recipe.populations == "context" else "psi"


def card_for(name: str | None, alpha: int | None, kind: str | None) -> tuple[ModelCard, bool]:
    """The model that was trained with this α and these populations, or else its α 0; and whether to derive."""
    lowest, trained = find_model(name), model_alphas(name or BUNDLED)
    alpha = lowest.alpha if alpha is None else alpha
    if alpha in trained and (not alpha or kind in (None, kind_of(lowest))):
        return find_model(name, alpha), False
    if reason := why_not_derived(lowest):
        raise NotTrained(lowest.name, alpha) if lowest.alpha and alpha not in trained else InputError(reason)
    return lowest, True


def why_not_derived(card: ModelCard) -> str | None:
    if card.alpha:
        return f"Other values of α are derived from a model with α 0, and {card.name} has none. Train it with α 0."
    if card.loss not in ("p-loss", "cross-entropy"):
        return (
            f"α is derived from a model that was trained with cross-entropy, and {card.name} has another loss "
            f"({LOSSES[card.loss].lower()}). Choose another model."
        )
    return None


def card_populations(card: ModelCard, kind: str) -> Populations | None:
    """Those of the model's own training data. Models of the first release do not keep them."""
    return card.populations.get(_recipe(card, kind).populations)


def find_populations(scenes: Scenes, kind: str, card: ModelCard | None) -> Populations:
    return _recipe(card, kind).populations_of(scenes)


def _recipe(card: ModelCard | None, kind: str) -> Recipe:
    if card and kind == kind_of(card):
        return card.recipe
    return replace(Recipe(), populations="context" if kind == "context" else "present")
