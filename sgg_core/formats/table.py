"""Every format that is read, and how a file's format is told. A new format is a module and a line here.

A format's module has `files(path)`, which gives its files by their usual names without opening any; `read`;
and `WANTED`, which says what its files hold.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from sgg_core.errors import InputError
from sgg_core.formats.checks import WrongFile
from sgg_core.formats.datasets import coco, gqa, psg, reltr, vg_hdf5, visual_genome, vrd
from sgg_core.formats.datasets import triplets as annotated_triplets
from sgg_core.formats.datasets.annotations import Annotations, Choices
from sgg_core.formats.names import split_named_in
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions import plain, sgb_custom, sgb_results, triplets
from sgg_core.formats.predictions.raw import RawPredictions

DATASET_FORMATS: dict[str, ModuleType] = {
    "COCO-SGG (train/_annotations.coco.json)": coco,
    "VG150 (VG-SGG.h5)": vg_hdf5,
    "VRD (annotations_train.json)": vrd,
    "GQA (train_sceneGraphs.json)": gqa,
    "Visual Genome (scene_graphs.json or relationships.json)": visual_genome,
    "PSG (psg.json)": psg,
    "RelTR and EGTR (rel.json)": reltr,
    "a triplet list without scores (.json, .jsonl or .csv)": annotated_triplets,
}
PREDICTION_FORMATS: dict[str, ModuleType] = {
    "Scene-Graph-Benchmark's results (eval_results.pytorch or predictions.pth)": sgb_results,
    "Scene-Graph-Benchmark's custom predictions (custom_prediction.json)": sgb_custom,
    "SGG Lens's plain format (.npz)": plain,
    "a triplet list (.json, .jsonl or .csv)": triplets,
}
_SAMPLED_BYTES = 5_000_000
_RESULT_NAMES = ("eval_results.pytorch", "predictions.pth", "custom_prediction.json")
# Any other JSON file is told by the first of these keys that it has: its format, or what else it is.
_TELLING_KEYS: dict[str, ModuleType | str] = {
    "subject_box": triplets,
    "rel_annotations": coco,
    "predicate_classes": psg,
    "rel_all_scores": sgb_custom,
    "ng_triplets": "an export for SGBench, which holds no scores. Export a .npz file instead",
    "rank_factors": "an exported adjustment. Give it as --adjustment, together with predictions",
    "img_file": "the list of images of an eval_results.pytorch. Give that file, or the folder of both",
    "label_to_idx": "the dictionary of a VG-SGG.h5. Give that file, or the folder of both, as the dataset",
    "relationships": visual_genome,
    "annotations": coco,
    "relations": gqa,
    "triplets": triplets,
}


def dataset_sources(path: Path) -> list[Path]:
    """All the files that a dataset is read from. None is opened."""
    return list(filter(Path.exists, _dataset_format(path)[1]))


def read_dataset(path: Path, choices: Choices, notes: Notes) -> list[Annotations]:
    module, files = _dataset_format(path)
    module = module or _told_by_keys(files[0], DATASET_FORMATS)
    with _taken_for(module, DATASET_FORMATS):
        return module.read(files, choices, notes)


def prediction_sources(path: Path) -> list[Path]:
    """The file and its companions. None is opened."""
    return list(filter(Path.exists, _prediction_format(path)[1]))


def read_predictions(path: Path, folder: Path) -> RawPredictions:
    module, files = _prediction_format(path)
    module = module or _told_by_keys(path, PREDICTION_FORMATS)
    with _taken_for(module, PREDICTION_FORMATS):
        return module.read(files, folder)


def prediction_family(path: Path) -> dict[int | None, Path]:
    """By α: a file; or of a folder, its results or else its plain files."""
    files = _predictions_in(path) if path.is_dir() else [path]
    with _taken_for(plain, PREDICTION_FORMATS):
        family = {plain.alpha_of(file) if plain.files(file) else None: file for file in files}
    if len(files) > 1 and (None in family or len(family) < len(files)):
        raise InputError(
            f"{path} holds {len(files)} files of predictions, such as {files[0].name} and {files[1].name}. "
            "Name one of them. To be read together, each must be a plain file with an alpha of its own."
        )
    return family


def _predictions_in(folder: Path) -> list[Path]:
    if results := [folder / name for name in _RESULT_NAMES if (folder / name).is_file()]:
        return results[:1]
    files = sorted(file for file in folder.glob("[!.]*") if file.is_file())
    for module in (plain, sgb_results):
        if found := list(filter(module.files, files)):
            return found
    lists = [file for file in files if triplets.files(file) or file.suffix.lower() == ".json"]
    if not lists or _by_usual_names(folder, DATASET_FORMATS):
        raise _refusal(folder, PREDICTION_FORMATS)
    return lists


def _dataset_format(path: Path) -> tuple[ModuleType | None, list[Path]]:
    """The format is None for JSON files whose names do not tell it."""
    if found := _by_usual_names(path, DATASET_FORMATS):
        return found
    if path.is_file() and path.suffix.lower() == ".json":
        return None, [path]
    # A folder holds a file for each split, or else a single file.
    inside = [] if any((path / name).is_file() for name in _RESULT_NAMES) else sorted(path.glob("[!.]*"))
    jsons = [file for file in inside if file.suffix.lower() == ".json"]
    lists = list(filter(annotated_triplets.files, inside))
    for module, files in ((None, jsons), (annotated_triplets, lists)):
        if chosen := [file for file in files if split_named_in(file.stem)]:
            return module, chosen
    if len(jsons + lists) == 1:
        return _dataset_format((jsons + lists)[0])
    raise _refusal(path, DATASET_FORMATS)


def _prediction_format(path: Path) -> tuple[ModuleType | None, list[Path]]:
    if found := _by_usual_names(path, PREDICTION_FORMATS):
        return found
    if path.suffix.lower() == ".json":
        return None, [path, *filter(Path.is_file, [path.with_name(sgb_custom.INFO)])]
    raise _refusal(path, PREDICTION_FORMATS)


def _by_usual_names(path: Path, formats: dict[str, ModuleType]) -> tuple[ModuleType, list[Path]] | None:
    return next(((module, files) for module in formats.values() if (files := module.files(path))), None)


def _told_by_keys(path: Path, formats: dict[str, ModuleType]) -> ModuleType:
    """Keys are sought in the file's two ends, so a damaged file is known too and its reader names the fault."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLED_BYTES)
        file.seek(max(len(sample), path.stat().st_size - _SAMPLED_BYTES))
        sample = (sample + file.read()).replace(b"\0", b"")  # which UTF-16 has between the letters
    told = next(
        (what for key, what in _TELLING_KEYS.items() if re.search(rb'"%s"\s*:' % key.encode(), sample)), None
    )
    if isinstance(told, str):
        raise WrongFile(f"{path} is {told}.")
    if told is triplets and formats is DATASET_FORMATS:
        return annotated_triplets
    if told and told in formats.values():
        return told
    raise _refusal(path, formats, told)


