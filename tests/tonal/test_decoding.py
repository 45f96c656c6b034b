import itertools
import math
from collections import Counter

import numpy as np
import pytest

from keenear.tonal.beam import BeamSearch, Fusion
from keenear.tonal.fusion import tune_fusion
from keenear.tonal.ngram import START, NgramModel, load_ngrams, save_ngrams
from keenear.tonal.splitting import share_text
from keenear.tonal.words import Word, before_loop, read_ctc

VOCABULARY = ("<blank>", " ", "a", "m", "n")
MODEL = NgramModel.build(["mama nna", "nna mama", "mama mama", "ama nna?"], VOCABULARY, 4)


def output(*frames):
    """Log-probabilities. A frame is its letter, `_` for the blank, or a table of shares."""
    table = np.full((len(frames), len(VOCABULARY)), 1e-6)
    for row, frame in zip(table, frames, strict=True):
        for letter, share in ({frame: 1} if isinstance(frame, str) else frame).items():
            row["_ amn".index(letter)] = share
    return np.log(table).astype(np.float32)


def context(text):
    return "".join(chr(VOCABULARY.index(letter)) for letter in text)


def after(model, before):
    return np.array([model.follow(before + chr(token))[0] for token in range(model.tokens)])


def test_kneser_ney_by_hand():
    # The stream is ^ ^ _ a a _, so _ follows two different tokens, a two, and ^ one.
    model = NgramModel.build(["aa"], VOCABULARY[:3], 2)
    unigrams = np.array([1, 2, 2]) / 5
    np.testing.assert_allclose(after(model, ""), unigrams)
    bigrams = (np.array([0, 0.05, 0.05]) + 0.95 * 2 * unigrams) / 2
    np.testing.assert_allclose(after(model, context("a")), bigrams)


def test_every_context_has_a_distribution_which_survives_saving(tmp_path):
    save_ngrams({"zul": MODEL}, tmp_path)
    loaded = load_ngrams(tmp_path, {"zul": 4}, len(VOCABULARY))["zul"]
    for letters in itertools.product(" amn", repeat=3):
        shares = after(MODEL, context(letters))
        assert shares.sum() == pytest.approx(1)
        assert shares.min() > 0
        np.testing.assert_array_equal(after(loaded, context(letters)), shares)
    assert VOCABULARY[after(MODEL, context(" nn")).argmax()] == "a"


def test_a_shortened_context_predicts_as_the_whole_one_does():
    ends = set()
    for letters in itertools.product(" amn", repeat=4):
        end = MODEL.follow(context(letters))[1]
        np.testing.assert_allclose(after(MODEL, end), after(MODEL, context(letters[1:])))
        ends.add(end)
    assert len(ends) < 4**3 / 2


@pytest.mark.parametrize("seed", range(12))
def test_a_wide_beam_finds_what_summing_every_path_finds(seed):
    rng = np.random.default_rng(seed)
    posteriors = 0.01 + 0.95 * rng.dirichlet(np.ones(5), 5)
    totals = Counter()
    for path in itertools.product(range(5), repeat=5):
        letters = "".join(VOCABULARY[token] for token, _ in itertools.groupby(path) if token)
        totals[" ".join(letters.split())] += math.prod(posteriors[range(5), path])

    def fused(text):
        tokens = START + context(f"{text} ".lstrip())
        shares = [MODEL.follow(tokens[: n + 1][-4:])[0] for n in range(2, len(tokens))]
        return totals[text] * math.prod(share**0.6 * math.exp(1.2) for share in shares)

    search = BeamSearch(MODEL, Fusion(order=4, weight=0.6, bonus=1.2, beam=5000))
    found = "".join(VOCABULARY[token] for token in search(np.log(posteriors)))
    assert found == max(totals, key=fused)


def test_the_model_mends_a_doubtful_letter_and_words_are_timed():
    heard = output("_", *"ma", {"n": 0.6, "m": 0.4}, *"a_ n_na_")
    search = BeamSearch(MODEL, Fusion(order=4, weight=0.5, bonus=0.5, beam=8))
    assert read_ctc(heard, VOCABULARY).text == "mana nna"
    assert read_ctc(heard, VOCABULARY, search).words == (
        Word("mama", 0.02, 0.1),
        Word("nna", pytest.approx(0.14), 0.22),
    )
    assert read_ctc(output(*"___"), VOCABULARY, search).words == ()


@pytest.mark.parametrize(("spoken", "helps"), [("mama", True), ("mana", False)])
def test_the_model_is_switched_on_only_where_it_helps(spoken, helps):
    heard = output(*"ma", {"n": 0.6, "m": 0.4}, "a")
    assert tune_fusion(MODEL, VOCABULARY, [(spoken, [heard])], 8).helps is helps


def test_text_is_shared_among_pieces_despite_errors_and_unknown_letters():
    pieces = [output(*"ma_na_"), output(*"____"), output(*"n_na_ a"), output(*"ma_")]
    assert share_text("mama 7 nna ama", pieces, VOCABULARY) == ["mama 7", "", "nna a", "ma"]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("na na na na n", "na"),
        ("ema ta ta ta ta ", "ema ta"),
        ("ba ba mme nna mme nna mme nna m\ufffd", "ba ba mme nna"),
        ("ame monanananana", "ame mona"),
        ("ame mme nna ema na", "ame mme nna ema na"),
        ("a", "a"),
    ],
)
def test_a_loop_is_cut_after_its_first_round(written, kept):
    assert before_loop(written) == kept
