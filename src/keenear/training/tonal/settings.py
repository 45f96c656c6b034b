"""The tables that a tonal recipe adds."""

from pathlib import Path

from platformdirs import user_cache_path
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from keenear.networks.shapes import Settings
from keenear.networks.tonal_shapes import CtcSettings, ToneSettings, WhisperSettings
from keenear.tonal.curriculum import Order
from keenear.tonal.model_settings import Output
from keenear.tonal.pieces import MAX_PIECE_S
from keenear.training.augment import AugmentSettings
from keenear.training.recipe import Recipe


class DataSettings(Settings):
    strip_tone_marks: bool = False
    dev_share: float = Field(default=0.05, gt=0, lt=0.5)  # Of each language that has no dev rows.
    # Longer recordings are cut at the first pause after the first number of seconds.
    piece_s: tuple[float, float] = (2.0, 20.0)
    augmented_copies: NonNegativeInt = 0  # Of each clip, made once by `augment` and cached.

    @field_validator("piece_s")
    @classmethod
    def _fits(cls, piece_s: tuple[float, float]) -> tuple[float, float]:
        if not (0.5 <= piece_s[0] <= piece_s[1] and 2 <= piece_s[1] <= MAX_PIECE_S):
            raise ValueError(f"give a shortest from 0.5 s and a longest from 2 to {MAX_PIECE_S} s")
        return piece_s


class CurriculumSettings(Settings):
    order: Order = "none"
    scorer: str = ""  # A CTC model folder that scores and aligns; without it one is trained,
    scorer_share: float = Field(default=0.5, gt=0, le=1)  # for this share of the recipe's steps.


class NgramSettings(Settings):
    order: int = Field(default=8, ge=0, le=12)  # In characters; under 2 there is no n-gram model.
    beam: PositiveInt = 32
    text: str | dict[str, str] = ""  # A file of more text, or one for each language.


class TonalRecipe(Recipe):
    output: Output = "ctc"
    zero_shot: bool = False  # Write Whisper's own weights, untrained, as a baseline.
    mms_adapter: str = ""  # The language whose adapter an MMS encoder starts from.
    cache: str = ""  # A folder that runs share; by default the user's cache folder.
    data: DataSettings = DataSettings()
    augment: AugmentSettings = AugmentSettings()
    tone: ToneSettings = ToneSettings()
    curriculum: CurriculumSettings = CurriculumSettings()
    ctc: CtcSettings = CtcSettings()
    whisper: WhisperSettings = WhisperSettings()
    ngram: NgramSettings = NgramSettings()

    @property
    def cache_folder(self) -> Path:
        return Path(self.cache).expanduser() if self.cache else user_cache_path("keenear")

    @property
    def frozen(self) -> bool:
        """Whether the encoder's output never changes, and so is cached."""
        return self.encoder.unfrozen_layers == 0 and not self.lora.rank

    @property
    def learns_from_int8(self) -> bool:
        """On a CPU, a model that may ship in int8 learns from int8, which is twice as fast too."""
        return self.frozen and self.output == "ctc" and self.export.int8

    def identity(self) -> str:
        shaping = Recipe.identity(self.model_copy(update={"cache": "", "ngram": NgramSettings()}))
        return f"{shaping} int8" if self.learns_from_int8 else shaping
