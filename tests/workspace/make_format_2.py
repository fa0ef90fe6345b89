"""Writes format-2.zip. It ran once, with the code of commit b967823 on the path, and must not run with later code.

python -m tests.workspace.make_format_2
"""

import json
import os
import shutil
import tempfile
import zipfile
from contextlib import chdir, suppress
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
from PIL import Image

from sgg_core import Setting, load_adjustment, open_dataset, open_run
from sgg_core.models.recipe import Recipe
from sgg_core.models.store import find_model
from sgg_core.models.training import train
from sgg_core.workspace.records import FORMAT_VERSION
from tests.formats import writers
from tests.support import cli, cli_json

OBJECTS = ["cup", "dog", "horse", "man", "table", "tree", "дом"]
PREDICATES = ["behind", "has", "near", "on", "riding", "坐在"]
SHARES = [0.1, 0.2, 0.15, 0.4, 0.1, 0.05]
RECIPE = Recipe(alpha=2, width=16, head_width=16, batch_objects=32, epochs=20, learning_rate=1e-2)

METHODS = ["none", "adaptive --tail-weight 0.35", "frontier"]
SOURCES = {
    "--data scenes --model small --alpha 2": [*METHODS, "dlfe", "train-est", "adaptive --bounds eq26", "tde"],
    "--data scenes --model small --alpha 2 --split val": ["none"],
    "--data drawn --model small --alpha 2": ["none"],
    "--data unsized --model small --alpha 2": ["none"],
    "--data panoptic --model small --alpha 2": ["none"],
    "--data drawn --model counts": METHODS,
    "--predictions fitted": [*METHODS, "train-est", "prior"],
    "--predictions fitted --alpha 2": METHODS,
    "--predictions alone": METHODS,
    "--predictions family --alpha 0": [*METHODS, "dlfe"],
    "--predictions family --alpha 3": [*METHODS, "dlfe --momentum 0.3"],
    "--predictions benchmark": METHODS,
    "--predictions by-ids": METHODS,
    "--predictions by-order": ["none"],
    "--predictions listed": ["none"],
    "--predictions relisted": ["none"],
    "--predictions unranked": ["none"],
    "--predictions probabilities": METHODS,
    "--predictions as-sgdet": METHODS,
    "--predictions given-pairs": METHODS,
    "--predictions adjusted": ["none"],
    "--predictions derived": METHODS,
    "--predictions pretend": ["none"],
    "--predictions adjusted.npz": ["none"],
    "--predictions derived.npz": METHODS,
    "--predictions unknown.npz": ["none"],
    "--predictions applied.npz --data scenes": ["none"],
    "--predictions applied.jsonl --data scenes": ["none"],
    "--predictions predictions.pth --data scenes": ["none"],
    "--predictions fitted --zero-shot zero-shot.json": ["none"],
    "--predictions fitted --zero-shot zero-shot.pytorch": ["none"],
}
UNANNOTATED = ["holiday", "holiday --adjustment adjustment.json", "holiday.npz"]

random = np.random.default_rng(2)


def command(line):
    result = cli(*line.split())
    assert result.exit_code == 0, (line, result.stderr)


def graphs(count, first_id):
    """Four objects in each, all in some triplet. The predicate often follows from the subject."""

    def graph(number):
        corners = 2 * random.integers(0, 250, (4, 2))
        boxes = np.hstack([corners, corners + 2 * random.integers(30, 140, (4, 2))]).tolist()
        labels = random.permutation(len(OBJECTS))[:4].tolist()
        triplets = [
            [s, o, labels[s] % 6 if random.random() < 0.5 else int(random.choice(6, p=SHARES))]
            for s, o in [(0, 1), (2, 3), (3, 0)]
        ]
        return writers.Graph(str(first_id + number), boxes, labels, triplets)

    return [graph(number) for number in range(count)]


