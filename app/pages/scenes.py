import numpy as np
import streamlit as st
from PIL.Image import Image

from sgg_core.catalog.datasets import fetch_photo
from sgg_core.errors import InputError
from sgg_core.figures import bars
from sgg_core.graphs.scene import OTHERS, SceneView, browsing_order, next_with
from sgg_core.vision.photo import read_photo

from ..access import is_owner
from ..state.selection import Selection
from ..widgets import graph_view, ui


def show(selection: Selection) -> None:
    ui.header(
        "Scenes",
        "One image's true graph, and what is predicted for its annotated pairs within the top k, before and "
        "after. Objects keep their place and colour, so only what changed looks different.",
    )
    view, others = _choose_scene(selection)
    asked = st.query_params.get("triplet")
    focus = next((triplet for triplet in range(len(view.status)) if str(triplet) == asked), None)
    drawing = view.drawing(_picture(selection, view), focus, others)
    graph_view.show(drawing, f"{'simulated-' if selection.simulated else ''}{view.scene.image_ids[0]}")

    frame = view.to_frame(drawing.names)
    triplets, pair = st.columns([3, 2], gap="medium")
    with triplets:
        ui.section(
            "True triplets", "What each side says of the pair, and its rank in the image. – is below k."
        )
        ui.table(frame)
    with pair:
        ui.section("One pair's scores", "Each predicate's share of the pair's score, background aside.")
        words = (frame["subject"] + " " + frame["predicate"] + " " + frame["object"]).tolist()
        st.session_state["scene-triplet"] = chosen = view.most_telling if focus is None else focus
        st.selectbox(
            "Triplet",
            range(len(words)),
            format_func=lambda triplet: f"{triplet + 1}. {words[triplet]}",
            key="scene-triplet",
            on_change=lambda: st.query_params.update(triplet=str(st.session_state["scene-triplet"])),
            label_visibility="collapsed",
        )
        if (scores := view.pair_scores(chosen)) is None:
            st.info("No predicted pair lies on these two objects, so no adjustment can find this triplet.")
        else:
            ui.chart(bars.sideways(scores, "% of the pair's score"), "pair-scores")
    ui.provenance(selection.after)


def _choose_scene(selection: Selection) -> tuple[SceneView, int]:
    """The address names the image. The widgets only show it and change it."""
    comparison, order = selection.comparison, browsing_order(selection.comparison)
    ids = selection.after.scenes.image_ids[order]
    asked = st.query_params.get("image", ids[0])
    if asked not in ids:
        st.warning(
            f"The image {ui.plain(asked[:80])} is not among those scored here, so this is the first one."
        )
        st.query_params.pop("triplet", None)
        del st.query_params["image"]
    place = int(np.argmax(ids == asked))
    st.session_state.update({"scene-place": place + 1, "scene-id": str(ids[place])})

    def go(image_id: str) -> None:
        st.query_params["image"] = image_id.strip()
        st.query_params.pop("triplet", None)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            f"Image, of {len(ids):,}",
            1,
            len(ids),
            key="scene-place",
            on_change=lambda: go(ids[st.session_state["scene-place"] - 1]),
            help="Those with a photo come first.",
            width=150,
        )
        st.text_input("Its id", key="scene-id", on_change=lambda: go(st.session_state["scene-id"]), width=220)
        for status in ("fixed", "broken"):
            found = next_with(comparison, status, order, place)
            purpose = f"The next image with a true triplet that the setting has {status}."
            st.button(
                f"Next {status}", help=purpose, on_click=go, args=[ids[found or 0]], disabled=found is None
            )
        others = st.slider(
            "Other predictions",
            0,
            10,
            OTHERS,
            key="others",
            bind="query-params",
            help="How many of the best triplets to draw too between objects that no annotation joins.",
            width=200,
        )
    return SceneView(comparison, int(order[place])), others


def _picture(selection: Selection, view: SceneView) -> Image | None:
    dataset, split, file_name = selection.dataset, selection.after.provenance.split, view.scene.file_names[0]
    try:
        path = fetch_photo(dataset, split, file_name, may_download=is_owner()) if dataset else None
        return read_photo(path, annotated=view.scene.sizes[0].tolist()).picture if path else None
    except InputError as problem:
        ui.error(problem)
        return None
