from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from sgg_core.catalog.training_jobs import Order, latest_job, unfinished
from sgg_core.data.scores import MODE_NAMES, MODES
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.debias.setting import Setting
from sgg_core.figures.curves import training_curves
from sgg_core.models.networks import BACKBONES
from sgg_core.models.recipe import (
    AS_PRINTED,
    AS_PRINTED_SETTING,
    LOSSES,
    MAX_EPOCHS,
    MAX_SEED,
    POPULATIONS,
    TEXT_ENCODER,
    Recipe,
)
from sgg_core.models.store import BUNDLED, find_model, model_alphas, recipe_for

from ..state import choices, session
from ..state.selection import Selection
from ..widgets import controls, sidebar, training, ui

_NEW = "A new model"
_DEFAULTS = Recipe()
_SWITCHES = {
    "pixels": (
        "Pixels",
        "The model also sees frozen visual features of each object and pair. It needs photos.",
    ),
    "resample": ("Repeat-factor resampling", "Images that hold rare predicates are repeated."),
    "muon": ("Muon optimiser", "It is slower, and a little better on rare predicates."),
    "pair_bias": ("Class-pair bias", "Each pair of classes gets a trainable bias, from its log frequencies."),
}


def show(selection: Selection) -> None:
    ui.header(
        "Train",
        "Train a model on the training split of the sidebar's dataset. Models that share a name differ only "
        "in α, and the sidebar's α slider moves between them.",
    )
    if job := training.running_job():
        st.caption("The curves grow with each epoch. You can use the other pages meanwhile.")
        st.fragment(training.curves, run_every=1)(job)
        return
    training.show_stop()
    if (job := latest_job()) and job.status.state == "done":
        _offer_trained(selection, job.order)
    _list_unfinished()
    if not (source := selection.source.data) or selection.source.predictions:
        st.info("To train a new model, choose a model in the sidebar in place of the imported predictions.")
    elif selection.dataset and "train" not in selection.dataset.splits:
        st.info(
            "This dataset has no training split. Import your own model's predictions for it on the Data page."
        )
    else:
        name, recipe = _form(selection)
        training.offer(Order(source, name, (recipe,)), "Train")
    if job and job.status.histories:
        ui.section(f"The training of {ui.plain(job.order.label)}")
        training.curves(job)
    elif selection.source.model and selection.source.alpha in selection.source.alphas:
        card = selection.run.card
        if card and card.history:
            ui.section(f"How {ui.plain(card.name)}, α {card.alpha} was trained on {ui.plain(card.dataset)}")
            ui.chart(training_curves({card.alpha: card.history}), "model-curves", simulated=card.simulated)


def _offer_trained(selection: Selection, order: Order) -> None:
    label, alpha = ui.plain(order.label), order.recipes[-1].alpha
    if alpha in model_alphas(order.name):  # it may have been removed since
        st.success(f"{label} is trained.")
        if order.name in choices.models(selection.view.data):
            st.button(f"Use {label}", on_click=sidebar.choose_model, args=(order.name, alpha))


def _list_unfinished() -> None:
    """Trainings that were cancelled or killed, in this launch or an earlier one."""
    if not (stopped := unfinished()):
        return
    with st.container(border=True):
        ui.section("Unfinished trainings")
        for each in stopped:
            order, key = each.order, each.checkpoint.name
            row = st.container(horizontal=True, vertical_alignment="center")
            done = f"{each.epochs_done} of {order.epochs} epochs"
            row.markdown(f"**{ui.plain(order.label)}** on {ui.plain(Path(order.source).name)}: {done}")
            if row.button("Resume", key=f"resume-{key}", type="primary", icon=":material/play_arrow:"):
                training.start(order)
            with row.popover("Discard", icon=":material/delete:", key=f"ask-{key}"):
                st.markdown(f"This removes the {done} that {ui.plain(order.label)} has finished, for good.")
                st.button("Discard them", key=f"discard-{key}", on_click=each.discard, type="primary")


