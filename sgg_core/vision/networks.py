"""What the pretrained networks share."""

import torch
from transformers import AutoConfig
from transformers.utils import logging

from sgg_core.vision.pretrained import WrongKind

logging.disable_progress_bar()  # loading takes a moment, and a download has its own


def check_kind(folder: str, *kinds: str) -> None:
    if (kind := AutoConfig.from_pretrained(folder).model_type) not in kinds:
        raise WrongKind(kind)


def use_onednn(network: torch.nn.Module, device: torch.device) -> None:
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
