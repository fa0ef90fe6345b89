"""The backbones, one a file. Each is named here by its module and class, so listing them loads no torch."""

from dataclasses import dataclass
from importlib import import_module


@dataclass(frozen=True)
class Backbone:
    title: str
    module: str
    class_name: str
    learned: bool = True  # by gradient descent; otherwise by counting

    def load(self) -> type:
        return getattr(import_module(f".{self.module}", __name__), self.class_name)


BACKBONES = {
    "transformer": Backbone("Transformer", "transformer", "Transformer"),
    "motifs": Backbone("Motifs", "motifs", "Motifs"),
    "vctree": Backbone("VCTree", "vctree", "VCTree"),
    "frequency": Backbone("Frequency baseline", "frequency", "FrequencyBaseline", learned=False),
}
