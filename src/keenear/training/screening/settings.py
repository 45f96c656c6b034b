"""The tables that a screening recipe adds."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from keenear.networks.shapes import Settings
from keenear.training.augment import AugmentSettings
from keenear.training.recipe import Recipe

BUNDLED = "bundled"
FLAT_START = "flat-start"


class DataSettings(Settings):
    dev_share: float = Field(
        default=0.15, ge=0, lt=0.5
    )  # Of the speakers, where no split is given.
    test_share: float = Field(default=0.15, ge=0, lt=0.5)
    brackets: bool = False  # Whether the network has the 12 bracketed tokens.
    segmenter: str = BUNDLED  # Or "flat-start", or a model folder.


class ExampleSettings(Settings):
    """How recordings become examples. All but the first two are probabilities."""

    per_epoch: NonNegativeInt = 0  # Drawn at random; 0 takes each recording once.
    balance: float = Field(default=0.0, ge=0, le=1)  # 1 draws every phone equally often.
    cut: float = Field(default=0.0, ge=0, le=1)  # Take a word or two, not the whole recording.
    shuffle: float = Field(default=0.0, ge=0, le=1)  # Make that cut a non-word of two fragments.
    splice: float = Field(default=0.0, ge=0, le=1)  # Swap a sibilant for another of the speaker's.


class LossSettings(Settings):
    """Weights beside that of CTC, which is 1."""

    frames: NonNegativeFloat = 0.0  # Name the phone of every 10 ms.
    rivals: NonNegativeFloat = 0.0  # Beat the same word with one sibilant changed.


class ScreeningRecipe(Recipe):
    start_from: str = ""  # "bundled" or a model folder, in place of `encoder.name` and `head`.
    data: DataSettings = DataSettings()
    examples: ExampleSettings = ExampleSettings()
    augment: AugmentSettings = AugmentSettings()
    loss: LossSettings = LossSettings()

    @model_validator(mode="after")
    def _one_starting_point(self) -> "ScreeningRecipe":
        shaped = self.encoder.name or self.encoder.layers or "head" in self.model_fields_set
        if self.start_from and shaped:
            raise ValueError("start_from fixes the encoder and the head, so they cannot be set")
        return self

    @property
    def needs_bounds(self) -> bool:
        return bool(self.examples.cut or self.examples.splice or self.loss.frames)
