"""The pretrained networks, through transformers: the detector, the check's model and the text encoder."""

import logging
import threading
from collections.abc import Sequence

import numpy as np
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer
from torch import Tensor

from sgg_core.support.devices import choose_device
from sgg_core.support.progress import track
from sgg_core.vision.boxes import cell_centres
from sgg_core.vision.detector import Proposals, unit
from sgg_core.vision.pretrained import WrongKind

PATCHES_A_BATCH = 32 * 576  # on a CUDA GPU: 32 photos for OWL-ViT B/32, and 5 for OWLv2. A CPU gains nothing

transformers.logging.disable_progress_bar()  # loading takes a moment, and a download has its own
# SigLIP's configuration names two token ids that it never uses, and transformers warns of them.
logging.getLogger("transformers.configuration_utils").addFilter(
    lambda record: "_token_id must" not in record.getMessage()
)


class Owl:
    """OWL-ViT or OWLv2. Threads that call `propose` at once prepare their photos while one has the device."""

    def __init__(self, folder: str) -> None:
        _check_kind(folder, "owlvit", "owlv2")
        self.device = choose_device()
        model = transformers.AutoModelForZeroShotObjectDetection.from_pretrained(folder, dtype=torch.float32)
        self.model = model.eval().to(self.device)
        self.processor = transformers.AutoProcessor.from_pretrained(folder)
        _use_onednn(self.model.base_model.vision_model, self.device)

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


class Siglip:
    """How well a phrase fits a picture."""

    def __init__(self, folder: str) -> None:
        _check_kind(folder, "siglip")
        self.device = choose_device()
        self.model = (
            transformers.AutoModel.from_pretrained(folder, dtype=torch.float32).eval().to(self.device)
        )
        self.tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")  # transformers' needs SentencePiece
        length = self.model.config.text_config.max_position_embeddings  # it was trained on padded text only
        self.tokenizer.enable_padding(length=length, pad_id=self.model.config.text_config.pad_token_id)
        self.tokenizer.enable_truncation(length)
        for tower in (self.model.vision_model, self.model.text_model):
            _use_onednn(tower.encoder, self.device)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Scaled so that the product with a picture's embedding is a logit, but for a constant."""
        tokens = torch.tensor([encoding.ids for encoding in self.tokenizer.encode_batch(list(texts))])
        batches = track(tokens.to(self.device).split(16), "Preparing the check")
        features = torch.cat([self.model.get_text_features(batch).pooler_output for batch in batches])
        return unit(features.cpu().numpy()) * self.model.logit_scale.exp().item()

    @torch.inference_mode()
    def look(self, picture: Image.Image) -> np.ndarray:
        side = self.model.config.vision_config.image_size
        levels = torch.from_numpy(np.array(picture.resize((side, side)))).to(self.device)
        features = self.model.get_image_features(levels.permute(2, 0, 1)[None] / 127.5 - 1).pooler_output
        return unit(features.cpu().numpy())[0]


class Sentences:
    """A plain text encoder, such as MiniLM."""

    def __init__(self, source: str) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        self.model = transformers.AutoModel.from_pretrained(source)
        self._tokenizing = threading.Lock()

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of each text's token states, of unit length."""
        with self._tokenizing:
            tokens = self.tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        states = self.model(**tokens).last_hidden_state.float() * tokens["attention_mask"][..., None]
        return torch.nn.functional.normalize(states.sum(1), dim=-1).numpy()


def _check_kind(folder: str, *kinds: str) -> None:
    if (kind := transformers.AutoConfig.from_pretrained(folder).model_type) not in kinds:
        raise WrongKind(kind)


def _use_onednn(network: torch.nn.Module, device: torch.device) -> None:
    """The same float32 results, sooner where torch's default BLAS leaves AVX-512 idle.

    bfloat16 is faster still, but moves logits by 0.1, so results would depend on the machine.
    """
    wide = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    if wide and torch.backends.mkldnn.is_available():
        for name, module in list(network.named_modules()):
            if isinstance(module, torch.nn.Linear):
                network.set_submodule(name, _OneDnnLinear(module))


class _OneDnnLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight.detach().to_mkldnn(), linear.bias.detach().to_mkldnn()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(inputs.to_mkldnn(), self.weight, self.bias).to_dense()