def outputs(images, mode="predcls", only_true_pairs=False):
    """What a middling model says. It favours the common predicates."""

    def output(g):
        true = {(s, o): p for s, o, p in g.triplets}
        pairs = list(true if only_true_pairs else permutations(range(4), 2))
        scores = random.uniform(0.2, 1, (len(pairs), 7)) * [1, *SHARES]
        for row, pair in enumerate(pairs):
            if pair in true:
                scores[row, 1 + true[pair]] += random.uniform(0, 0.4)
        boxes, labels, confidence = np.array(g.boxes, np.float32), np.array(g.labels), np.ones(4, np.float32)
        if mode != "predcls":
            labels = np.where(random.random(4) < 0.1, (labels + 1) % len(OBJECTS), labels)
            confidence = (random.integers(8, 16, 4) / 16).astype(np.float32)
        if mode == "sgdet":
            boxes += 2 * random.integers(0, 8, boxes.shape)
        scores /= scores.sum(axis=1, keepdims=True)
        found = {"boxes": boxes, "labels": labels, "object_scores": confidence, "pairs": np.array(pairs)}
        return found | {"scores": scores.astype(np.float32)}

    return [output(g) for g in images]


def ends(boxes, labels, subject, object_):
    return {
        "subject": OBJECTS[labels[subject]],
        "subject_box": list(map(float, boxes[subject])),
        "object": OBJECTS[labels[object_]],
        "object_box": list(map(float, boxes[object_])),
    }


def true_triplets(g):
    return [ends(g.boxes, g.labels, s, o) | {"predicate": PREDICATES[p]} for s, o, p in g.triplets]


def best_triplets(said, scale=1):
    """The best ten, each with its score."""
    scores, boxes = said["scores"][:, 1:], (said["boxes"] * scale).round()
    best = np.argsort(-scores, axis=None, kind="stable")[:10]
    return [
        ends(boxes, said["labels"], *said["pairs"][row])
        | {"predicate": PREDICATES[column], "score": float(scores[row, column])}
        for row, column in zip(*np.unravel_index(best, scores.shape))
    ]


def with_unknown_names(triplets):
    """Three unknown predicates on the best pair, above and below its own, and an unknown subject."""
    first, second = triplets[:2]
    names = {"chasing": random.uniform(0.8, 1.2), "admiring": 0.9, "left of": 0.6}
    unknown = [first | {"predicate": name, "score": first["score"] * share} for name, share in names.items()]
    return [*triplets, *unknown, second | {"subject": "unicorn"}]


def pair_probabilities(said):
    return [
        ends(said["boxes"], said["labels"], s, o)
        | {"scores": scores[1:].tolist(), "subject_score": float(said["object_scores"][s])}
        for (s, o), scores in zip(said["pairs"], said["scores"])
    ]


def write_list(path, images, triplets, **head):
    lines = [json.dumps({"image": f"{g.id}.jpg", **head, "triplets": t}) for g, t in zip(images, triplets)]
    Path(path).write_text("\n".join(lines) + "\n")


def in_order(images, dataset, split="test"):
    by_id = {g.id: g for g in images}
    return [by_id[name] for name in open_dataset(dataset).split(split).image_ids.tolist()]


def interrupt(history):
    if len(history) == 18:
        raise KeyboardInterrupt


def add_datasets():
    """Returns the images that are predicted."""
    val, test, drawn, unsized = graphs(12, 200), graphs(10, 300), graphs(30, 400), graphs(16, 500)
    writers.coco(Path("in/coco"), train=graphs(40, 100), val=val, test=test)  # category ids 1, 3, 5...
    write_list("in/drawn.jsonl", drawn, map(true_triplets, drawn), width=1024, height=800)
    sizeless = [replace(g, size=(0, 0)) if row % 2 else g for row, g in enumerate(unsized)]
    writers.coco(Path("in/unsized"), train=sizeless[:10], test=sizeless[10:])
    writers.psg(Path("in/psg"), graphs(10, 600), graphs(6, 700))
    writers.edit(Path("in/psg/psg.json"), lambda content: content.update(simulated=True))
    for name, path in {
        "scenes": "coco",
        "drawn": "drawn.jsonl",
        "unsized": "unsized",
        "panoptic": "psg",
    }.items():
        command(f"data add in/{path} --name {name}")
    return val, test, drawn, unsized[10:]


