"""SigLIP through transformers: how well a phrase fits a picture."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer
from transformers import AutoModel

from sgg_core.support.devices import choose_device
from sgg_core.support.progress import track
from sgg_core.vision.networks import check_kind, use_onednn
from sgg_core.vision.proposals import unit

# SigLIP's configuration names two token ids that it never uses, and transformers warns of them.
logging.getLogger("transformers.configuration_utils").addFilter(
    lambda record: "_token_id must" not in record.getMessage()
)


class Siglip:
    def __init__(self, folder: str) -> None:
        check_kind(folder, "siglip")
        self.device = choose_device()
        self.model = AutoModel.from_pretrained(folder, dtype=torch.float32).eval().to(self.device)
        self.tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")  # transformers' needs SentencePiece
        length = self.model.config.text_config.max_position_embeddings  # it was trained on padded text only
        self.tokenizer.enable_padding(length=length, pad_id=self.model.config.text_config.pad_token_id)
        self.tokenizer.enable_truncation(length)
        for tower in (self.model.vision_model, self.model.text_model):
            use_onednn(tower.encoder, self.device)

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
