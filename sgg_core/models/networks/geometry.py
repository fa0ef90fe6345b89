"""Boxes as numbers that a network can use. Boxes come as fractions of their image's width and height."""

import torch
from torch import Tensor

OBJECT_FEATURES = 13
PAIR_FEATURES = 32
_SMALLEST_SIDE = 2e-3


def object_geometry(boxes: Tensor, aspects: Tensor) -> Tensor:
    """(images, n, 4) and each image's width over height → (images, n, OBJECT_FEATURES)."""
    size = (boxes[..., 2:] - boxes[..., :2]).clamp_min(_SMALLEST_SIDE)
    centre = boxes[..., :2] + size / 2
    log_size = size.log()
    log_aspect = aspects.log()[:, None, None].expand(-1, boxes.shape[1], 1)
    shape = log_size[..., :1] - log_size[..., 1:] + log_aspect
    area = size.prod(-1, keepdim=True).sqrt()
    positions = torch.cat([boxes, centre, size, area], -1)
    return torch.cat([positions * 4 - 2, log_size + 1.5, shape * 1.5, log_aspect * 2], -1)


def pair_geometry(boxes: Tensor, labels: Tensor) -> Tensor:
    """(images, n, 4) → (images, n subjects, n objects, PAIR_FEATURES)."""
    images, n, _ = boxes.shape
    # Features first, so that each operation runs along one long row.
    corners = boxes.permute(2, 0, 1)
    subject = corners[..., None].expand(4, images, n, n).reshape(2, 2, -1)  # low and high; x and y; pairs
    target = corners[:, :, None].expand(4, images, n, n).reshape(2, 2, -1)
    subject_size = (subject[1] - subject[0]).clamp_min(_SMALLEST_SIDE)
    target_size = (target[1] - target[0]).clamp_min(_SMALLEST_SIDE)

    overlap = torch.minimum(subject[1], target[1]) - torch.maximum(subject[0], target[0])
    union = subject_size + target_size - overlap
    shared = overlap.clamp_min(0)
    shared_area, subject_area, target_area = (s[0] * s[1] for s in (shared, subject_size, target_size))
    shift = (subject - target).mean(0)
    shares = [
        shared / subject_size,
        shared / target_size,
        shared_area / subject_area,
        shared_area / target_area,
        shared_area / (subject_area + target_area - shared_area),
        (labels[:, :, None] == labels[:, None]).flatten().float(),
    ]
    ratios = [  # unbounded, so compressed below
        (subject - target.mean(0)) / target_size,
        (target - subject.mean(0)) / subject_size,
        (subject - target) / union * 2,
        shift / union * 2,
        shift[0].abs() / union[0] * 2,
        (shift[0].square() + shift[1].square()).sqrt() * 2,
        (subject[1, 1] - target[0, 1]) / subject_size[1],  # how far the subject's foot is below the top
        (target[1, 1] - subject[0, 1]) / target_size[1],
        overlap / torch.minimum(subject_size, target_size),
    ]

    def rows(parts: list[Tensor]) -> Tensor:
        return torch.cat([part.reshape(-1, images * n * n) for part in parts])

    signed = rows(ratios) * 2
    features = [
        rows(shares) * 2 - 1,
        signed.abs().add_(1).log_().copysign_(signed),
        (subject_size / target_size).log(),
        union * 4 - 2,
    ]
    return rows(features).T.reshape(images, n, n, PAIR_FEATURES)
