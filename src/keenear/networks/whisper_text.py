"""Whisper's tokens: the prompt that is forced, and text to labels and back."""

from collections.abc import Sequence
from pathlib import Path

import transformers
from tokenizers import Tokenizer

from keenear.core.errors import KeenearError
from keenear.core.files import write_whole
from keenear.core.model_folder import damaged
from keenear.networks.encoders import download

TOKENIZER_FILE = "tokenizer.json"


class WhisperText:
    """Every token below `end` is text, and every one above it a prompt or a time stamp."""

    def __init__(self, tokenizer: Tokenizer, stand_in: str) -> None:
        self._tokenizer = tokenizer
        names = ("endoftext", "startoftranscript", stand_in, "transcribe", "notimestamps")
        tokens: list[int] = []
        for name in names:
            if (token := tokenizer.token_to_id(f"<|{name}|>")) is None:
                raise KeenearError(
                    f"This Whisper has no token <|{name}|>; set whisper.stand_in to the code of "
                    "a language that it knows, such as sw."
                )
            tokens.append(token)
        self.end, *self.prompt = tokens

    @classmethod
    def pretrained(cls, source: str, stand_in: str) -> "WhisperText":
        path = download(source, lambda: transformers.utils.cached_file(source, TOKENIZER_FILE))
        if path is None:
            raise KeenearError(f"{source} has no {TOKENIZER_FILE}.")
        return cls.read(Path(path).parent, stand_in)

    @classmethod
    def read(cls, folder: Path, stand_in: str) -> "WhisperText":
        try:
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        except Exception as error:  # The library raises nothing narrower.
            raise damaged(folder / TOKENIZER_FILE) from error
        return cls(tokenizer, stand_in)

    def save(self, folder: Path) -> None:
        write_whole(folder / TOKENIZER_FILE, self._tokenizer.to_str())

    def encode(self, text: str) -> list[int]:
        """The text's own tokens: no start token, which the prompt has, and no end."""
        tokens: list[int] = self._tokenizer.encode(f" {text}", add_special_tokens=False).ids
        return tokens

    def decode(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        """The text, and for each of its characters the index of the token that began it."""
        text: str = self._tokenizer.decode(list(tokens))
        owners: list[int] = []
        # A letter such as ṱ spans several tokens, so tokens cannot be decoded one by one.
        for index in range(len(tokens)):
            reached = min(len(text), len(self._tokenizer.decode(list(tokens[: index + 1]))))
            owners += [index] * (reached - len(owners))
        return text, owners
