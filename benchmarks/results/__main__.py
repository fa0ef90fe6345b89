"""Writes docs/results.md, training only the models that the workspace lacks: python -m benchmarks.results"""

from dataclasses import replace
from pathlib import Path

import jinja2
import numpy as np

from benchmarks.results.runs import Metrics, measured, trained, vrd_photos
from benchmarks.support import DATA, SLICE
from sgg_core.analysis.confusion import confusion_held
from sgg_core.analysis.gain import OVER_FRONTIER, PARTS
from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.dataset import Dataset
from sgg_core.data.scores import MODE_NAMES, MODES
from sgg_core.debias.populations import KINDS
from sgg_core.debias.setting import TSCM, UNADJUSTED, Setting
from sgg_core.models.card import ModelCard
from sgg_core.models.networks import BACKBONES
from sgg_core.models.recipe import AS_PRINTED, AS_PRINTED_SETTING, LOSSES, Recipe
from sgg_core.models.store import find_model
from sgg_core.models.training.loop import cpu_has_bfloat16
from sgg_core.reports import Entry, Report
from sgg_core.reports.table import Cell
from sgg_core.runs.from_model import model_run

HERE = Path(__file__).parent
SEEDS = 3  # for the Transformer at α 0 and 5
PLAIN, P_LOSS = Recipe(), Recipe(alpha=5)
ON_PHOTOS = Recipe(batch_objects=160)  # so few images would give too few steps in batches of the usual size
ALPHAS, BETAS = (0, 5, 10), (0, 1, 3, 5, 10)
METHODS = {  # each with the α of the model that it adjusts
    "None": (0, UNADJUSTED),
    "TDE": (0, Setting.of("tde")),
    "Train-Est": (0, Setting.of("train-est")),
    "DLFE": (0, Setting.of("dlfe")),
    "Prior, τ 0.5": (0, Setting.of("prior")),
    "TsCM (class-weighted)": (5, TSCM),
    "Frontier, λ 0.5": (0, Setting.of("frontier")),
}


def seeds_of(recipe: Recipe) -> list[Recipe]:
    return [replace(recipe, seed=seed) for seed in range(SEEDS if recipe in (PLAIN, P_LOSS) else 1)]


def over_seeds(dataset: Dataset, recipe: Recipe, setting: Setting = UNADJUSTED) -> Metrics:
    """The mean and, as 'sd R@100' and so on, the standard deviation where there are several seeds."""
    runs = [measured(dataset, each, setting) for each in seeds_of(recipe)]
    values = {metric: [run[metric] for run in runs] for metric in runs[0]}
    spread = {f"sd {metric}": np.std(each, ddof=1) for metric, each in values.items() if len(runs) > 1}
    return {metric: np.mean(each) for metric, each in values.items()} | spread


def backbones_by_methods(dataset: Dataset) -> dict[str, dict[str, Metrics]]:
    return {
        backbone.title: {
            label: over_seeds(dataset, Recipe(name, alpha), setting)
            for label, (alpha, setting) in METHODS.items()
            if backbone.learned or label not in ("TDE", "DLFE", "TsCM (class-weighted)")
        }
        for name, backbone in BACKBONES.items()
    }


def gains(dataset: Dataset) -> dict[str, dict[str, dict[str, Cell]]]:
    """The methods against the bundled model, and the training losses against the Transformer's seeds."""

    def entry(label: str, model: Recipe | ModelCard, setting: Setting = UNADJUSTED) -> Entry:
        card = trained(dataset, model) if isinstance(model, Recipe) else model
        return Entry(model_run(card, dataset, "predcls").evaluate(setting), label, label)

    methods = [entry(label, find_model(alpha=alpha), setting) for label, (alpha, setting) in METHODS.items()]
    recipes = {"Cross-entropy": PLAIN, "P-Loss, α 5": P_LOSS}
    recipes |= {LOSSES[loss]: Recipe(loss=loss) for loss in ("reweight", "focal", "logit-adjusted")}
    recipes["Repeat-factor resampling"] = Recipe(resample=True)
    losses = [entry(label, each) for label, recipe in recipes.items() for each in seeds_of(recipe)]
    columns = ["mAP", *(f"{name}@100" for name in ("R", "mR", OVER_FRONTIER, *PARTS))]
    return {
        name: {
            row.method: {at.metric.removesuffix("@100"): cell for at, cell in row.cells.items()}
            for row in Report.of(entries).paper_table(columns, intervals=True).rows
        }
        for name, entries in (("methods", methods), ("losses", losses))
    }


def tscm_stages(dataset: Dataset) -> dict[str, Metrics]:
    random, printed = replace(P_LOSS, populations="random"), Recipe(**AS_PRINTED)
    rows = {
        "Neither stage": (PLAIN, UNADJUSTED),
        "Stage 1 alone": (P_LOSS, UNADJUSTED),
        "Stage 2 alone": (PLAIN, TSCM),
        "Both stages": (P_LOSS, TSCM),
        "Stage 1, random populations": (random, UNADJUSTED),
        "Both, random populations": (random, TSCM),
        "Stage 1, Eq. 15": (printed, UNADJUSTED),
        "Both, Eq. 15": (printed, TSCM),
        "Both, Eq. 19": (P_LOSS, TSCM.with_values(readout="augmented")),
        "Both, Eq. 25 (λ 0)": (P_LOSS, TSCM.with_values(tail_weight=0)),
        "Both, Eq. 26": (P_LOSS, TSCM.with_values(bounds="eq26")),
        "As printed (Eq. 15, 19 and 26)": (printed, TSCM.with_values(**AS_PRINTED_SETTING)),
    }
    return {label: over_seeds(dataset, *row) for label, row in rows.items()}


