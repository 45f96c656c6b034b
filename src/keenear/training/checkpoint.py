"""One file that holds all that a killed run needs in order to go on."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from keenear.core.errors import KeenearError
from keenear.core.files import remove_drafts, replacing

CHECKPOINT_FILE = "checkpoint.safetensors"
CHECKPOINT_VERSION = 1


@dataclass
class Standing:
    """How far a run has come."""

    step: int = 0
    stopped: bool = False
    best_score: float | None = None
    best_step: int = 0
    stale: int = 0  # Validations since the best.
    scaler: dict[str, float] = field(default_factory=dict)


def trainable(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in network.named_parameters() if tensor.requires_grad}


class Checkpoint:
    """`identity` stands for the recipe and the data: another run's checkpoint is refused."""

    def __init__(
        self, folder: Path, identity: str, network: nn.Module, optimiser: torch.optim.Optimizer
    ) -> None:
        self.path = folder / CHECKPOINT_FILE
        self.standing = Standing()
        self.best: dict[str, Tensor] = {}
        self._identity, self._weights, self._optimiser = identity, trainable(network), optimiser

    def keep_as_best(self) -> None:
        self.best = {name: w.detach().to("cpu", copy=True) for name, w in self._weights.items()}

    def average_into_best(self, count: int) -> None:
        """Make `best` the mean of these weights and the `count - 1` before them."""
        if count == 1:
            self.keep_as_best()
        for name, mean in self.best.items():
            mean.lerp_(self._weights[name].detach().cpu(), 1 / count)

    def use_best(self) -> None:
        self._assign(self.best)

    def save(self) -> None:
        tensors = {f"weights/{name}": tensor for name, tensor in self._weights.items()}
        tensors |= {f"best/{name}": tensor for name, tensor in self.best.items()}
        for index, state in self._optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in state.items()}
        notes = {
            "version": str(CHECKPOINT_VERSION),
            "identity": self._identity,
            "standing": json.dumps(asdict(self.standing)),
        }
        try:
            remove_drafts(self.path)
            with replacing(self.path) as draft:
                save_file(
                    {k: v.detach().cpu().contiguous() for k, v in tensors.items()}, draft, notes
                )
        except (OSError, SafetensorError) as error:
            raise KeenearError(
                f"The checkpoint could not be written ({error}). The last one is unharmed; "
                "free some space and run the same command again."
            ) from error

    def resume(self) -> None:
        """Take up the saved state, if there is one."""
        if not self.path.exists():
            return
        parts: dict[str, dict[str, Tensor]] = {"weights": {}, "best": {}, "optimiser": {}}
        try:
            with safe_open(self.path, "pt") as file:
                notes = file.metadata()
                if int(notes["version"]) > CHECKPOINT_VERSION:
                    raise KeenearError(f"{self.path} is from a newer keenear; upgrade to resume.")
                if notes["identity"] != self._identity:
                    raise KeenearError(
                        f"{self.path.parent} holds a run with other settings or data; "
                        "choose another --out."
                    )
                for key in file.keys():  # noqa: SIM118 (the file is not a mapping)
                    part, _, name = key.partition("/")
                    parts[part][name] = file.get_tensor(key).clone()
        except (SafetensorError, KeyError, TypeError) as error:
            raise KeenearError(f"{self.path} is damaged; delete it to start again.") from error
        self.standing, self.best = Standing(**json.loads(notes["standing"])), parts["best"]
        self._assign(parts["weights"])
        state: dict[int, dict[str, Tensor]] = {}
        for key, tensor in parts["optimiser"].items():
            index, _, name = key.partition("/")
            state.setdefault(int(index), {})[name] = tensor
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})

    @torch.no_grad()
    def _assign(self, weights: dict[str, Tensor]) -> None:
        for name, tensor in weights.items():
            self._weights[name].copy_(tensor)
