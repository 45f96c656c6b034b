"""The settings that describe a network. No torch, so that recipes are checked before it loads."""

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, model_validator


class Settings(BaseModel):
    """A table of a recipe. A key that it does not know is an error, not ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class EncoderSettings(Settings):
    name: str = ""  # On the Hugging Face hub, or a folder.
    layers: NonNegativeInt = 0  # Keep only the first so many; 0 keeps all.
    unfrozen_layers: int = Field(
        default=-1, ge=-1
    )  # Train only the last so many; -1 trains everything.
    window: NonNegativeInt = 0  # Whisper only: frames of attention on each side; 0 for all.
    dropout: float | None = Field(default=None, ge=0, lt=1)  # In place of the encoder's own.


class LoraSettings(Settings):
    rank: NonNegativeInt = 0  # 0 turns LoRA off.
    alpha: PositiveInt = 64
    dropout: float = Field(default=0.1, ge=0, lt=1)


class HeadSettings(Settings):
    """What stands between the encoder and the CTC layer."""

    post_encoder_layers: NonNegativeInt = 0
    width: PositiveInt = 768
    feed_forward: PositiveInt = 1536
    heads: PositiveInt = 12
    dropout: float = Field(default=0.1, ge=0, lt=1)
    local_mixers: NonNegativeInt = 0

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> "HeadSettings":
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self
