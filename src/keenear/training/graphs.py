"""ONNX graphs of torch networks, in full precision and in int8."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn


def trace(
    network: nn.Module, inputs: dict[str, Tensor], outputs: Sequence[str], path: Path
) -> None:
    """Write the graph of `network(**inputs)` for one clip, of any length, a call."""
    timed = [name for name, tensor in inputs.items() if tensor.ndim > 2] + list(outputs)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        # The tracing exporter takes a second where the default takes half a minute.
        torch.onnx.export(
            _ByPosition(network, list(inputs)).eval(),
            tuple(inputs.values()),
            str(path),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: {1: f"{name}_length"} for name in timed},
            opset_version=20,
            dynamo=False,
        )


def side_files(path: Path) -> set[Path]:
    """A graph over 2 GB keeps its weights in files beside it."""
    weights = onnx.load(path, load_external_data=False).graph.initializer
    notes = (note for weight in weights for note in weight.external_data)
    return {path.with_name(note.value) for note in notes if note.key == "location"}


def round_to_int8(source: Path, target: Path) -> None:
    # In W2V-BERT this one small product would cause more error than any other.
    exact = [
        node.name
        for node in onnx.load(source, load_external_data=False).graph.node
        if "feature_projection" in node.name
    ]
    logging.disable(logging.WARNING)  # It advises a preprocessing step that gains nothing here.
    try:
        quantize_dynamic(
            source,
            target,
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=exact,
            per_channel=True,
            reduce_range=True,  # Processors without VNNI saturate on full-range weights.
        )
    finally:
        logging.disable(logging.NOTSET)


class _ByPosition(nn.Module):
    def __init__(self, network: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, *inputs: Tensor) -> object:
        return self.network(**dict(zip(self.names, inputs, strict=True)))