def add_models():
    train(open_dataset("scenes"), "small", RECIPE)
    with suppress(KeyboardInterrupt):
        train(open_dataset("scenes"), "unfinished", RECIPE, interrupt, source="scenes")
    command("train --data drawn --name counts --backbone frequency")


def add_plain_runs(val, test, drawn):
    writers.plain(Path("in/test.npz"), test, outputs(test))
    writers.plain(Path("in/val.npz"), val, outputs(val))
    command("data import in/test.npz --name fitted --data scenes --fit in/val.npz")
    command("data import in/test.npz --name as-sgdet --data in/coco --mode sgdet")
    command("export --predictions fitted --out in/whole.npz")
    command("data import in/whole.npz --name alone")
    for alpha in (0, 3):
        means = np.where(random.random((5, 6)) < 0.2, np.nan, random.uniform(0.5, 1.5, (5, 6)) * SHARES)
        record = {"dlfe_batch_means": means, "dlfe_valid_share": random.uniform(0.6, 1, 6)}
        writers.plain(Path(f"in/family/{alpha}.npz"), test, outputs(test), alpha=alpha, **record)
    command("data import in/family --name family --data scenes")
    writers.plain(Path("in/given.npz"), drawn, outputs(drawn, only_true_pairs=True))
    command("data import in/given.npz --name given-pairs --data drawn")


def add_benchmark_runs(test, drawn):
    writers.eval_results(Path("in/benchmark"), test, outputs(test, "sgcls"))
    command("data import in/benchmark --name benchmark")
    by_ids = [said | {"labels": 2 * said["labels"]} for said in outputs(test, "sgdet")]  # the writer adds 1
    writers.predictions_pth(Path(), test, by_ids)
    command("data import predictions.pth --name by-ids --data scenes")
    writers.predictions_pth(Path("in/nameless"), drawn, outputs(drawn, only_true_pairs=True))
    command("data import in/nameless --name by-order --data drawn")  # the file's order, not the drawn splits'

    holiday = graphs(3, 800)
    custom = writers.custom_prediction(Path("in/custom"), holiday, outputs(holiday, "sgdet"))
    names = [f"{g.id}.jpg" for g in holiday]
    writers.edit(custom.with_name("custom_data_info.json"), lambda info: info.update(idx_to_files=names))
    Path("photos").mkdir()
    Image.new("L", (128, 100)).save(Path("photos", names[0]))
    command("data import in/custom --name holiday --photo-folder photos")


def add_lists(test, drawn_test, unsized):
    scale, frame = np.tile([1000 / 1024, 1000 / 800], 2), {"width": 1000, "height": 1000}
    listed = [with_unknown_names(best_triplets(said, scale)) for said in outputs(test, "sgdet")]
    write_list("in/listed.jsonl", test, [*listed[:-1], []], **frame)  # nothing found in the last image
    command("data import in/listed.jsonl --name listed --data scenes")

    best = map(best_triplets, outputs(unsized))
    unranked = [[{key: t[key] for key in t if key != "score"} for t in triplets] for triplets in best]
    write_list("in/unranked.jsonl", unsized, unranked)
    command("data import in/unranked.jsonl --name unranked --data unsized")
    write_list("own-frame.jsonl", unsized, [best_triplets(said, scale) for said in outputs(unsized)], **frame)

    write_list("in/probabilities.jsonl", drawn_test, map(pair_probabilities, outputs(drawn_test, "sgdet")))
    command("data import in/probabilities.jsonl --name probabilities --data drawn")


