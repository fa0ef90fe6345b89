import streamlit as st

from sgg_core.debias.setting import FRONTIER, TSCM, Setting

from ..state import navigation, session
from ..state.selection import Selection
from ..widgets import ui

CAUSES = """digraph {
    bgcolor=transparent; rankdir=LR; edge [color="#9AA3AE"]
    node [shape=box, style="filled,rounded", color="#1B7FC4", fontcolor=white, fontname=sans, fontsize=12]
    S [label="S: similar predicates\\n(cut by P-Loss)", color="#B34F00"]
    L [label="L: the long tail\\n(cut by AL-Adjustment)", color="#B34F00"]
    {S L} -> {"X: the pair" "Y: its predicate"}
    "X: the pair" -> "Y: its predicate"
}"""
TSCM_TEXT = """\
TsCM treats two things as confounders between a pair of objects **X** and its predicate **Y**: predicates that look
alike (**S**), and the long tail of the labels (**L**). It removes them one after the other.

1. **P-Loss (α)** trains each predicate against its α most similar ones, with a margin that favours the rarer.
2. **AL-Adjustment (β)** then rescales each pair's β best scores, by factors fitted on training data.

Where no model was trained with an α, SGG Lens derives P-Loss's effect from the probabilities of the α 0 model.
"""
DLFE_TEXT = """\
A pair without a label is not a negative: it is *unlabelled*. If a true relation *r* is annotated with chance
$c_r$, whatever the image, then a model trained on the labels learns

$$p(\\text{labelled } r \\mid x) = c_r \\cdot p(r \\mid x)$$

so dividing by $c_r$ gives the unbiased score back. Where the predicate is beyond doubt, $p(r \\mid x) = 1$, so the
mean score on pairs labelled *r* estimates $c_r$. **Train-Est** takes that mean after training. **DLFE** keeps a
running mean during it, and so sees many more examples.
"""
VIEWS = {  # the page, its own parameters, and the setting
    "Five predicates hold most of the labels": ("long_tail", {}, TSCM),
    "The commonest predicate swallows the others": ("confusion", {"side": "Before"}, TSCM),
    "Triplets that TsCM fixes": ("gallery", {"status": "fixed"}, TSCM),
    "The frontier method's trade-off": ("tune", {}, FRONTIER),
    "Too much debiasing buys mR with nonsense": ("compare", {"view": "Cost"}, Setting.of("prior", tau=1.2)),
}


def show(selection: Selection) -> None:
    ui.header(
        "How it works",
        "Two papers explain why models fall back on vague predicates, and each offers a remedy.",
    )
    tscm, dlfe = st.columns(2, gap="large")
    with tscm:
        ui.section("TsCM: two confounders, two stages")
        st.graphviz_chart(CAUSES)
        st.markdown(TSCM_TEXT)
    with dlfe:
        ui.section("DLFE: labels are positive or missing")
        st.markdown(DLFE_TEXT)
        ui.section("Five views to start from")
        links = st.container(gap=None)
        for label, (page, parameters, setting) in VIEWS.items():
            if links.button(f"{label} →", type="tertiary"):
                session.change(setting=setting)
                navigation.go(page, **parameters)
