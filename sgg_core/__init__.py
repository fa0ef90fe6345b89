"""SGG Lens as a library. Each name is imported when first used, so that commands start quickly."""

from importlib import import_module
from typing import Any

from sgg_core.version import VERSION as __version__

_HOMES = {
    "Adjustment": "adjustment",
    "Choices": "formats.datasets.annotations",
    "Comparison": "analysis.comparison",
    "Drawing": "graphs.drawing",
    "Entry": "reports",
    "Gain": "analysis.gain",
    "InputError": "errors",
    "LabelRecord": "data.label_record",
    "Node": "graphs.graph",
    "Protocol": "data.protocol",
    "Provenance": "data.provenance",
    "Report": "reports",
    "SceneView": "graphs.scene",
    "SceneGraphRecall": "models.metric",
    "Scenes": "data.scenes",
    "Scores": "data.scores",
    "Setting": "debias.setting",
    "best_on_validation": "runs.tuning",
    "candidate_pairs": "models.tensors",
    "draft_aliases": "analysis.alias_draft",
    "export": "runs.exports",
    "graph_images": "graphs.rows",
    "graph_photo": "graphs.photos",
    "graph_predictions": "graphs.predicted",
    "load_adjustment": "formats.writers.adjustment_file",
    "on_shared_images": "runs.comparable",
    "open_dataset": "catalog.datasets",
    "open_run": "runs.opening",
    "load_plugin": "debias.user_method",
    "method": "debias.user_method",
    "read_relatives": "formats.relatives",
    "save_predictions": "formats.writers.plain_writer",
    "save_report": "reports",
    "scores_from_arrays": "formats.predictions.arrays",
    "suggest_images": "graphs.browsing",
    "sweep": "runs.tuning",
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
