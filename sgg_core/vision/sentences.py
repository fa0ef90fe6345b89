"""A plain text encoder through transformers, such as MiniLM."""

import threading
from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

logging.disable_progress_bar()


class Sentences:
    def __init__(self, source: str) -> None:
        self.tokenizer, self.model = AutoTokenizer.from_pretrained(source), AutoModel.from_pretrained(source)
        self._tokenizing = threading.Lock()

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of each text's token states, of unit length."""
        with self._tokenizing:
            tokens = self.tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        states = self.model(**tokens).last_hidden_state.float() * tokens["attention_mask"][..., None]
        return torch.nn.functional.normalize(states.sum(1), dim=-1).numpy()
