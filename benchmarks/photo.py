"""The time from a photo's file to its drawn graph: python -m benchmarks.photo"""

import io
import statistics

import torch
from PIL import Image

from benchmarks.support import SLICE, best_time
from sgg_assets import ASSETS
from sgg_core.graphs.photos import graph_photo
from sgg_core.graphs.render import layout
from sgg_core.vision.detector import Detector
from sgg_core.vision.photo import read_photo

REPEATS = 2


def enlarged(content: bytes, size: tuple[int, int]) -> bytes:
    file = io.BytesIO()
    Image.open(io.BytesIO(content)).resize(size).save(file, "JPEG", quality=92)
    return file.getvalue()


def draw(content: bytes, check: bool) -> str:
    return graph_photo(content, "adaptive", alpha=5, check=check).svg()


def measure(content: bytes) -> tuple[float, ...]:
    network = Detector().network
    prepared = network.prepare(read_photo(content).picture)[None]
    works = lambda: network.forward(prepared), lambda: draw(content, False), lambda: draw(content, True)
    # Without its remembered layout, each repeat is a new photo.
    return tuple(best_time(work, layout._annealed.cache_clear, REPEATS) for work in works)


def main() -> None:
    samples = [path.read_bytes() for path in sorted(ASSETS.glob("samples/*.jpg"))]
    groups = {
        "samples": samples,
        "slice photos": [path.read_bytes() for path in sorted(SLICE.glob("test/*.jpg"))[:10]],
        "12 megapixels": [enlarged(samples[0], (4000, 3000))],
        "50 megapixels": [enlarged(samples[0], (8160, 6120))],
    }
    draw(samples[0], True)  # loads the models and compiles the layout
    print(
        f"Seconds to a before-and-after SVG on {Detector().network.device}, {torch.get_num_threads()} thread(s)"
    )
    print(f"{'':<16}{'detector alone':>16}{'unchecked':>12}{'checked':>10}{'slowest':>10}")
    for name, contents in groups.items():
        if contents:
            detector, unchecked, checked = zip(*map(measure, contents))
            means = [statistics.mean(times) for times in (detector, unchecked, checked)]
            print(f"{name:<16}{means[0]:>16.2f}{means[1]:>12.2f}{means[2]:>10.2f}{max(checked):>10.2f}")


if __name__ == "__main__":
    main()
