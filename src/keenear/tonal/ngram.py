"""An n-gram model of characters, with interpolated Kneser-Ney smoothing.

Characters, because a Bantu word is a string of morphemes: in a few hours of text most words
occur once, and a model of words would know none of the new ones.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from keenear.core.ctc import BLANK
from keenear.core.files import replacing
from keenear.core.model_folder import damaged

NGRAMS_FILE = "ngrams.safetensors"
SPACE = 1  # Its place in every vocabulary.
# A context is a string with one character for each token: quick to extend, slice and hash.
START = chr(BLANK) + chr(SPACE)
_GRAMS_HELD = 100_000

Integers = NDArray[np.int64]


class NgramModel:
    """`tables[k]` has the sorted (k+1)-grams, as numbers in base `tokens`, over their counts."""

    def __init__(self, tables: Sequence[Integers], tokens: int) -> None:
        self.tables, self.tokens, self.order = tables, tokens, len(tables)
        # A search reads a few numbers at a time, and numpy is slow at that.
        self._columns = [(grams.data, counts.data, _discount(counts)) for grams, counts in tables]
        self.follow = lru_cache(_GRAMS_HELD)(self._follow)
        self._followers = lru_cache(_GRAMS_HELD)(self._read_followers)

    @classmethod
    def build(cls, sentences: Iterable[str], vocabulary: Sequence[str], order: int) -> "NgramModel":
        """From normalised sentences. A character outside the vocabulary breaks the context."""
        tokens = len(vocabulary)
        order = min(order, int(62 / math.log2(tokens)))  # An n-gram must fit one integer.
        text = "".join(f"\n {sentence} " for sentence in sentences).ljust(order, "\n")
        lookup = np.full(0x110000, BLANK, np.int32)
        lookup[[ord(letter) for letter in vocabulary[1:]]] = range(1, tokens)
        stream = lookup[np.frombuffer(text.encode("utf-32-le"), "<u4")]
        stream = np.pad(stream, (order - 1, 0), constant_values=BLANK)
        grams = np.zeros(len(text), np.int64)
        for place in range(order):
            grams *= tokens
            grams += stream[place : place + len(grams)]
        tables = [np.stack(np.unique(grams, return_counts=True))]
        for length in range(order - 1, 0, -1):
            # A shorter n-gram counts the different characters that it follows, not its uses.
            tables.append(np.stack(np.unique(tables[-1][0] % tokens**length, return_counts=True)))
        return cls(tables[::-1], tokens)

    def _follow(self, gram: str) -> tuple[float, str]:
        """The probability of a gram's last token, and the context for the token after it.

        That context is the gram's longest end that the text has too; more would change nothing.
        """
        context, token = gram[:-1], ord(gram[-1])
        shorter, end = self.follow(gram[1:]) if context else (1 / self.tokens, gram)
        own, spare = self._followers(context)
        if token in own:
            return own[token] + spare * shorter, gram[1 - self.order :]
        return spare * shorter, end

    def _read_followers(self, context: str) -> tuple[dict[int, float], float]:
        """The share of each token seen after a context, and the share left to a shorter context."""
        first = 0
        for token in context:
            first = (first + ord(token)) * self.tokens
        grams, counts, discount = self._columns[len(context)]
        start = bisect_left(grams, first)
        end = bisect_left(grams, first + self.tokens, start, min(start + self.tokens, len(grams)))
        total = sum(counts[start:end])
        own = {grams[n] - first: (counts[n] - discount) / total for n in range(start, end)}
        return own, discount * len(own) / total if own else 1.0


def save_ngrams(models: Mapping[str, NgramModel], folder: Path) -> None:
    """One file for the models of all languages."""
    tensors = {
        f"{language}/{index}": table
        for language, model in models.items()
        for index, table in enumerate(model.tables)
    }
    with replacing(folder / NGRAMS_FILE) as draft:
        save_file(tensors, draft)
        draft.chmod(0o644)


def load_ngrams(folder: Path, orders: Mapping[str, int], tokens: int) -> dict[str, NgramModel]:
    try:
        tensors = load_file(folder / NGRAMS_FILE) if orders else {}
        return {
            language: NgramModel([tensors[f"{language}/{n}"] for n in range(order)], tokens)
            for language, order in orders.items()
        }
    except (OSError, SafetensorError, KeyError) as error:
        raise damaged(folder / NGRAMS_FILE) from error


def _discount(counts: Integers) -> float:
    """Ney's estimate, kept from the extremes that a tiny text gives."""
    once, twice = int((counts == 1).sum()), int((counts == 2).sum())
    return min(0.95, max(0.5, once / max(1, once + 2 * twice)))
