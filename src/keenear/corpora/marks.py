"""Take annotators' marks out of a transcript, leaving its spelling as it is."""

import re

from keenear.core.tables import composed

# At most two words, so that a stray bracket cannot swallow a sentence.
_MARK = re.compile(r"\[\s*[^\[\]\s]+(?:\s+[^\[\]\s]+)?\s*\]")
# A known mark that lost one bracket; any other stray bracket goes alone, and its word stays.
_HALF_MARK = re.compile(r"(?i)\[(?:cs|um|pause|s)\b|\b(?:cs|um|pause)\]|[\[\]]")
_MISSING_WORDS = re.compile(r"\[\s*\?|\?\s*\]")


def has_missing_words(transcript: str) -> bool:
    """Whether it has `[?]`, which stands for speech that nobody could write down."""
    return bool(_MISSING_WORDS.search(transcript))


def clean_marks(transcript: str) -> str:
    text = _HALF_MARK.sub(" ", _MARK.sub(" ", transcript)).replace("_", " ")  # H_I_V
    # Nobody says these at the start, and a spreadsheet would take the cell for a formula.
    return composed(" ".join(text.split())).lstrip("=+-@ ")
