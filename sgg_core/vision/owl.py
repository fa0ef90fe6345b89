"""OWL-ViT or OWLv2 through transformers."""

import threading
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

from sgg_core.support.devices import choose_device
from sgg_core.vision.boxes import cell_centres
from sgg_core.vision.networks import check_kind, use_onednn
from sgg_core.vision.proposals import Proposals, unit

PATCHES_A_BATCH = 32 * 576  # on a CUDA GPU: 32 photos for OWL-ViT B/32, and 5 for OWLv2. A CPU gains nothing


class Owl:
    """Several threads may call `propose` at once. They prepare their photos while one has the device."""

    def __init__(self, folder: str) -> None:
        check_kind(folder, "owlvit", "owlv2")
        self.device = choose_device()
        model = AutoModelForZeroShotObjectDetection.from_pretrained(folder, dtype=torch.float32)
        self.model = model.eval().to(self.device)
        self.processor = AutoProcessor.from_pretrained(folder)
        use_onednn(self.model.base_model.vision_model, self.device)

        vision, images = self.model.config.vision_config, self.processor.image_processor
        self.half_precision = self.device.type == "cuda"
        patches = (vision.image_size // vision.patch_size) ** 2
        self.batch = max(1, PATCHES_A_BATCH // patches) if self.device.type == "cuda" else 1
        self._side, self._pads = vision.image_size, bool(getattr(images, "do_pad", False))
        self._levels = torch.tensor([images.image_mean, images.image_std], device=self.device) * 255
        self._running, self._tokenizing = threading.Lock(), threading.Lock()

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        with self._tokenizing:
            tokens = self.processor.tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        features = self.model.base_model.get_text_features(**tokens.to(self.device)).pooler_output
        return unit(features.cpu().numpy())

    def propose(self, pictures: Sequence[Image.Image]) -> list[Proposals]:
        outputs = self.forward(torch.stack([self.prepare(picture) for picture in pictures]))
        return [self._proposals(picture.size, *output) for picture, *output in zip(pictures, *outputs)]

    def prepare(self, picture: Image.Image) -> Tensor:
        """OWLv2 pads the photo to a square. OWL-ViT stretches it, and it then travels to the device as bytes."""
        images = self.processor.image_processor
        if self._pads:
            return images(images=picture, return_tensors="pt").pixel_values[0]
        return torch.from_numpy(np.array(picture.resize((self._side, self._side), int(images.resample))))

    @torch.inference_mode()
    def forward(self, prepared: Tensor) -> list[np.ndarray]:
        """For each photo and patch: its box as centre and size, its embedding, and its logits' shift and scale."""
        with self._running:
            pixels, (mean, deviation) = prepared.to(self.device), self._levels
            if not self._pads:
                pixels = ((pixels - mean) / deviation).permute(0, 3, 1, 2).contiguous()
            # The heads stay in single precision: they are cheap, and boxes need the digits.
            with torch.autocast("cuda", torch.float16, enabled=self.half_precision):
                feature_map = self.model.image_embedder(pixels)[0].float()
            patches, head = feature_map.flatten(1, 2), self.model.class_head
            boxes = self.model.box_predictor(patches, feature_map)
            embeddings = torch.nn.functional.normalize(head.dense0(patches), dim=-1)
            calibration = torch.cat([head.logit_shift(patches), head.elu(head.logit_scale(patches)) + 1], -1)
            return [output.cpu().numpy() for output in (boxes, embeddings, calibration)]

    def _proposals(self, size: tuple[int, int], boxes: np.ndarray, *looks: np.ndarray) -> Proposals:
        stretch = max(size) / np.array(size) if self._pads else np.ones(2)
        middle, half = boxes[:, :2] * stretch, boxes[:, 2:] * stretch / 2
        xyxy = np.hstack([middle - half, middle + half]).clip(0, 1).astype(np.float32)
        return Proposals(xyxy, (cell_centres(round(len(boxes) ** 0.5)) * stretch).astype(np.float32), *looks)
