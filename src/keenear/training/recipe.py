"""Recipes: TOML files of settings, which `--set` can change."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from keenear.core.errors import KeenearError
from keenear.core.model_folder import TaskName
from keenear.networks.shapes import EncoderSettings, HeadSettings, LoraSettings, Settings

RECIPE_FOLDER = Path(__file__).parent / "recipes"


class TrainingSettings(Settings):
    steps: NonNegativeInt = 0  # 0 leaves the length to `epochs`.
    epochs: PositiveInt = 1
    batch_s: PositiveFloat = 30  # Seconds of audio, padding included, in one pass.
    batches_per_step: PositiveInt = 1  # Over all processes; rounded up to a multiple of them.
    learning_rate: PositiveFloat = 1e-4
    head_learning_rate: PositiveFloat | None = None  # For all that is outside the encoder.
    warmup: float = Field(default=0.1, ge=0, le=1)  # The share of steps over which the rate rises,
    decay: float = Field(
        default=0.9, ge=0, le=1
    )  # and that over which it falls to zero at the end.
    weight_decay: float = Field(default=0.01, ge=0)
    clip_norm: PositiveFloat = 1.0
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    validate_every: NonNegativeInt = 0  # In steps; 0 means every epoch.
    patience: NonNegativeInt = 0  # Validations without a gain before stopping; 0 never stops.
    # End on the mean of the weights over this last share of the steps. Small batches leave each
    # step's weights leaning one way or another on voices unlike the training data.
    average: float = Field(default=0.0, ge=0, le=1)
    checkpoint_every_s: float = Field(default=120, ge=0)
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _one_way_to_end(self) -> "TrainingSettings":
        if self.patience and self.average:
            raise ValueError("patience keeps the best weights, so average must be 0")
        return self


class ExportSettings(Settings):
    int8: bool = False  # Kept only if it agrees with the unquantised network.
    half_weights: bool = False  # Store the weights for further training in 16 bits.


class Recipe(Settings):
    """What every recipe has. A task adds its own tables in a subclass."""

    name: str
    task: TaskName
    encoder: EncoderSettings = EncoderSettings()
    lora: LoraSettings = LoraSettings()
    head: HeadSettings = HeadSettings()
    training: TrainingSettings = TrainingSettings()
    export: ExportSettings = ExportSettings()

    def identity(self) -> str:
        """The settings that shape the weights; a run resumes only if they are unchanged."""
        free: dict[str, Any] = {"name": True, "export": True, "training": {"checkpoint_every_s"}}
        return self.model_dump_json(exclude=free, exclude_defaults=True)


AnyRecipe = TypeVar("AnyRecipe", bound=Recipe)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPE_FOLDER.glob("*.toml"))


def read_recipe(name: str, changes: Sequence[str] = ()) -> dict[str, Any]:
    """A built-in recipe or a TOML file, over any that it `extends`, with `key=value` changes."""
    tables = _read(name, ())
    for change in changes:
        key, equals, text = change.partition("=")
        if not equals:
            raise KeenearError(f"--set {change} needs the form key=value.")
        nested = _value(text.strip())
        for part in reversed(key.strip().split(".")):
            nested = {part: nested}
        tables = _merged(tables, nested)
    return tables


def check_recipe(kind: type[AnyRecipe], tables: dict[str, Any]) -> AnyRecipe:
    try:
        return kind.model_validate(tables)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            raise KeenearError(f"The recipe has no setting {key}; see docs/training.md.") from error
        reason = problem["msg"].removeprefix("Value error, ")
        what = f"The setting {key}" if key else "The recipe"
        raise KeenearError(f"{what} is wrong: {reason}.") from error


def _read(name: str, seen: tuple[Path, ...]) -> dict[str, Any]:
    path = RECIPE_FOLDER / f"{name}.toml" if name in recipe_names() else Path(name)
    path = seen[-1].parent / path if seen else path
    if not path.is_file():
        raise KeenearError(f"{name} is neither a file nor one of: {', '.join(recipe_names())}.")
    if path.resolve() in seen:
        raise KeenearError(f"{path} extends itself.")
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise KeenearError(f"{path} is not valid TOML: {error}.") from error
    parent = tables.pop("extends", None)
    inherited = _read(str(parent), (*seen, path.resolve())) if parent else {}
    return _merged(inherited, tables | {"name": path.stem})


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    tables = {k for k in over if isinstance(over[k], dict) and isinstance(base.get(k), dict)}
    return base | over | {key: _merged(base[key], over[key]) for key in tables}


def _value(text: str) -> Any:
    """A TOML value; anything else is a string, so that names need no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
