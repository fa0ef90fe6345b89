"""Label embeddings that start from what a text encoder knows of the class names."""

from functools import lru_cache

import torch
from torch import Tensor

from sgg_core.errors import InputError
from sgg_core.models.recipe import TEXT_ENCODER


def name_embeddings(names: tuple[str, ...], encoder: str, width: int, seed: int) -> Tensor:
    """(classes, width), with unit variance: the names' principal components, randomly rotated."""
    vectors = encode_names(names, encoder)
    left, strengths, _ = torch.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    components = (left * strengths)[:, :width]
    rotation = torch.empty(components.shape[1], width)
    embeddings = components @ torch.nn.init.orthogonal_(
        rotation, generator=torch.Generator().manual_seed(seed)
    )
    return embeddings / embeddings.std().clamp_min(1e-9)


@lru_cache(maxsize=1)
def encode_names(names: tuple[str, ...], encoder: str) -> Tensor:
    """(classes, D), each of unit length."""
    from transformers import AutoModel, AutoTokenizer

    try:
        tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    except (OSError, ValueError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"The text encoder {encoder!r} could not be loaded: {reason}") from error
    try:
        tokens = tokenizer(list(names), padding=True, truncation=True, return_tensors="pt")
        with torch.no_grad():
            states = model(**tokens).last_hidden_state.float() * tokens["attention_mask"][..., None]
    except (AttributeError, TypeError, ValueError) as error:  # it wants pictures or a decoder, or cannot pad
        raise InputError(f"{encoder!r} is no plain text encoder. Choose one like {TEXT_ENCODER}.") from error
    return torch.nn.functional.normalize(states.sum(1), dim=-1)
