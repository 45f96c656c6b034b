"""Word and character errors between normalised texts."""

from collections.abc import Iterable

from rapidfuzz.distance import Levenshtein


def word_errors(reference: str, heard: str) -> tuple[int, int]:
    """Edits, and the words of the reference."""
    words = reference.split()
    return Levenshtein.distance(words, heard.split()), len(words)


def character_errors(reference: str, heard: str) -> tuple[int, int]:
    return Levenshtein.distance(reference, heard), len(reference)


def pooled(counts: Iterable[tuple[int, int]]) -> float:
    """All the errors over all the words: a mean of rates would overweigh short utterances."""
    counts = list(counts)
    return sum(errors for errors, _ in counts) / max(1, sum(total for _, total in counts))