def _refusal(path: Path, formats: dict[str, ModuleType], module: ModuleType | None = None) -> WrongFile:
    if formats is DATASET_FORMATS:
        others, kind = PREDICTION_FORMATS, "a dataset"
        places = [path, *(path / name for name in _RESULT_NAMES)]
        mistake = (
            "is not a dataset, but seems to hold predictions in {}. Give it as predictions (--predictions)"
        )
    else:
        others, kind, places = DATASET_FORMATS, "predictions", [path]
        mistake = "holds no predictions, but seems to be a dataset in {}. Give it as the dataset (--data)"
    found = [_by_usual_names(place, others) for place in places if place.exists()]
    if module := module or next((each[0] for each in found if each), None):
        return WrongFile(f"{path} {mistake.format(f'the format {_name(module, others)}')}.")
    return WrongFile(
        f"None of the formats for {kind} fits {path}. They are: {'; '.join(formats)}. "
        "Give a file or folder in one of them. A triplet list is the simplest to write."
    )


def _name(module: ModuleType, formats: dict[str, ModuleType]) -> str:
    return next(name for name, each in formats.items() if each is module)


@contextmanager
def _taken_for(module: ModuleType, formats: dict[str, ModuleType]) -> Iterator[None]:
    """A reader says only what is wrong. This adds what is wanted, and what to do."""
    try:
        yield
    except WrongFile:
        raise
    except InputError as error:
        raise InputError(
            f"{error} It was taken for {_name(module, formats)}, which needs {module.WANTED}. "
            "Correct it, or write or copy it again."
        ) from error
