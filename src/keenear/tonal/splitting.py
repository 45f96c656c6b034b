"""Share a long recording's transcript among its pieces by forced alignment."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from keenear.core.audio import Floats
from keenear.core.ctc import force_align
from keenear.tonal.ngram import SPACE


def share_text(text: str, pieces: Sequence[Floats], vocabulary: Sequence[str]) -> list[str]:
    """The part of normalised `text` that is spoken in each piece, given their CTC output.

    Pieces are cut in pauses, so the text nearly always parts between words. Where a cut fell
    inside a word, each piece gets its own letters.
    """
    tokens = {letter: index for index, letter in enumerate(vocabulary)}
    known = [place for place, letter in enumerate(text) if letter in tokens]
    # No network writes a space at the edge of a piece, so a frame between them offers one.
    seam = np.full((1, len(vocabulary)), -1e4, np.float32)
    seam[0, : SPACE + 1] = np.log(0.5)
    log_probs = np.concatenate([part for piece in pieces for part in (piece, seam)])
    starts = [letter.start for letter in force_align(log_probs, [tokens[text[p]] for p in known])]
    seams = np.cumsum([len(piece) + 1 for piece in pieces[:-1]])
    cuts = [[*known, len(text)][index] for index in np.searchsorted(starts, seams)]
    return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]
