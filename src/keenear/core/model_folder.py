"""The model folder: all that passes from training to use."""

import json
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from keenear.core.errors import KeenearError
from keenear.core.features import FrontEnd
from keenear.core.files import write_whole

FORMAT_VERSION = 1
INFO_FILE = "model.json"
ONNX_FILE = "model.onnx"
WEIGHTS_FILE = "weights.safetensors"
CARD_FILE = "README.md"

TaskName = Literal["screening", "tonal"]


class ModelInfo(BaseModel):
    """The contents of `model.json`."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    task: TaskName
    vocabulary: tuple[str, ...]
    front_end: FrontEnd
    network: dict[str, Any]  # Enough to rebuild the torch module without a download.
    settings: dict[str, Any] = {}  # The task's own, such as thresholds.

    def save(self, folder: Path) -> None:
        write_whole(folder / INFO_FILE, self.model_dump_json(indent=1) + "\n")


def read_model_info(folder: str | PathLike[str], task: TaskName | None = None) -> ModelInfo:
    """Read a folder's `model.json`, refusing a damaged or newer one or one for another task."""
    path = Path(folder) / INFO_FILE
    if not path.is_file():
        raise KeenearError(f"{folder} is not a model folder: it has no {INFO_FILE}.")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise KeenearError(f"{folder} was made by a newer keenear; upgrade to use it.")
        info = ModelInfo.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path) from error
    if task and info.task != task:
        raise KeenearError(f"{folder} holds a {info.task} model, and this needs a {task} model.")
    return info


def damaged(path: Path) -> KeenearError:
    return KeenearError(f"{path} is missing or damaged; copy the model folder again or retrain.")
