"""Run a model folder's ONNX network."""

from os import PathLike
from pathlib import Path

import onnxruntime

from keenear.core.audio import Floats
from keenear.core.model_folder import ONNX_FILE, ModelInfo, damaged


def open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Spinning threads take the core from the decoding that runs between calls.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


class OnnxRecogniser:
    """Samples in, CTC log-probabilities out. One clip a call, so none affects another.

    Safe to call from several threads. `threads` is for each call; 0 takes every core.
    """

    def __init__(self, folder: str | PathLike[str], info: ModelInfo, threads: int = 0) -> None:
        self._front_end = info.front_end
        path = Path(folder) / ONNX_FILE
        try:
            self._session = open_session(path, threads)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise damaged(path) from error
        if self._session.get_outputs()[0].shape[-1] != len(info.vocabulary):
            raise damaged(path)
        self.outputs: list[str] = [output.name for output in self._session.get_outputs()]

    def __call__(self, samples: Floats, **conditions: Floats) -> Floats:
        """`(frames, tokens)` for 16 kHz samples. `conditions` are the network's other inputs."""
        return self.run(samples, **conditions)[self.outputs[0]]

    def run(self, samples: Floats, **conditions: Floats) -> dict[str, Floats]:
        """Every output of the network, by name."""
        inputs = {"features": self._front_end(samples), **conditions}
        values = self._session.run(None, {name: value[None] for name, value in inputs.items()})
        return {name: value[0] for name, value in zip(self.outputs, values, strict=True)}
