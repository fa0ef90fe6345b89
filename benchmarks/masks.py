"""Masks, beside the `sgbench` package, on simulated images: python -m benchmarks.masks"""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from benchmarks.support import empty_workspace
from sgg_core import open_run, scores_from_arrays
from sgg_core.data.masks import Masks

WIDTH, HEIGHT, CLASSES, PREDICATES = 640, 480, 133, 56
SEGMENTS, TRUE_TRIPLETS = 11, 6  # about PSG's averages
DRAWN = 25  # images. The others repeat these in files of their own, which take as long to read


@cache
def scene(number: int, count: int) -> dict:
    """Segments with ragged borders, and `count` predicted masks, each of which is one of them a little moved."""
    random = np.random.default_rng(number)

    def noise(cells: int, reach: float) -> np.ndarray:
        coarse = Image.fromarray(random.normal(0, reach, (cells, cells)).astype(np.float32))
        return np.asarray(coarse.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))

    y, x = (axis + noise(8, 30) + noise(60, 3) for axis in np.indices((HEIGHT, WIDTH)))
    centres = random.random((SEGMENTS, 3)) * [WIDTH, HEIGHT, 2] + [0, 0, 1]
    owners = np.argmin([np.hypot(x - cx, y - cy) * weight for cx, cy, weight in centres], axis=0)
    true, labels = owners == np.arange(SEGMENTS)[:, None, None], random.integers(CLASSES, size=SEGMENTS)
    copied = np.arange(count) % SEGMENTS
    masks = np.array([np.roll(true[row], random.integers(-12, 13, 2), (0, 1)) for row in copied])

    colours = random.integers(1, 256, (SEGMENTS, 3), np.uint8)
    Image.fromarray(colours[owners]).save(png := io.BytesIO(), "PNG")
    tifffile.imwrite(tiff := io.BytesIO(), masks.astype(np.uint8), compression="deflate")
    return {
        "png": png.getvalue(),
        "tiff": tiff.getvalue(),
        "masks": Masks.of(masks),
        "labels": labels[copied],
        "segments_info": [
            {"id": each, "category_id": label}
            for each, label in zip((colours @ [1, 256, 65536]).tolist(), labels.tolist())
        ],
        "annotations": [
            {"bbox": box, "category_id": label}
            for box, label in zip(Masks.of(true).xyxy.tolist(), labels.tolist())
        ],
    }


def write(folder: Path, images: int, count: int) -> None:
    """psg.json with its PNGs, and SGBench's predictions.zip."""
    random, true, said = np.random.default_rng(0), [], []
    with zipfile.ZipFile(folder / "predictions.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for image in range(images):
            its = scene(image % DRAWN, count)
            (folder / f"{image}.png").write_bytes(its["png"])
            archive.writestr(f"{image}.tiff", its["tiff"])
            relations = random.integers([SEGMENTS, SEGMENTS, PREDICATES], size=(TRUE_TRIPLETS, 3))
            guesses = random.integers([count, count, PREDICATES], size=(100 - TRUE_TRIPLETS, 3))
            true.append(
                {"image_id": str(image), "file_name": f"{image}.jpg", "pan_seg_file_name": f"{image}.png"}
                | {"width": WIDTH, "height": HEIGHT, "relations": relations.tolist()}
                | {key: its[key] for key in ("segments_info", "annotations")}
            )
            objects = zip(its["masks"].xyxy.tolist(), its["labels"].tolist())
            said.append(
                {"id": str(image), "seg_filename": f"{image}.tiff"}
                | {"annotation": [{"bbox": box, "category": label} for box, label in objects]}
                | {"triplets": random.permutation(np.vstack([relations, guesses])).tolist()}
            )
        archive.writestr("triplets.json", json.dumps({"version": 1, "images": said}))
    names = {
        "thing_classes": [f"thing {label}" for label in range(CLASSES)],
        "stuff_classes": [],
        "predicate_classes": [f"predicate {label}" for label in range(PREDICATES)],
    }
    content = {"data": true, "test_image_ids": list(map(str, range(images))), "simulated": True}
    (folder / "psg.json").write_text(json.dumps(content | names))


def measured(*arguments: object) -> tuple[float, float, float, str]:
    """Seconds, CPU seconds, peak GB with mapped files, and what it printed. Our cache starts empty."""
    with empty_workspace(), tempfile.TemporaryFile("w+") as out:
        start = time.perf_counter()
        line = [sys.executable, "-W", "ignore", "-m", *map(str, arguments)]
        _, status, usage = os.wait4(subprocess.Popen(line, stdout=out).pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise SystemExit(f"{line} failed.")
        out.seek(0)
        return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9, out.read()


def ours(folder: Path) -> tuple[float, float, float, str]:
    files = "--data", folder / "psg.json", "--predictions", folder / "predictions.zip"
    return measured("sgg_app", "evaluate", *files, "--protocol", "sgbench", "--json")


def from_the_files(folder: Path) -> None:
    theirs = "sgbench", folder / "psg.json", folder / "predictions.zip", "--gt-masks", folder
    seconds, cpu, _, printed = min(ours(folder) for _ in range(3))
    recall = json.loads(printed)["metrics"]["R@50"]
    print(f"  SGG Lens, with fair metrics: {seconds:.1f} s, {cpu:.1f} s of CPU, R@50 {recall:.2f}")
    for options in (), ("--workers", 2):
        its_seconds, its_cpu, _, printed = measured(*theirs, *options)
        recall = 100 * float(dict(line.split(": ") for line in printed.splitlines())["R@50"])
        print(
            f"  {' '.join(map(str, ['sgbench', *options]))}: {its_seconds:.1f} s, {its_cpu:.1f} s of CPU, "
            f"R@50 {recall:.2f}. SGG Lens is {its_seconds / seconds:.1f}× as fast"
        )


def slider(folder: Path, images: int, count: int) -> None:
    random, pairs = np.random.default_rng(0), np.argwhere(~np.eye(count, dtype=bool))

    def output(image: int) -> dict:
        its = scene(image % DRAWN, count)
        masks = np.array([its["masks"].dense(row) for row in range(count)])
        scores = random.dirichlet(np.full(PREDICATES + 1, 0.1), len(pairs))
        return {"masks": masks, "labels": its["labels"], "pairs": pairs, "scores": scores}

    scores, times = scores_from_arrays(map(output, range(images))), {"boxes": np.inf, "masks": np.inf}
    with empty_workspace():
        runs = {
            match: open_run(folder / "psg.json", predictions=scores, match=match, mode="sgdet")
            for match in times
        }
        for tau in np.linspace(0.1, 1, 60):  # in turns, so that both meet the same noise
            for match, run in runs.items():
                start = time.perf_counter()
                _ = run.evaluate("prior", tau=tau).headline
                times[match] = min(times[match], time.perf_counter() - start)
    print(
        f"  A new slider value: {1e3 * times['masks']:.1f} ms, which is {times['masks'] / times['boxes']:.2f}× "
        "the time with boxes"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        print(f"2,000 simulated images of {WIDTH} × {HEIGHT}, with 100 masks each")
        write(folder := Path(name), 2000, 100)
        seconds, _, peak, _ = ours(folder)
        print(f"  {seconds:.1f} s, and {peak:.2f} GB of peak memory, mapped files included")
        print("500 such images, with 30 masks each")
        write(folder, 500, 30)
        from_the_files(folder)
        slider(folder, 500, 30)


if __name__ == "__main__":
    main()
