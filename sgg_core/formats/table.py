"""Every format that is read. A new one is a module with `files` and `read`, and a line here."""

from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType

import msgspec

from sgg_core.errors import InputError
from sgg_core.formats.datasets import coco, gqa, psg, reltr, vg_hdf5, visual_genome, vrd
from sgg_core.formats.datasets.annotations import Annotations, Choices
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions import plain, sgb_custom, sgb_results
from sgg_core.formats.predictions.raw import RawPredictions
from sgg_core.formats.text import read_json

DatasetReader = Callable[[Sequence[Path], Choices, Notes], list[Annotations]]
PredictionReader = Callable[[list[Path], Path], RawPredictions]

DATASET_FORMATS: dict[str, ModuleType] = {
    "COCO-SGG (train/_annotations.coco.json)": coco,
    "VG150 (VG-SGG.h5)": vg_hdf5,
    "VRD (annotations_train.json)": vrd,
    "GQA (train_sceneGraphs.json)": gqa,
    "Visual Genome (scene_graphs.json)": visual_genome,
    "PSG (psg.json)": psg,
    "RelTR and EGTR (rel.json)": reltr,
}
PREDICTION_FORMATS: dict[str, ModuleType] = {
    "eval_results.pytorch or predictions.pth": sgb_results,
    "custom_prediction.json": sgb_custom,
    "SGG Lens's plain .npz": plain,
}
_RESULT_NAMES = ("eval_results.pytorch", "predictions.pth", "custom_prediction.json")


def dataset_reader(path: Path) -> tuple[DatasetReader, list[Path]]:
    """The reader of a file or folder, and all that its result depends on. No file is opened."""
    for module in DATASET_FORMATS.values():
        if files := module.files(path):
            return module.read, files
    if path.is_file() and path.suffix.lower() == ".json":
        return _read_renamed, [path]
    if files := [file for file in sorted(path.glob("[!.]*.json")) if coco.split_named_in(file.stem)]:
        return coco.read, files  # as they must be renamed to lie in one folder
    raise InputError(f"{path} is in none of the dataset formats: {'; '.join(DATASET_FORMATS)}.")


def prediction_reader(path: Path) -> tuple[PredictionReader, list[Path]]:
    for module in PREDICTION_FORMATS.values():
        if files := module.files(path):
            return module.read, files
    raise InputError(f"{path} is in none of the prediction formats: {'; '.join(PREDICTION_FORMATS)}.")


def prediction_files(path: Path) -> list[Path]:
    """A file; or of a folder, its results or else its plain files, which are a family."""
    if not path.is_dir():
        return [path]
    results = [path / name for name in _RESULT_NAMES if (path / name).is_file()]
    renamed = [file for suffix in (".pytorch", ".pth") for file in path.glob(f"[!.]*{suffix}")]
    if files := results[:1] or sorted(path.glob(f"[!.]*{plain.SUFFIX}")) or renamed:
        return files
    raise InputError(f"{path} holds no {', '.join(_RESULT_NAMES)} or {plain.SUFFIX} file.")


def _read_renamed(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    """A JSON file that does not have its format's usual name is known by its keys."""
    content = read_json(paths[0], dict[str, msgspec.Raw] | list[msgspec.Raw])
    if isinstance(content, list):
        module = visual_genome
    else:
        module = psg if "data" in content else coco if {"images", "annotations"} & content.keys() else gqa
    del content
    return module.read(paths, choices, notes)
