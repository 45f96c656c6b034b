"""The numbers that turn evidence into verdicts. Each model folder stores its own."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from keenear.core.model_folder import INFO_FILE, ModelInfo, damaged
from keenear.screening.phones import ErrorType

Rule = Literal["rivals", "paper"]


class Thresholds(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # The log-likelihood by which each kind of rival must beat the prompt.
    place: float = 3.0
    voicing: float = 4.0
    manner: float = 4.0
    stopping: float = 4.0
    omission: float = 5.0
    other: float = 6.0
    # Above this misfit the recording is of a different word.
    misfit: float = 4.0
    # Under the paper's rule, a bracketed token with less confidence is held back.
    confidence: float = 0.7

    def margin(self, kind: ErrorType) -> float:
        return float(getattr(self, kind))

    @classmethod
    def of(cls, info: ModelInfo, folder: Path) -> "Thresholds":
        try:
            return cls.model_validate(info.settings["thresholds"])
        except (KeyError, ValidationError) as error:
            raise damaged(folder / INFO_FILE) from error
