from typing import Any

import streamlit as st

from sgg_core.catalog.training_jobs import Order, latest_job
from sgg_core.data.scores import MODE_NAMES, MODES
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.debias.setting import Setting
from sgg_core.figures.training import training_curves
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

from ..state import session
from ..state.selection import Selection
from ..widgets import sidebar, ui
from ..widgets.training import offer, show_ending

_DEFAULTS = vars(Recipe())


def show(selection: Selection) -> None:
    ui.header(
        "Train",
        "Train a model on the training split of the sidebar's dataset. Models of one name form a family that "
        "differs only in α, and the sidebar's α slider moves between them.",
    )
    if not (source := selection.source.data) or selection.source.predictions:
        st.info("Imported predictions cannot be trained. Choose a dataset and a model in the sidebar.")
        return
    name, recipe = _form()
    offer(Order(source, name, (recipe,)), "Train", any_ending=True)  # leaving the page resets the form
    job = latest_job()
    if job and job.status.state == "done":
        if job.order.source == source:
            trained = {"model": job.order.name, "alpha": job.order.recipes[-1].alpha}
            st.button(f"Use {ui.plain(job.order.label)}", on_click=sidebar.choose_model, kwargs=trained)
        show_ending(job, "done")
    elif not job and selection.source.alpha in selection.source.alphas:
        card = selection.card
        if card and card.history and selection.dataset and card.dataset == selection.dataset.name:
            ui.section(f"How {ui.plain(card.name)}, α {card.alpha} was trained")
            ui.chart(training_curves({card.alpha: card.history}), "model-curves")


def _form() -> tuple[str, Recipe]:
    for option, default in _DEFAULTS.items():
        st.session_state.setdefault(_key(option), default)
    model, loss, extras = st.columns(3, gap="large")
    with model:
        name = st.text_input("Name", "my-model", key=_key("name"), help="A new name, or a family to add to.")
        backbone = _choice("backbone", "Backbone", {key: entry.title for key, entry in BACKBONES.items()})
        mode = _choice(
            "mode", "Mode", {mode: MODE_NAMES[mode] for mode in MODES}, "SGCls and SGDet need photos."
        )
    if not BACKBONES[backbone].learned:
        loss.caption(
            "The frequency baseline counts the predicates of each pair of classes, and has no options."
        )
        return name.strip(), Recipe(backbone, mode=mode)
    with loss:
        options = _loss_options()
    with extras:
        options |= _extra_options()
    return name.strip(), Recipe(backbone, mode=mode, **options)


def _loss_options() -> dict[str, Any]:
    options: dict[str, Any] = {"loss": _choice("loss", "Loss", LOSSES)}
    if options["loss"] == "p-loss":
        meaning = "How many look-alike predicates each predicate is set apart from."
        options["alpha"] = st.slider("α, population size", 0, MAX_ALPHA, key=_key("alpha"), help=meaning)
        meaning = "How each predicate's place is found, from which its nearest predicates follow."
        options["populations"] = _choice("populations", "Populations", POPULATIONS, meaning)
    st.button(
        "Preset: TsCM as printed",
        on_click=_choose_as_printed,
        help="P-Loss with α 5 and Eq. 15 here, and Eq. 19 and Eq. 26 in the sidebar.",
    )
    return options


def _extra_options() -> dict[str, Any]:
    left, right = st.columns(2)
    options: dict[str, Any] = {
        "epochs": left.number_input("Epochs", 1, MAX_EPOCHS, key=_key("epochs")),
        "seed": right.number_input("Seed", 0, MAX_SEED, key=_key("seed")),
    }
    for option, label, meaning in [
        ("pixels", "Pixels", "Frozen visual features of the objects and of their union. Needs photos."),
        ("resample", "Repeat-factor resampling", "Repeats the images that hold rare predicates."),
        ("muon", "Muon optimiser", "Slower, and a little better on rare predicates."),
        ("pair_bias", "Class-pair bias", "A trainable bias for each pair of classes, from log frequencies."),
    ]:
        options[option] = st.checkbox(label, key=_key(option), help=meaning)
    meaning = f"Starts the label embeddings from the class names. Downloads {TEXT_ENCODER} once."
    if st.checkbox("Text embeddings", key=_key("text"), help=meaning):
        options["text_encoder"] = TEXT_ENCODER
    return options


def _choose_as_printed() -> None:
    st.session_state.update({_key(option): value for option, value in AS_PRINTED.items()})
    session.change(setting=Setting.of("adaptive", **AS_PRINTED_SETTING))


def _choice(option: str, label: str, titles: dict[Any, str], meaning: str | None = None) -> Any:
    return st.selectbox(label, list(titles), format_func=titles.__getitem__, key=_key(option), help=meaning)


def _key(option: str) -> str:
    return f"train-{option}"
