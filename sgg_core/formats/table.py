"""Every format that is read, and how a file's format is told. A new format is a module and a line here.

A format's module has `files(path)`, which gives its files by their usual names without opening any; `read`;
and `WANTED`, which says what its files hold.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from sgg_core.data.predictions import Predictions
from sgg_core.errors import InputError, option
from sgg_core.formats.checks import WrongFile
from sgg_core.formats.datasets import coco, gqa, gqa200, open_images, psg, reltr, vg_hdf5, visual_genome, vrd
from sgg_core.formats.datasets import triplets as annotated_triplets
from sgg_core.formats.datasets.annotations import Annotations, Choices
from sgg_core.formats.names import split_named_in
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions import openpsg, plain, responses, sgb_custom, sgb_results, sgbench, triplets

DATASET_FORMATS: dict[str, ModuleType] = {
    "COCO-SGG (train/_annotations.coco.json)": coco,
    "VG150 (VG-SGG.h5)": vg_hdf5,
    "VRD (annotations_train.json)": vrd,
    "GQA (train_sceneGraphs.json)": gqa,
    "GQA-200 (GQA_200_Test.json)": gqa200,
    "Visual Genome (scene_graphs.json or relationships.json)": visual_genome,
    "PSG (psg.json)": psg,
    "RelTR and EGTR (rel.json)": reltr,
    "Open Images (vrd-test-anno.json)": open_images,
    "a triplet list without scores (.json, .jsonl or .csv)": annotated_triplets,
}
PREDICTION_FORMATS: dict[str, ModuleType] = {
    "Scene-Graph-Benchmark's results (eval_results.pytorch or predictions.pth)": sgb_results,
    "Scene-Graph-Benchmark's custom predictions (custom_prediction.json)": sgb_custom,
    "OpenPSG's submission (relation.json)": openpsg,
    "SGBench's predictions (.zip or .json)": sgbench,
    "SGG Lens's plain format (.npz)": plain,
    "a language model's responses (a folder of .json files, or one .json or .jsonl)": responses,
    "a triplet list (.json, .jsonl or .csv)": triplets,
}
_SAMPLED_BYTES = 5_000_000
_RESULT_NAMES = ("eval_results.pytorch", "predictions.pth", "custom_prediction.json")
_TOLD_BY_ENDING = (vg_hdf5, annotated_triplets, sgb_results, plain, triplets)
# Any other JSON file is told by the first of these sets of keys that it has: its format, or what else it is.
_TELLING_KEYS: dict[tuple[str, ...], ModuleType | str] = {
    ("subject_box",): triplets,
    ("rel_annotations",): coco,
    ("predicate_classes", "segments_info"): psg,
    ("image_id", "response"): responses,
    ("rel_all_scores",): sgb_custom,
    ("annotation", "category", "triplets"): sgbench,
    ("version", "categories", "triplets"): sgbench,
    ("rank_factors",): "an exported adjustment. Give it as {adjustment}, together with predictions",
    ("img_file", "groundtruth"): (
        "the list of images of an eval_results.pytorch. Give that file, or the folder of both"
    ),
    ("img_fn", "det_labels"): (
        "a split of Open Images. Give it as the dataset, beside categories_dict.json and named "
        "vrd-train-anno.json, vrd-val-anno.json or vrd-test-anno.json"
    ),
    ("filenames_all", "img_info_all"): (
        "a split of GQA-200. Give it as the dataset, beside GQA_200_ID_Info.json and named "
        "GQA_200_Train.json or GQA_200_Test.json"
    ),
    ("label_to_idx", "predicate_to_idx"): (
        "the dictionary of a VG-SGG.h5. Give that file, or the folder of both, as the dataset"
    ),
}
# Files of many other layouts have these too. They say which reader to try, but not what the file is.
_COMMON_KEYS = {
    "predicate_classes": psg,
    "relationships": visual_genome,
    "annotations": coco,
    "pan_seg_file_name": openpsg,
    "relations": gqa,
    "triplets": triplets,
    "response": responses,
    "subject": triplets,
}


def dataset_sources(path: Path) -> list[Path]:
    """All the files that a dataset is read from. None is opened."""
    return list(filter(Path.exists, _dataset_format(path)[1]))


def read_dataset(path: Path, choices: Choices, notes: Notes) -> list[Annotations]:
    module, files = _dataset_format(path)
    with _reader(files[0], module, DATASET_FORMATS) as reader:
        return reader.read(files, choices, notes)


def prediction_sources(path: Path) -> list[Path]:
    """The file and its companions. None is opened."""
    return list(filter(Path.exists, _prediction_format(path)[1]))


def folder_stamp(path: Path) -> int:
    """A number that changes with any file in a folder of responses, or of the masks that go with a file."""
    folder, endings = path, (".json",) if path.is_dir() else (".png", ".tif", ".tiff")
    if path.is_file() and path.suffix.lower() == ".json":
        folder = path.parent if path.name == sgbench.NAME else openpsg.mask_folder(path)
    entries = os.scandir(folder) if folder.is_dir() else ()
    files = (each for each in entries if each.name.lower().endswith(endings))
    return sum(each.stat().st_ctime_ns + each.stat().st_mtime_ns for each in files if each.is_file())


def read_predictions(path: Path, folder: Path) -> Predictions:
    module, files = _prediction_format(path)
    with _reader(path, module, PREDICTION_FORMATS) as reader:
        return reader.read(files, folder)


def prediction_family(path: Path) -> dict[int | None, Path]:
    """By α: a file; or of a folder, its results or else its plain files."""
    files = _predictions_in(path) if path.is_dir() else [path]
    with _reader(path, plain, PREDICTION_FORMATS):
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
    if found := responses.files(folder):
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
    tables = [file for file in inside if file.suffix.lower() in vg_hdf5.SUFFIXES and file.is_file()]
    if len(tables) > 1:
        raise InputError(
            f"{path} holds several HDF5 files, such as {tables[0].name} and {tables[1].name}. "
            "Name the one that has the annotations."
        )
    if tables:
        return _dataset_format(tables[0])
    raise _refusal(path, DATASET_FORMATS)


def _prediction_format(path: Path) -> tuple[ModuleType | None, list[Path]]:
    if found := _by_usual_names(path, PREDICTION_FORMATS):
        return found
    if path.suffix.lower() == ".json":
        return None, [path, *filter(Path.is_file, [path.with_name(sgb_custom.INFO)])]
    raise _refusal(path, PREDICTION_FORMATS)


def _by_usual_names(path: Path, formats: dict[str, ModuleType]) -> tuple[ModuleType, list[Path]] | None:
    return next(((module, files) for module in formats.values() if (files := module.files(path))), None)


@contextmanager
def _reader(path: Path, by_name: ModuleType | None, formats: dict[str, ModuleType]) -> Iterator[ModuleType]:
    """The module that reads a file. It says only what is wrong, so this adds what is wanted, and what to do."""
    module, is_told = (by_name, True) if by_name else _by_keys(path, formats)
    try:
        yield module
    except WrongFile:
        raise
    except InputError as error:
        if not is_told:
            raise InputError(f"{error} Correct it, if it is meant to be in one of {_all(formats)}") from error
        reason = " by its ending alone" if by_name in _TOLD_BY_ENDING else ""
        raise InputError(
            f"{error} It was taken for {_name(module, formats)}{reason}. That needs {module.WANTED}. "
            "Correct it, or write or copy it again."
        ) from error


def _by_keys(path: Path, formats: dict[str, ModuleType]) -> tuple[ModuleType, bool]:
    """A JSON file's reader, and whether its keys tell that this is its format.

    Keys are sought in the file's two ends, so a damaged file is known too and its reader names the fault.
    """
    with path.open("rb") as file:
        sample = file.read(_SAMPLED_BYTES)
        file.seek(max(len(sample), path.stat().st_size - _SAMPLED_BYTES))
        sample = (sample + file.read()).replace(b"\0", b"")  # which UTF-16 has between the letters

    def has(key: str) -> bool:
        return bool(re.search(rb'"%s"\s*:' % key.encode(), sample))

    told = next((what for keys, what in _TELLING_KEYS.items() if all(map(has, keys))), None)
    if isinstance(told, str):
        raise WrongFile(f"{path} is {told.format(adjustment=option('adjustment'))}.")
    module = told or next((each for key, each in _COMMON_KEYS.items() if has(key)), None)
    if module is triplets and formats is DATASET_FORMATS:
        module = annotated_triplets
    if module is None or module not in formats.values():
        raise _refusal(path, formats, told)
    return module, told is not None


def _refusal(path: Path, formats: dict[str, ModuleType], told: ModuleType | None = None) -> WrongFile:
    """It names the file's format only if telling keys or a usual name show it."""
    if formats is DATASET_FORMATS:
        others, places = PREDICTION_FORMATS, [path, *(path / name for name in _RESULT_NAMES)]
        seems = "is not a dataset, but seems to hold predictions"
        maybe, how = "If it holds predictions", f"as predictions ({option('predictions')})"
    else:
        others, places = DATASET_FORMATS, [path]
        seems = "holds no predictions, but seems to be a dataset"
        maybe, how = "If it is a dataset", f"as the dataset ({option('data')})"
    for place in filter(Path.exists, places):
        module, _ = _by_usual_names(place, others) or (None, [])
        if module not in _TOLD_BY_ENDING or place.name in _RESULT_NAMES or place.is_dir():
            told = told or module
    if told:
        return WrongFile(f"{path} {seems} in the format {_name(told, others)}. Give it {how}.")
    return WrongFile(
        f"None of the formats fits {path}. {maybe}, give it {how}. Give a file or folder in one of "
        f"{_all(formats)}"
    )


def _name(module: ModuleType, formats: dict[str, ModuleType]) -> str:
    return next(name for name, each in formats.items() if each is module)


def _all(formats: dict[str, ModuleType]) -> str:
    return (
        f"these formats: {'; '.join(formats)}. A triplet list is the simplest to write. "
        f"It needs {annotated_triplets.WANTED}."
    )
