"""Import and evaluate a large SGDet eval_results.pytorch: python -m benchmarks.large_file [GB]

Each of torch's containers is tried at a tenth of the size and at the full size (10 GB by default), and then a
zip container in which a tenth of the boxes are repeated, so that its scores must be merged. It needs Linux,
and about five times that size of free disk in TMPDIR. The scores are random, so they mean nothing.
"""

import sys
import types
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from benchmarks.support import empty_workspace, measured_command, store_simulated
from sgg_core.simulation import simulate
from sgg_core.support import ragged

BOXES, COLUMNS = 80, 51
PAIRS = torch.tensor([(s, o) for s in range(BOXES) for o in range(BOXES) if s != o])
BYTES_AN_IMAGE = len(PAIRS) * (4 * COLUMNS + 16)
MODULE = "maskrcnn_benchmark.structures.bounding_box"
BoxList = type("BoxList", (), {"__module__": MODULE})
DATASET = "simulated-scenes"
WORK = {
    "import and evaluate": "--method none",
    "then cross-fitted TsCM": "--method tscm",
    "then a derived α 5": "--method tscm --alpha 5",
}


def box_list(boxes: np.ndarray, size: np.ndarray, **fields: torch.Tensor) -> object:
    made = BoxList()
    vars(made).update(bbox=torch.tensor(boxes), size=tuple(size.tolist()), mode="xyxy", extra_fields=fields)
    return made


def write(path: Path, images: int, legacy: bool, repeated: bool) -> None:
    scenes, random = simulate(images, objects=12), np.random.default_rng(0)
    store_simulated(DATASET, train=simulate(4000, 1), test=scenes)
    # Overlapping windows of one block are distinct storages to torch, so the writer needs little memory.
    block = random.dirichlet(np.ones(COLUMNS), len(PAIRS) + images).astype(np.float32)
    truths, predictions = [], []
    for image in range(images):
        rows, triplets = ragged.span(scenes.objects.offsets, image), ragged.span(scenes.pairs.offsets, image)
        boxes, labels, size = scenes.objects.xyxy[rows], scenes.objects.labels[rows] + 1, scenes.sizes[image]
        relations = np.column_stack(
            [scenes.pairs.ends[triplets] - rows.start, scenes.predicates[triplets] + 1]
        )
        truths.append(
            box_list(boxes, size, labels=torch.tensor(labels), relation_tuple=torch.tensor(relations))
        )
        near = random.integers(len(boxes), size=BOXES)
        detected = boxes[near] + random.normal(0, 15, (BOXES, 4)).astype(np.float32)
        if repeated:
            near[-8:], detected[-8:] = near[:8], detected[:8]
        predictions.append(
            box_list(
                detected,
                size,
                pred_labels=torch.tensor(labels[near]),
                pred_scores=torch.rand(BOXES),
                rel_pair_idxs=torch.from_numpy(PAIRS.numpy()),
                pred_rel_scores=torch.from_numpy(block[image : image + len(PAIRS)]),
            )
        )
    module = types.SimpleNamespace(BoxList=BoxList)
    with mock.patch.dict(sys.modules, {MODULE: module, MODULE.partition(".")[0]: module}):
        saved = {"groundtruths": truths, "predictions": predictions}
        torch.save(saved, path, _use_new_zipfile_serialization=not legacy)


def main(gigabytes: float) -> None:
    print(f"{'container':<10}{'GB':>6}  {'work':<28}{'seconds':>9}{'CPU s':>8}{'GB of memory':>14}")
    for container in ("zip", "legacy", "repeated"):
        for size in (gigabytes / 10, gigabytes):
            with empty_workspace() as folder:
                path = folder / "eval_results.pytorch"
                write(
                    path, round(size * 1e9 / BYTES_AN_IMAGE), container == "legacy", container == "repeated"
                )
                for work, options in WORK.items():
                    line = "evaluate", "--predictions", path, "--data", DATASET, *options.split()
                    seconds, cpu, memory = measured_command(*line)
                    head = f"{container:<10}{path.stat().st_size / 1e9:>6.1f}  {work:<28}"
                    print(f"{head}{seconds:>9.1f}{cpu:>8.1f}{memory:>14.2f}", flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 10)