def _form(selection: Selection) -> tuple[str, Recipe]:
    """The form is among the page's choices, so it is still filled in when the user comes back."""
    families = [
        name for name in choices.models(selection.view.data) if name != BUNDLED and model_alphas(name)
    ]
    model, loss, extras = st.columns(3, gap="medium")
    with model:
        meaning = "Another α of a stored model is trained with that model's own options."
        name = controls.select("Train", "train-family", [_NEW, *families], help=meaning)
        if name == _NEW:
            name = controls.text("Name", _key("name"), "my-model").strip()
    if joins := name in families:
        _fill(recipe_for(name), _next_alpha(name))
    with model:
        backbones = {key: entry.title for key, entry in BACKBONES.items()}
        backbone = _choice("backbone", "Backbone", backbones, joins)
        modes = {mode: MODE_NAMES[mode] for mode in MODES}
        mode = _choice("mode", "Mode", modes, joins, "SGCls and SGDet need photos.")
    if not BACKBONES[backbone].learned:
        loss.caption(
            "The frequency baseline counts the predicates of each pair of classes, and has no options."
        )
        return name, Recipe(backbone, mode=mode)
    with loss:
        options = _loss_options(joins)
    with extras:
        options |= _extra_options(joins)
    if joins:
        return name, replace(find_model(name).recipe, alpha=options.get("alpha", 0))
    return name, Recipe(backbone, mode=mode, **options)


def _fill(recipe: Recipe, alpha: int) -> None:
    """With a stored model's options. α is the user's to choose, unless it is trained already."""
    shown = ("backbone", "mode", "loss", "populations", "epochs", "seed", *_SWITCHES)
    options = {option: getattr(recipe, option) for option in shown}
    options |= {"text": bool(recipe.text_encoder), "alpha": alpha}
    session.shown(**{_key(option): value for option, value in options.items()})


def _next_alpha(name: str) -> int:
    asked, trained = controls.number(_key("alpha"), 0, MAX_ALPHA, 0), model_alphas(name)
    return next((alpha for alpha in (asked, *range(asked, MAX_ALPHA + 1)) if alpha not in trained), asked)


def _loss_options(fixed: bool) -> dict[str, Any]:
    options: dict[str, Any] = {"loss": _choice("loss", "Loss", LOSSES, fixed)}
    if options["loss"] == "p-loss":
        meaning = "Each predicate is set apart from this many similar predicates."
        options["alpha"] = controls.slider("α, population size", _key("alpha"), 0, MAX_ALPHA, 0, help=meaning)
        meaning = "This decides which predicates count as similar. The Populations page compares them."
        options["populations"] = _choice("populations", "Populations", POPULATIONS, fixed, meaning)
    st.button(
        "Preset: TsCM as printed",
        on_click=_choose_as_printed,
        help="It chooses P-Loss with α 5 and Eq. 15 here, and Eq. 19 and Eq. 26 in the sidebar.",
        disabled=fixed,
    )
    return options


def _extra_options(fixed: bool) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for column, (option, low, high) in zip(st.columns(2), [("epochs", 1, MAX_EPOCHS), ("seed", 0, MAX_SEED)]):
        options[option] = controls.number(_key(option), low, high, getattr(_DEFAULTS, option))
        chosen = controls.for_choice(_key(option), options[option], controls.bound_field)
        column.number_input(option.capitalize(), low, high, disabled=fixed, **chosen)
    for option, (label, meaning) in _SWITCHES.items():
        options[option] = controls.toggle(label, _key(option), help=meaning, disabled=fixed)
    meaning = f"The label embeddings start from the class names. This downloads {TEXT_ENCODER} once."
    if controls.toggle("Text embeddings", _key("text"), help=meaning, disabled=fixed):
        options["text_encoder"] = TEXT_ENCODER
    return options


def _choose_as_printed() -> None:
    session.choose(**{_key(option): value for option, value in AS_PRINTED.items()})
    session.change(setting=Setting.of("adaptive", **AS_PRINTED_SETTING))


def _choice(option: str, label: str, titles: dict[Any, str], fixed: bool, meaning: str | None = None) -> Any:
    default = getattr(_DEFAULTS, option)
    return controls.select(
        label,
        _key(option),
        list(titles),
        default,
        format_func=titles.__getitem__,
        help=meaning,
        disabled=fixed,
    )


def _key(option: str) -> str:
    return f"train-{option}"
