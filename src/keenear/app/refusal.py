"""A request that the app turns down, explained in the reader's language."""

from pathlib import Path

from keenear.core.errors import KeenearError
from keenear.screening.phrases import Phrases, load_phrases

DATA = Path(__file__).parent / "data"


def page_phrases(lang: str) -> Phrases:
    return load_phrases(lang, DATA / "pages")


class RefusalError(KeenearError):
    """`key` names a text under `error` in data/pages.*.toml, and `values` fill it."""

    def __init__(self, key: str, status: int = 400, **values: object) -> None:
        self.key, self.status, self.values = key, status, values
        super().__init__(self.sentence("en"))

    def sentence(self, lang: str) -> str:
        return page_phrases(lang)(f"error.{self.key}", **self.values)
