"""Where torch runs: on a GPU if one works, unless SGG_LENS_DEVICE (which --device sets) says otherwise."""

from __future__ import annotations

import logging
import os
from typing import TYPE_CHECKING

from sgg_core.errors import InputError

if TYPE_CHECKING:
    import torch

VARIABLE = "SGG_LENS_DEVICE"
logger = logging.getLogger(__name__)

_failures: dict[str, str | None] = {"cpu": None}  # for each device that was tried: why it cannot run


def choose_device() -> torch.device:
    import torch  # commands that only read stored scores declare --device too

    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    asked = os.environ.get(VARIABLE)
    name = asked or next(kind for kind, count in present.items() if count)
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"  # torchrun gives each process its own
    kind, _, index = name.partition(":")
    if not ((index or "0").isdecimal() and int(index or 0) < present.get(kind, 0)):
        available = ["cpu", *["mps"] * present["mps"], *(f"cuda:{i}" for i in range(present["cuda"]))]
        advice = " Start one process for each GPU." if "LOCAL_RANK" in os.environ else ""
        raise InputError(f"There is no device {name!r} here. Choose from {', '.join(available)}.{advice}")

    device = torch.device(kind, int(index or 0)) if kind == "cuda" else torch.device(kind)
    if str(device) not in _failures:
        _failures[str(device)] = _failure_on(device)
        if _failures[str(device)] and not asked:
            logger.warning(fallback_note())
    if (failure := _failures[str(device)]) and asked:
        raise InputError(
            f"The device {device} cannot run ({failure}). Use --device cpu, or update its driver."
        )
    return torch.device("cpu") if failure else device


def fallback_note() -> str | None:
    """Why the CPU is used although there is a GPU, once a network has had to run. It loads no torch."""
    notes = (
        f"The GPU {name} cannot run ({why}), so the CPU is used." for name, why in _failures.items() if why
    )
    return None if os.environ.get(VARIABLE) else next(notes, None)


def _failure_on(device: torch.device) -> str | None:
    """An old driver or card is counted like any other, and fails only when it is given work."""
    import torch

    try:
        ones = torch.ones(2, 2, device=device)
        (ones @ ones).sum().item()
    except Exception as error:  # torch has several types for this
        return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return None
