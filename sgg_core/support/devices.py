"""Where torch runs: on a GPU if there is one, unless SGG_LENS_DEVICE (which --device sets) says otherwise."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from sgg_core.errors import InputError

if TYPE_CHECKING:
    import torch

VARIABLE = "SGG_LENS_DEVICE"


def choose_device() -> torch.device:
    import torch  # commands that only read stored scores declare --device too

    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    name = os.environ.get(VARIABLE) or next(kind for kind, count in present.items() if count)
    kind, _, index = name.partition(":")
    if kind == "cuda" and not index:
        index = os.environ.get("LOCAL_RANK", "0")  # torchrun gives each process its own
    if not ((index or "0").isdecimal() and int(index or 0) < present.get(kind, 0)):
        available = ["cpu", *["mps"] * present["mps"], *(f"cuda:{i}" for i in range(present["cuda"]))]
        raise InputError(f"There is no device {name!r} here. Choose from {', '.join(available)}.")
    return torch.device(kind, int(index)) if kind == "cuda" else torch.device(kind)
