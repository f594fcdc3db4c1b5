"""A fine-tuned model stored as its difference from a base checkpoint."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from mediastance.models import ModelError
from mediastance.models.hub import ADAPTER_FILE


@dataclass
class Adapter:
    base: str
    revision: str
    factors: dict[str, tuple[Tensor, Tensor]] = field(default_factory=dict)
    """By parameter name, the matrices `up` and `down` whose product is added to the base's parameter."""
    replaced: set[str] = field(default_factory=set)
    """The names of the parameters that are stored whole."""

    @torch.no_grad()
    def add_update(self, model: nn.Module, name: str, up: Tensor, down: Tensor) -> None:
        # Rounding before the merge makes the model in memory equal to the one that is saved.
        up, down = up.detach().cpu().half(), down.detach().cpu().half()
        weight = model.get_parameter(name)
        weight.addmm_(up.to(weight), down.to(weight))
        if name in self.factors:
            earlier_up, earlier_down = self.factors[name]
            up, down = torch.cat([earlier_up, up], 1), torch.cat([earlier_down, down])
        self.factors[name] = up, down

    def save(self, model: nn.Module, directory: Path) -> None:
        tensors = {name: model.get_parameter(name).detach().cpu() for name in self.replaced}
        for name, (up, down) in self.factors.items():
            tensors |= {f"{name}.up": up.clone(), f"{name}.down": down.clone()}
        directory.mkdir(parents=True, exist_ok=True)
        # One metadata key, because safetensors writes several in an order that varies.
        save_file(tensors, directory / ADAPTER_FILE, {"base": f"{self.base}@{self.revision}"})

    @classmethod
    def read(cls, directory: Path) -> tuple[Self, dict[str, Tensor]]:
        """Return an empty adapter that names the base, and the tensors to `apply` to that base."""
        try:
            with safe_open(directory / ADAPTER_FILE, "pt") as file:
                base, _, revision = file.metadata()["base"].rpartition("@")
                return cls(base, revision), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, KeyError, TypeError) as error:
            raise ModelError(f"{directory / ADAPTER_FILE} is damaged; restore it from a backup") from error

    @torch.no_grad()
    def apply(self, model: nn.Module, tensors: dict[str, Tensor]) -> None:
        for key, tensor in tensors.items():
            name, _, suffix = key.rpartition(".")
            if suffix == "up":
                self.add_update(model, name, tensor, tensors[f"{name}.down"])
            elif suffix != "down":
                model.get_parameter(key).copy_(tensor)
                self.replaced.add(key)
