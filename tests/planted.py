"""A hearing with a planted transcript, to test decisions apart from any network."""

import numpy as np

from keenear.core.ctc import greedy_decode
from keenear.core.speech import Speech
from keenear.screening.hearing import PLAIN_VOCABULARY, Hearing
from keenear.screening.phones import bare


def hearing_of(said, brackets=False, edges_db=(-40, -40)):
    """`said` has phones or bracketed tokens, `a|b` for a sound between two, and `/` for a pause."""
    words = said.split()
    posteriors = np.full((5 * len(words) + 10, len(PLAIN_VOCABULARY)), 1e-7)
    posteriors[:, 0] = 1
    for place, word in enumerate(words):
        if word != "/":
            posteriors[7 + 5 * place, 0] = 1e-7
            for order, token in enumerate(word.split("|")):
                posteriors[7 + 5 * place, PLAIN_VOCABULARY.index(bare(token))] = 0.3**order
    log_probs = np.log(posteriors / posteriors.sum(axis=1, keepdims=True)).astype("f")
    pauses_s = [0.14 + 0.1 * place for place, word in enumerate(words) if word == "/"]
    edges_s = [0.1, *pauses_s, len(posteriors) * 0.02]
    stretches = tuple(zip(edges_s, edges_s[1:], strict=False))  # noqa: RUF007
    speech = Speech(np.zeros(len(posteriors) * 320, "f"), 1.0, stretches, -20, 40, edges_db)
    tokens = tuple(word.split("|")[0] for word in words if word != "/")
    return Hearing(speech, None, log_probs, tuple(greedy_decode(log_probs)), tokens, brackets)
