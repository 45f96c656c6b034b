"""What a tonal model folder says about its own use."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from keenear.core.model_folder import INFO_FILE, ModelInfo, damaged, read_model_info
from keenear.tonal.beam import Fusion
from keenear.tonal.conditioning import Conditioning

Output = Literal["ctc", "decoder"]


class ModelSettings(BaseModel):
    model_config = ConfigDict(frozen=True)

    output: Output
    languages: tuple[str, ...]  # Those it was trained on.
    strip_tone_marks: bool
    piece_s: tuple[float, float]
    conditioning: Conditioning
    ngrams: dict[str, Fusion] = {}  # Only for the languages whose dev data it helped.


def read_tonal_model(folder: Path) -> tuple[ModelInfo, ModelSettings]:
    info = read_model_info(folder, "tonal")
    try:
        return info, ModelSettings.model_validate(info.settings)
    except ValidationError as error:
        raise damaged(folder / INFO_FILE) from error
