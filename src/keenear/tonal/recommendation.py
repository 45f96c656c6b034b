"""The file in a comparison's folder that names a model for each language."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from keenear.core.errors import KeenearError
from keenear.core.files import write_whole
from keenear.tonal.languages import UNKNOWN, language_code

RECOMMENDATION_FILE = "recommendation.json"
_FOLDERS = TypeAdapter(dict[str, str])


def save_recommendation(folders: Mapping[str, str], comparison: Path) -> None:
    write_whole(
        comparison / RECOMMENDATION_FILE, _FOLDERS.dump_json(dict(folders), indent=1) + b"\n"
    )


def model_for(folder: Path, language: str | None) -> Path:
    """A model folder itself, or the model that a comparison's folder recommends."""
    path = folder / RECOMMENDATION_FILE
    if not path.is_file():
        return folder
    try:
        folders = _FOLDERS.validate_json(path.read_bytes())
    except ValidationError as error:
        raise KeenearError(f"{path} is damaged; run keenear compare again.") from error
    code = language_code(language)
    if code == UNKNOWN and len(folders) == 1:
        [code] = folders
    if code not in folders:
        asked = "depends on the language" if code == UNKNOWN else f"has no model for {code}"
        raise KeenearError(f"{folder} {asked}; give --language, one of: {', '.join(folders)}.")
    return folder / folders[code]
