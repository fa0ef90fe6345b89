"""OWL-ViT or OWLv2 through transformers. Only this file of the package imports torch."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from transformers import AutoConfig, AutoModelForZeroShotObjectDetection, AutoProcessor
from transformers.utils import logging

from sgg_core.support.devices import choose_device
from sgg_core.vision.boxes import cell_centres
from sgg_core.vision.checkpoint import WrongKind
from sgg_core.vision.proposals import Proposals, unit

logging.disable_progress_bar()  # loading takes a moment, and a download has its own


class Owl:
    def __init__(self, folder: str) -> None:
        if (kind := AutoConfig.from_pretrained(folder).model_type) not in ("owlvit", "owlv2"):
            raise WrongKind(kind)
        self.device = choose_device()
        model = AutoModelForZeroShotObjectDetection.from_pretrained(folder, dtype=torch.float32)
        self.model = model.eval().to(self.device)
        self.processor = AutoProcessor.from_pretrained(folder)
        wide_cpu = self.device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
        if wide_cpu and torch.backends.mkldnn.is_available():
            _use_onednn(self.model.base_model.vision_model)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        tokens = self.processor.tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        features = self.model.base_model.get_text_features(**tokens.to(self.device)).pooler_output
        return unit(features.cpu().numpy())

    def prepare(self, picture: Image.Image) -> torch.Tensor:
        return self.processor.image_processor(images=picture, return_tensors="pt").pixel_values

    @torch.inference_mode()
    def forward(self, pixel_values: torch.Tensor) -> list[np.ndarray]:
        """For each patch: its box as centre and size, its embedding, and its logits' shift and scale."""
        feature_map = self.model.image_embedder(pixel_values.to(self.device))[0]
        patches, head = feature_map.flatten(1, 2), self.model.class_head
        boxes = self.model.box_predictor(patches, feature_map)
        calibration = torch.cat([head.logit_shift(patches), head.elu(head.logit_scale(patches)) + 1], dim=-1)
        return [output[0].cpu().numpy() for output in (boxes, head.dense0(patches), calibration)]

    def propose(self, picture: Image.Image) -> Proposals:
        boxes, embeddings, calibration = self.forward(self.prepare(picture))
        centres = cell_centres(round(len(boxes) ** 0.5))
        # OWLv2 pads the photo to a square, where OWL-ViT stretches it.
        padded = getattr(self.processor.image_processor, "do_pad", False)
        stretch = max(picture.size) / np.array(picture.size) if padded else np.ones(2)
        middle, half = boxes[:, :2] * stretch, boxes[:, 2:] * stretch / 2
        xyxy = np.hstack([middle - half, middle + half]).clip(0, 1).astype(np.float32)
        return Proposals(
            xyxy, (centres * stretch).astype(np.float32), Proposals.encode(embeddings), calibration
        )


class _OneDnnLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight.detach().to_mkldnn(), linear.bias.detach().to_mkldnn()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(inputs.to_mkldnn(), self.weight, self.bias).to_dense()


def _use_onednn(network: torch.nn.Module) -> None:
    """The same float32 results, sooner where torch's default BLAS leaves AVX-512 idle, and later without it.

    bfloat16 is faster still, but moves logits by 0.1, so figures would depend on the machine.
    """
    for name, module in list(network.named_modules()):
        if isinstance(module, torch.nn.Linear):
            network.set_submodule(name, _OneDnnLinear(module))
