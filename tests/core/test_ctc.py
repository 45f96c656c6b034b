from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from keenear.core.alignment import align
from keenear.core.ctc import force_align, frames_needed, greedy_decode
from keenear.core.errors import KeenearError
from keenear.core.intervals import rate
from keenear.core.lattice import score_lattice


def random_log_probs(seed, frames=12, tokens=4):
    scores = torch.tensor(np.random.default_rng(seed).normal(0, 2, (frames, tokens)))
    return scores.log_softmax(-1).numpy()


def torch_likelihood(log_probs, labels):
    scores, lengths = torch.tensor(log_probs)[:, None], ([len(log_probs)], [len(labels)])
    targets = torch.tensor([labels], dtype=torch.long)
    return -float(torch.nn.functional.ctc_loss(scores, targets, *lengths, reduction="sum"))


def planted(path):
    return np.log(np.eye(4)[path] * 0.9 + 0.025)


@given(st.integers(0, 999), st.lists(st.integers(1, 3), min_size=1, max_size=6))
def test_one_pronunciation_scores_as_in_torch(seed, labels):
    log_probs = random_log_probs(seed)
    found = score_lattice(log_probs, np.eye(4)[labels]).log_likelihood
    assert found == pytest.approx(torch_likelihood(log_probs, labels))


@pytest.mark.parametrize("seed", range(4))
def test_posteriors_equal_those_of_listing_every_pronunciation(seed):
    log_probs = random_log_probs(seed, frames=7)
    weights = np.random.default_rng(seed).uniform(0.1, 1, (3, 4))
    expected = np.zeros((3, 4))
    for choice in product(range(4), repeat=3):
        likelihood = np.exp(torch_likelihood(log_probs, [token for token in choice if token]))
        expected[range(3), choice] += likelihood * weights[range(3), choice].prod()
    score = score_lattice(log_probs, weights)
    assert score.log_likelihood == pytest.approx(np.log(expected[0].sum()))
    np.testing.assert_allclose(score.posteriors, expected / expected[0].sum(), atol=1e-9)


def test_greedy_keeps_doubled_tokens_and_gives_mean_posteriors():
    emissions = greedy_decode(planted([0, 1, 1, 0, 1, 2, 0]))
    assert [(e.token, e.start, e.end) for e in emissions] == [(1, 1, 3), (1, 4, 5), (2, 5, 6)]
    assert emissions[0].confidence == pytest.approx(0.925)


def test_forced_alignment_finds_the_planted_frames():
    log_probs = planted([1, 0, 1, 1, 3, 0, 2])
    spans = [(e.start, e.end) for e in force_align(log_probs, [1, 1, 3, 2])]
    assert spans == [(0, 1), (2, 4), (4, 5), (6, 7)]
    assert frames_needed([1, 1, 1, 1, 2]) == 8
    with pytest.raises(KeenearError, match="too short"):
        force_align(log_probs, [1, 1, 1, 1, 2])


@given(st.text("abc", max_size=8), st.text("abc", max_size=8))
def test_alignment_has_the_fewest_edits_and_uses_everything(first, second):
    pairs = align(first, second, lambda a, b: float(a != b), lambda a: 1.0)
    assert [i for i, _ in pairs if i is not None] == list(range(len(first)))
    assert [j for _, j in pairs if j is not None] == list(range(len(second)))
    edits = sum(i is None or j is None or first[i] != second[j] for i, j in pairs)
    assert edits == Levenshtein.distance(first, second)


def test_intervals_widen_when_errors_belong_to_one_speaker():
    spread = rate((f"s{n}", 2, 20) for n in range(10))
    clustered = rate((f"s{n}", 20 * (n == 0), 20) for n in range(10))
    assert spread.value == clustered.value == 0.1
    assert clustered.high > spread.high + 0.1
    assert rate([("a", 0, 50)]).high == pytest.approx(0.071, abs=1e-3)
    assert rate([]).value is None
