"""Reading responses, and what a draft of aliases gains, on simulated responses: python -m benchmarks.language_models

Each has an image's true graph with slightly moved boxes, in the words below, and then some wrong guesses.
"""

import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.support import SLICE, best_time, empty_workspace, measured_command, store_standard_size
from sgg_core import Protocol, draft_aliases, open_dataset, open_run
from sgg_core.analysis.alias_worth import alias_worth
from sgg_core.data.aliases import Aliases
from sgg_core.data.scenes import Scenes
from sgg_core.support import ragged
from sgg_core.workspace import cache

REWORDED = 0.25  # of the names
GUESSES = 15
SYNONYMS = {
    "man": "gentleman", "woman": "lady person", "bike": "bicycle", "airplane": "aeroplane", "shirt": "t-shirt",
    "pant": "trousers", "car": "automobile", "building": "edifice", "sidewalk": "pavement", "street": "road",
    "kid": "youngster", "racket": "racquet", "table": "dining table", "on": "on top of", "near": "next to",
    "has": "have", "wearing": "is wearing", "in": "inside", "holding": "holds", "under": "beneath",
    "above": "higher than", "of": "belongs to", "behind": "is behind", "with": "with a",
}  # fmt: skip


def write_responses(folder: Path, scenes: Scenes, share: float) -> Path:
    random, names = np.random.default_rng(0), scenes.vocabulary

    def worded(name: str, otherwise: str) -> str:
        return SYNONYMS.get(name, otherwise) if random.random() < share else name

    folder.mkdir()
    for image, image_id in enumerate(scenes.image_ids.tolist()):
        objects, triplets = (
            ragged.span(scenes.objects.offsets, image),
            ragged.span(scenes.pairs.offsets, image),
        )
        classes = [names.objects[label] for label in scenes.objects.labels[objects]]
        ids = [
            f"{worded(name, name + 'es' if name[-1] in 'shx' else name + 's')}.{row}"
            for row, name in enumerate(classes, 1)
        ]
        boxes = scenes.objects.xyxy[objects] / np.tile(scenes.sizes[image], 2) * 1000
        boxes += random.normal(0, 0.03, boxes.shape) * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
        rows = np.column_stack([scenes.pairs.ends[triplets] - objects.start, scenes.predicates[triplets]])
        guesses = random.integers(0, [len(ids), len(ids), len(names.predicates)], (GUESSES, 3))
        said = [(ids[s], names.predicates[p], ids[o]) for s, o, p in np.vstack([rows, guesses])]
        graph = {
            "objects": [{"id": name, "bbox": box} for name, box in zip(ids, boxes.round().tolist())],
            "relationships": [{"subject": s, "predicate": worded(p, p), "object": o} for s, p, o in said],
        }
        response = (
            f"<think>I list the objects, and then relate them.</think>\n<answer>{json.dumps(graph)}</answer>"
        )
        (folder / f"{image_id}.json").write_text(json.dumps({"image_id": image_id, "response": response}))
    return folder


def reading(data: str | Path, folder: Path) -> None:
    def parse() -> None:
        for file in folder.iterdir():
            json.loads(
                json.loads(file.read_bytes())["response"].partition("<answer>")[2].removesuffix("</answer>")
            )

    bare, command = best_time(parse, repeats=2), ("evaluate", "--data", data, "--predictions", folder)
    cache.clear()
    open_dataset(data)
    for when in ("first", "again"):
        _, seconds, gigabytes = measured_command(*command, "--protocol", "r1-sgg")
        print(
            f"{len(list(folder.iterdir())):>7,} responses, {when}: {seconds:.1f} s of CPU for the whole command, "
            f"{seconds / bare:.1f}× json.loads, {gigabytes:.2f} GB"
        )


def main(workspace: Path) -> None:
    scenes, standard = open_dataset(SLICE).split("test"), store_standard_size()
    clean, worded = (write_responses(workspace / f"slice-{share}", scenes, share) for share in (0, REWORDED))
    reading(SLICE, worded)
    reading(standard, write_responses(workspace / "standard", open_dataset(standard).split("test"), REWORDED))

    lines = draft_aliases(SLICE, predictions=worded, out=workspace / "aliases.csv")
    meant = {said: name for name, said in SYNONYMS.items()}
    tables = {
        "no aliases": [],
        "the draft as it is": lines,
        "every guess accepted unchecked": [replace(line, use=True) for line in lines],
        "the draft corrected": [
            replace(line, use=True, means=meant.get(line.name, line.means)) for line in lines
        ],
    }
    ceiling = open_run(SLICE, predictions=clean).evaluate().headline["R"]
    print(f"Simulated responses. In the dataset's own words: R@100 {ceiling:.1f}")
    for name, table in tables.items():
        protocol = Protocol(aliases=Aliases(name, tuple(table)))
        start = time.process_time()
        evaluation = open_run(SLICE, predictions=worded, protocol=protocol).evaluate()
        print(f"{name} ({sum(line.use for line in table)} lines): R@100 {evaluation.headline['R']:.1f}")
    once, start = time.process_time() - start, time.process_time()
    alias_worth(evaluation)
    took = time.process_time() - start
    print(
        f"The worth of all {len(lines)} lines: {took:.1f} s, or {took / once:.0f}× one scoring of the whole list"
    )


if __name__ == "__main__":
    with empty_workspace() as home:
        main(home)
