"""Write a trained network into a model folder, and read it back for more training."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from keenear.core.audio import MODEL_RATE_HZ, Floats
from keenear.core.errors import KeenearError
from keenear.core.files import replacing
from keenear.core.model_folder import ONNX_FILE, WEIGHTS_FILE, ModelInfo, damaged
from keenear.core.runtime import OnnxRecogniser
from keenear.training.graphs import round_to_int8, side_files, trace

_TOLERANCE = 2e-3  # In probability.


def save_weights(network: nn.Module, folder: Path, *, half: bool = False) -> None:
    tensors = {
        name: tensor.to("cpu", torch.float16 if half else tensor.dtype, copy=True).contiguous()
        for name, tensor in network.state_dict().items()
    }
    with replacing(folder / WEIGHTS_FILE) as draft:
        save_file(tensors, draft)
        draft.chmod(0o644)


def load_weights(network: nn.Module, folder: Path) -> None:
    try:
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise damaged(folder / WEIGHTS_FILE) from error


def export_onnx(
    network: nn.Module,
    info: ModelInfo,
    folder: Path,
    outputs: Sequence[str] = ("log_probs",),
    conditions: Callable[[Floats], dict[str, Floats]] = lambda samples: {},
) -> None:
    """Export `network(features, **conditions)`, with LoRA already merged, for one clip a call.

    The result is compared with torch at a length other than the traced one. A condition with
    two or more axes is taken to have time as its first.
    """
    network = network.cpu().eval()
    rng = np.random.default_rng(0)
    traced, other = (rng.normal(0, 0.1, int(s * MODEL_RATE_HZ)).astype("f") for s in (1.0, 2.37))

    def tensors(samples: Floats) -> dict[str, torch.Tensor]:
        inputs = {"features": info.front_end(samples), **conditions(samples)}
        return {name: torch.tensor(value)[None] for name, value in inputs.items()}

    trace(network, tensors(traced), outputs, folder / ONNX_FILE)
    with torch.no_grad():
        expected = network.eval()(**tensors(other))[0][0].exp().numpy()
    found = np.exp(OnnxRecogniser(folder, info)(other, **conditions(other)))
    if found.shape != expected.shape or not np.allclose(found, expected, atol=_TOLERANCE):
        raise KeenearError("The exported network differs from the trained one; please report this.")


def quantise(folder: Path, agrees: Callable[[Path], bool]) -> bool:
    """Turn the folder's matrix products to int8 if `agrees` accepts a folder with that network."""
    path = folder / ONNX_FILE
    with TemporaryDirectory(dir=folder) as scratch:
        round_to_int8(path, Path(scratch) / ONNX_FILE)
        accepted = agrees(Path(scratch))
        if accepted:
            unused = side_files(path)
            (Path(scratch) / ONNX_FILE).replace(path)
            for file in unused:
                file.unlink()
    return accepted
