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
    from sgg_core.vision.sentences import Sentences

    try:
        network = Sentences(encoder)
    except (OSError, ValueError) as error:
        reason = " ".join(str(error).split())
        raise InputError(
            f"The text encoder {encoder!r} could not be loaded. Check its name. ({reason})"
        ) from error
    try:
        return torch.from_numpy(network.embed(names))
    except (AttributeError, TypeError, ValueError) as error:  # it wants pictures or a decoder, or cannot pad
        raise InputError(f"{encoder!r} is no plain text encoder. Choose one like {TEXT_ENCODER}.") from error
