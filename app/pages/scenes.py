import numpy as np
import streamlit as st
from PIL.Image import Image

from sgg_core.catalog.datasets import fetch_photo
from sgg_core.figures import bars
from sgg_core.graphs.scene import OTHERS, SceneView, browsing_order, next_with, opening_place
from sgg_core.vision.photo import read_photo

from ..access import is_owner
from ..state import session
from ..state.selection import Selection
from ..widgets import controls, graph_view, ui


def show(selection: Selection) -> None:
    ui.header(
        "Scenes",
        "One image's ground truth, and what is predicted for its annotated pairs within the top k, before and "
        "after. Objects keep their place and colour, so only what changed looks different.",
    )
    view, others = _choose_scene(selection)
    focus = controls.number("triplet", 0, len(view.status) - 1, view.most_telling)
    drawing = view.drawing(_picture(selection, view), focus, others)
    graph_view.show(drawing)
    graph_view.downloads(drawing, f"{'simulated-' if selection.simulated else ''}{view.scene.image_ids[0]}")

    frame = view.to_frame(drawing.names)
    triplets, pair = st.columns([3, 2], gap="medium")
    with triplets:
        ui.section(
            "Ground truth triplets",
            "The predicate that each side predicts for the pair, and its rank in the image. "
            "A dash means that the pair is not in the top k.",
        )
        ui.table(frame)
    with pair:
        ui.section("One pair's scores", "Each predicate's share of the pair's score, without the background.")
        words = (frame["subject"] + " " + frame["predicate"] + " " + frame["object"]).tolist()
        controls.select(
            "Triplet",
            "triplet",
            range(len(words)),
            focus,
            format_func=lambda triplet: f"{triplet + 1}. {words[triplet]}",
            label_visibility="collapsed",
        )
        if (scores := view.pair_scores(focus)) is None:
            st.info("Nothing is predicted for these two objects, so no adjustment can find this triplet.")
        else:
            ui.chart(bars.sideways(scores, "% of the pair's score"), "pair-scores")
    ui.provenance(selection.after)


def _choose_scene(selection: Selection) -> tuple[SceneView, int]:
    comparison, order = selection.comparison, browsing_order(selection.comparison)
    ids, asked = selection.after.scenes.image_ids[order], selection.view.choice("image")
    if asked and asked not in ids:
        st.warning(f"The image {ui.plain(asked[:80])} is not among those scored here, so this is another.")
        session.shown(triplet=None)
    place = int(np.argmax(ids == asked)) if asked and asked in ids else opening_place(comparison, order)

    def go(image_id: str, triplet: int | None = None) -> None:
        session.choose(image=image_id, triplet=triplet)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        graph_view.image_picker(ids, place, "Its id", go, help="Those with a photo come first.")
        for status in ("fixed", "broken"):
            found = next_with(comparison, status, order, place)
            st.button(
                f"Next {status}",
                help=f"Go to the next image with a triplet that the setting has {status}, and select it.",
                on_click=go,
                args=found and (ids[found[0]], found[1]),
                disabled=found is None,
            )
        purpose = "How many of the best triplets to draw between objects that no annotation joins."
        others = controls.slider("Other predictions", "others", 0, 10, OTHERS, help=purpose, width=200)
    return SceneView(comparison, int(order[place])), others


def _picture(selection: Selection, view: SceneView) -> Image | None:
    dataset, split, file_name = selection.dataset, selection.split, view.scene.file_names[0]
    with ui.showing_refusals():
        if dataset and (path := fetch_photo(dataset, split, file_name, may_download=is_owner())):
            return read_photo(path, annotated=view.scene.sizes[0].tolist()).picture
    return None
