"""Photo to drawn graph, against the detector's bare forward pass: python -m benchmarks.photo"""

import io
import statistics

import torch
from PIL import Image
from transformers import AutoModelForZeroShotObjectDetection

from benchmarks.support import SLICE, best_time
from sgg_assets import ASSETS
from sgg_core.graphs.photos import graph_photo
from sgg_core.graphs.render import layout
from sgg_core.vision.checkpoint import local_folder
from sgg_core.vision.detector import Detector
from sgg_core.vision.photo import read_photo

REPEATS = 3


def enlarged(content: bytes, size: tuple[int, int]) -> bytes:
    file = io.BytesIO()
    Image.open(io.BytesIO(content)).resize(size).save(file, "JPEG", quality=92)
    return file.getvalue()


def main() -> None:
    detector = Detector()
    network = detector.network
    stock = AutoModelForZeroShotObjectDetection.from_pretrained(local_folder(detector.name)).to(
        network.device
    )
    query = network.processor.tokenizer(["one name"], return_tensors="pt").to(network.device)
    samples = [path.read_bytes() for path in sorted(ASSETS.glob("samples/*.jpg"))]
    groups = {
        "samples": samples,
        "slice photos": [path.read_bytes() for path in sorted(SLICE.glob("test/*.jpg"))[:4]],
        "12 megapixels": [enlarged(samples[0], (4000, 3000))],
        "50 megapixels": [enlarged(samples[0], (8160, 6120))],
    }

    def draw(content: bytes) -> str:
        return graph_photo(content, "adaptive", alpha=5).svg()

    @torch.inference_mode()
    def measure(content: bytes) -> tuple[float, ...]:
        pixels = network.prepare(read_photo(content).picture).to(network.device)
        works = (
            lambda: draw(content),
            lambda: stock(pixel_values=pixels, **query).logits.cpu(),
            lambda: network.forward(pixels),
        )
        # Without its remembered layout, each repeat is a new photo.
        return tuple(best_time(work, layout._annealed.cache_clear, REPEATS) for work in works)

    draw(samples[0])  # loads the models and compiles the layout
    print(
        f"File to before-and-after SVG on {network.device}, {torch.get_num_threads()} thread(s); target ≤ 1.2×"
    )
    print(f"{'':<16}{'seconds':>8}{'× transformers’ pass':>24}{'× this project’s pass':>24}")
    for name, contents in groups.items():
        if contents:
            whole, theirs, ours = map(statistics.mean, zip(*map(measure, contents)))
            print(f"{name:<16}{whole:>8.2f}{whole / theirs:>24.2f}{whole / ours:>24.2f}")


if __name__ == "__main__":
    main()