def bundled(dataset: Dataset) -> dict[str, object]:
    frontier = Setting.of("frontier").along()
    best = max(frontier, key=lambda setting: measured(dataset, find_model(), setting, "val")["F@100"])
    rows = {label: (find_model(alpha=alpha), setting) for label, (alpha, setting) in METHODS.items()}
    rows["Frontier, λ 0.6"] = find_model(), Setting.of("frontier", tail_weight=0.6)
    chosen = f"Frontier, λ {best.values['tail_weight']:g} (the best on validation)"
    methods = {
        label: measured(dataset, *row) for label, row in (rows | {chosen: (find_model(), best)}).items()
    }
    return {
        "methods": methods,
        "chosen": methods[chosen],
        "validation": measured(dataset, find_model(), best, "val"),
        "grid": {
            alpha: [measured(dataset, find_model(alpha=alpha), TSCM.with_values(beta=beta)) for beta in BETAS]
            for alpha in ALPHAS
        },
    }


def derived_against_trained(datasets: list[Dataset]) -> dict[str, list[Metrics]]:
    """Trained, then derived from α 0; first unadjusted, then with TsCM's second stage."""
    rows = {
        ("Slice", "Bundled", alpha, "psi"): (datasets[0], find_model(), find_model(alpha=alpha))
        for alpha in (1, 3, 5, 10)
    }
    for name, dataset in zip(("Slice", "VRD"), datasets):
        for backbone in ("transformer", "motifs", "vctree"):
            cards = (trained(dataset, Recipe(backbone, alpha)) for alpha in (0, 5))
            rows[name, BACKBONES[backbone].title, 5, "psi"] = (dataset, *cards)
        by_context = trained(dataset, replace(P_LOSS, populations="context"))
        rows[name, "Transformer", 5, "context"] = dataset, trained(dataset, PLAIN), by_context
    return {
        f"{name} | {model} | {alpha} | {KINDS[kind].split()[0]}": [
            row
            for setting in (UNADJUSTED, TSCM)
            for row in (measured(data, card, setting), measured(data, plain, setting, derived=(alpha, kind)))
        ]
        for (name, model, alpha, kind), (data, plain, card) in rows.items()
    }


def kinds_of_population(dataset: Dataset) -> dict[str, Metrics]:
    """For the bundled model, with α 5 derived."""
    plain = model_run(find_model(), dataset, "predcls").evaluate()
    return {
        label: measured(dataset, find_model(), derived=(5, kind))
        | {"with TsCM": measured(dataset, find_model(), TSCM, derived=(5, kind))}
        | confusion_held(plain.run, plain, 5, kind).mean().to_dict()
        for kind, label in KINDS.items()
    }


def on_detections(dataset: Dataset) -> dict[str, list[Metrics]]:
    models = {
        "Transformer without loose boxes or unrelated objects": Recipe(jitter=0, stranger_share=0),
        "Transformer": PLAIN,
        "Bundled": find_model(),
    }
    return {label: [measured(dataset, model, mode=mode) for mode in MODES] for label, model in models.items()}


def with_pixels(photos: Dataset) -> dict[str, list[Metrics]]:
    recipes = {"Frequency baseline": Recipe("frequency"), "Transformer": ON_PHOTOS}
    recipes["Transformer with pixels"] = replace(ON_PHOTOS, pixels=True)
    return {
        label: [measured(photos, replace(recipe, mode=mode)) for mode in MODES]
        for label, recipe in recipes.items()
    }


def estimators(photos: Dataset) -> dict[str, Metrics]:
    card = trained(photos, replace(ON_PHOTOS, mode="sgdet"))
    evidence, rows = card.evidence, {"None": measured(photos, card)}
    for label, valid in {
        "Train-Est": evidence.valid_share,
        "DLFE": evidence.label_record.valid_share,
    }.items():
        rows[label] = measured(photos, card, METHODS[label][1]) | {
            "valid": 100 * np.average(valid, weights=evidence.counts),
            "without": int(((valid == 0) & (evidence.counts > 0)).sum()),
        }
    return rows


def main() -> None:
    slice_, vrd = open_dataset(SLICE), open_dataset(DATA / "vrd")
    photos = vrd_photos(vrd)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.md.jinja").render(
        table=backbones_by_methods(slice_),
        stages=tscm_stages(slice_),
        real=gains(slice_),
        lost=[name for name in PARTS if name.startswith("R-to")],
        vrd={backbone.title: measured(vrd, Recipe(name)) for name, backbone in BACKBONES.items()},
        pixels=with_pixels(photos),
        estimators=estimators(photos),
        detections=on_detections(slice_),
        bundled=bundled(slice_),
        derived=derived_against_trained([slice_, vrd]),
        populations=kinds_of_population(slice_),
        sizes={
            data.name: {split: len(s) for split, s in data.splits.items()} for data in (slice_, vrd, photos)
        },
        epochs=PLAIN.epochs,
        precision="bfloat16" if cpu_has_bfloat16() else "single precision",
        betas=BETAS,
        modes=MODE_NAMES.values(),
    )
    (HERE.parents[1] / "docs" / "results.md").write_text(page + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