def add_exports():
    """The adjustments are fitted on val, and applied to other images."""
    command("export --predictions fitted --method frontier --out adjusted.npz")
    command("export --predictions fitted --alpha 2 --populations context --out derived.npz")
    command("export --predictions listed --out unknown.npz")
    assert np.load("unknown.npz")["unknown_scores"].shape[1] == 3
    command("export --data panoptic --model small --alpha 2 --out in/pretend.npz")
    command("export --predictions fitted --method adaptive --format adjustment --out adjustment.json")
    for run, file in [("fitted", "applied.npz"), ("fitted", "applied.jsonl"), ("holiday", "holiday.npz")]:
        command(f"export --predictions {run} --adjustment adjustment.json --out {file}")
    for file in ("zero-shot.json", "zero-shot.pytorch"):
        command(f"data zero-shot scenes --split val --out {file}")  # val's, so that giving it changes zR
    command("data import adjusted.npz --name adjusted")
    command("data import derived.npz --name derived")
    command("data import unknown.npz --name relisted")
    command("data import in/pretend.npz --name pretend")


def record_results():
    def evaluated(line):
        result = cli_json("evaluate", *line.split())
        return {key: result[key] for key in result if key not in ("recall_per_predicate", "support")}

    def exported(source):
        command(f"export --predictions {source} --out in/out.jsonl")
        return [json.loads(line) for line in Path("in/out.jsonl").read_text().splitlines()]

    def converted(name):
        command(f"data convert {name} --to coco --out in/{name}")
        files = sorted(Path("in", name).glob("*/*.json"))
        splits = {file.parent.name: json.loads(file.read_bytes()) for file in files}
        return {"info": cli_json("data", "info", name), "coco": splits}

    # The images are small, so only a small k tells rankings apart.
    lines = [f"{source} --method {method} -k 3" for source in SOURCES for method in SOURCES[source]]
    writers.dump(Path("results.json"), {line: evaluated(line) for line in lines})
    writers.dump(Path("triplets.json"), {source: exported(source) for source in UNANNOTATED})
    names = [row["name"] for row in cli_json("data", "list")["datasets"]]
    writers.dump(Path("datasets.json"), {name: converted(name) for name in names})
    scores = open_run(predictions="alone").evaluate().trial.scores.foreground[:20]
    np.save("adjusted.npy", load_adjustment("adjustment.json").apply(scores))
    choices = {"eq26": {"bounds": "eq26"}} | {str(weight): {"tail_weight": weight} for weight in (0, 0.35, 1)}
    settings = {key: Setting.of("adaptive", beta=10, **choice) for key, choice in choices.items()}
    evidence = find_model("small").evidence
    np.savez("factors.npz", **{key: setting.fit(evidence).factors for key, setting in settings.items()})


def pack(target):
    """Records name folders by their absolute paths. Here those begin with $UNPACKED, which the test fills in."""
    here = bytes(Path.cwd())
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(filter(Path.is_file, Path().rglob("*"))):
            content = path.read_bytes()
            if path.name == "record.json":
                content = content.replace(here, b"$UNPACKED")
            assert here not in content, path
            archive.writestr(path.as_posix(), content)


if __name__ == "__main__":
    assert FORMAT_VERSION == 2
    target = Path(__file__).resolve().with_name("format-2.zip")
    os.environ |= {"SGG_LENS_HOME": "home", "SGG_LENS_DEVICE": "cpu"}
    writers.OBJECTS, writers.PREDICATES = OBJECTS, PREDICATES
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        val, test, drawn, unsized = add_datasets()
        add_models()
        add_plain_runs(val, test, drawn)
        add_benchmark_runs(test, drawn)
        add_lists(test, in_order(drawn, "drawn"), unsized)
        add_exports()
        shutil.rmtree("in")  # nothing that is stored may need its source
        Path("in").mkdir()
        record_results()
        for passing in ("in", "home/cache", "home/scratch"):
            shutil.rmtree(passing, ignore_errors=True)
        pack(target)
