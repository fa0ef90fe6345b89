import numpy as np
import streamlit as st
from PIL.Image import Image

from sgg_core.figures import bars
from sgg_core.graphs.browsing import SUGGESTED, browsing_order, next_with, opening_image, suggest_images
from sgg_core.graphs.drawing import Drawing
from sgg_core.graphs.files import PICTURES
from sgg_core.graphs.rows import MOST_ROWS, PAGE_ROWS, Rows, graph_images
from sgg_core.graphs.scene import OTHERS, SceneView

from ..access import is_owner
from ..state import session
from ..state.selection import Selection
from ..widgets import controls, graph_view, ui

# Kept in the session's state too, since a link from the gallery drops the page's choices.
_COLLECTED = "collected-images"


def show(selection: Selection) -> None:
    ui.header(
        "Scenes",
        "One image's ground truth, and what is predicted for its pairs within the top k, before and after.",
    )
    comparison = selection.comparison
    order, suggested = browsing_order(comparison), suggest_images(comparison, 2 * SUGGESTED)
    ids = selection.after.scenes.image_ids[order]
    view, others = _choose_scene(selection, order, ids, opening_image(comparison, suggested))
    focus = controls.number("triplet", 0, len(view.status) - 1, view.most_telling)
    picture, whole = _picture(view), others is not None
    everything = view.drawing(picture, focus, OTHERS if others is None else others)
    drawing = everything if whole else view.row(picture, focus)
    graph_view.show(drawing, row=not whole)

    collected, mark = _collected(ids), "simulated-" * selection.simulated
    with st.container(horizontal=True):
        st.button(
            "In the figure" if view.image_id in collected else "Add to the figure",
            icon=":material/check:" if view.image_id in collected else ":material/add:",
            help="Collect images for the figure at the foot of this page.",
            on_click=_collect,
            args=([*collected, view.image_id],),
            disabled=view.image_id in collected or len(collected) == MOST_ROWS,
        )
        row = None if whole else Rows(comparison, {view.image_id: drawing})
        graph_view.downloads(everything, mark + view.image_id, row)
    st.pills(
        "Suggested images",
        suggested,
        format_func=ui.plain,
        help="Those that show the change best. They are its good cases, and not typical ones.",
        **controls.bound("suggested", view.image_id if view.image_id in suggested else None, _go),
    )
    _triplets(view, drawing, focus)
    _figure(selection, collected, suggested, mark)
    ui.provenance(selection.after)


def _triplets(view: SceneView, drawing: Drawing, focus: int) -> None:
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


def _figure(selection: Selection, collected: list[str], suggested: list[str], mark: str) -> None:
    ui.section(
        "Figure for a paper", f"A row for each image, as wide as a page, which has room for {PAGE_ROWS}."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.multiselect(
            "Its images",
            list(dict.fromkeys([*collected, *suggested])),
            max_selections=MOST_ROWS,
            placeholder="Add images above, or choose suggested ones",
            **controls.bound("figure", collected, _collect),
        )
        st.button(f"Use the best {SUGGESTED}", on_click=_collect, args=(suggested[:SUGGESTED],))
    if collected:
        with ui.showing_refusals():
            rows = graph_images(selection.comparison, collected, download=is_owner())
            with st.container(horizontal=True):
                for kind in PICTURES:
                    graph_view.download(rows, kind, f"{mark}rows", "figure")
            st.image(rows.svg(), width="stretch")


def _collected(ids: np.ndarray) -> list[str]:
    """Those of the figure's images that are scored here."""
    asked = session.view().all_choices("figure") or st.session_state.get(_COLLECTED, [])
    st.session_state[_COLLECTED] = asked
    collected = [image for image in list(dict.fromkeys(asked))[:MOST_ROWS] if image in ids]
    session.shown(figure=asked)
    return collected


def _collect(images: list[str]) -> None:
    st.session_state[_COLLECTED] = images
    session.choose(figure=images)


def _go(image_id: str | None, triplet: int | None = None) -> None:
    if image_id is not None:
        session.choose(image=image_id, triplet=triplet)


def _choose_scene(
    selection: Selection, order: np.ndarray, ids: np.ndarray, opening: str
) -> tuple[SceneView, int | None]:
    """With the number of other predictions, if the whole graph is asked for."""
    comparison, asked, others = selection.comparison, selection.view.choice("image"), None
    if asked and asked not in ids:
        st.warning(f"The image {ui.plain(asked[:80])} is not among those scored here, so this is another.")
        session.shown(triplet=None)
    place = int(np.argmax(ids == (asked if asked and asked in ids else opening)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        graph_view.image_picker(ids, place, "Its id", _go, help="Those with a photo come first.")
        for status in ("fixed", "broken"):
            found = next_with(comparison, status, order, place)
            st.button(
                f"Next {status}",
                help=f"Go to the next image with a triplet that the setting has {status}, and select it.",
                on_click=_go,
                args=found and (ids[found[0]], found[1]),
                disabled=found is None,
            )
        purpose = "Draw more than fits one row, and predictions for pairs that are not annotated."
        if controls.toggle("Whole graph", "whole", bool(selection.view.choice("others")), help=purpose):
            purpose = "How many of the best triplets to draw between objects that no annotation joins."
            others = controls.slider("Other predictions", "others", 0, 10, OTHERS, help=purpose, width=200)
    return SceneView(comparison, int(order[place])), others


def _picture(view: SceneView) -> Image | None:
    with ui.showing_refusals():
        return view.picture(view.photo(download=is_owner()))
    return None
