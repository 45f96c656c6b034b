import json

import numpy as np
import pytest

from keenear.tonal.conditioning import Conditioning, ToneScaler
from keenear.tonal.pitch import track_pitch
from keenear.tonal.tone import ToneFeatures, pitch_frames, tone_features, tone_levels


def contour(*steps, base_hz=150):
    """Hertz every 10 ms, from (semitones, hops) pairs; None is unvoiced."""
    hertz = [[0 if st is None else base_hz * 2 ** (st / 12)] * hops for st, hops in steps]
    return np.concatenate(hertz).astype(np.float32)


def voice(pitch_hz, level=0.2):
    hertz = np.repeat(pitch_hz, 160)
    phase = 2 * np.pi * np.cumsum(hertz) / 16_000
    harmonics = sum(np.sin(k * phase) / k for k in range(1, 12)) * (hertz > 0)
    noise = np.random.default_rng(0).normal(0, 0.002, len(hertz))
    return (level * (harmonics + noise)).astype(np.float32)


MELODY = [(0, 30), (4, 20), (None, 20), (2, 20), (0, 30), (-2, 20), (-4, 20)]


@pytest.mark.parametrize("base_hz", [100, 220, 350])
def test_levels_and_features_are_relative_to_the_voice(base_hz):
    pitch_hz = contour(*MELODY, base_hz=base_hz)
    assert tone_levels(pitch_hz)[[0, 40, 60, 80, 100, 130, 150]].tolist() == [3, 5, 0, 4, 3, 2, 1]
    deviation = (20 * (16 + 4 + 4 + 16) / 140) ** 0.5
    expected = [5 / 1.4, 4, 6, deviation, 8]
    np.testing.assert_allclose(tone_features(pitch_hz).vector(), expected, rtol=1e-4)


def test_glides_are_no_tones_and_a_repeated_pattern_counts_once():
    swing = [(-2, 8), (0, 2), (2, 8), (0, 2)] * 4
    features = tone_features(contour(*swing))
    assert (features.patterns, features.clusters) == (2, 0)
    assert features.transitions_per_s == pytest.approx(7 / 0.8)


def test_a_consonant_inside_one_level_is_no_transition():
    features = tone_features(contour((0, 20), (None, 10), (0, 20)))
    assert features == ToneFeatures(clusters=2)


@pytest.mark.parametrize(("base_hz", "level"), [(110, 0.2), (240, 0.0005)])
def test_the_tracker_finds_a_planted_melody_at_any_loudness(base_hz, level):
    planted = contour(*MELODY, base_hz=base_hz)
    found = track_pitch(voice(planted, level))
    assert len(found) == len(planted)
    middles = [15, 40, 60, 80, 105, 130, 150]
    np.testing.assert_allclose(found[middles], planted[middles], rtol=0.01)
    assert tone_features(found).patterns == 4


@pytest.mark.parametrize("samples", [np.zeros(8000), np.ones(50), np.zeros(0)])
def test_a_clip_with_no_voicing_has_the_zero_vector(samples):
    pitch_hz = track_pitch(samples.astype(np.float32))
    assert not tone_features(pitch_hz).vector().any()
    assert not pitch_frames(pitch_hz).any()


def test_pitch_frames_bridge_a_consonant_and_mark_it_unvoiced():
    frames = pitch_frames(contour((0, 10), (None, 4), (0, 10), (3, 6)))
    assert frames.shape == (15, 6)
    np.testing.assert_allclose(frames[[2, 6, 14], :3], [[0, 0, 1], [0, 0, 0], [1, 0, 1]], atol=1e-5)


def test_the_scaler_standardises_and_the_control_keeps_no_trace_of_a_clips_own_tone():
    rng = np.random.default_rng(0)
    contours = [contour(*[(rng.normal(0, n % 5), 12) for _ in range(9)]) for n in range(1, 200)]
    vectors = np.stack([tone_features(own).vector() for own in contours])
    own, shuffled = (
        np.stack([scaler(pitch_hz) for pitch_hz in contours])
        for scaler in (ToneScaler.fit(vectors, control, 0) for control in (False, True))
    )
    np.testing.assert_allclose([own.mean(axis=0), own.std(axis=0) - 1], 0, atol=1e-4)
    assert abs(np.corrcoef(own[:, 3], shuffled[:, 3])[0, 1]) < 0.2
    assert shuffled[:, 3].std() == pytest.approx(1, abs=0.2)


def test_a_model_without_tone_never_tracks_pitch():
    assert Conditioning().inputs(lambda: pytest.fail("Pitch was tracked.")) == {}


def test_the_command_plots_and_prints(cli, save, tmp_path):
    clip = save(tmp_path / "$x^$.wav", voice(contour(*MELODY)))
    status, printed, _ = cli("tone", clip, "--out", tmp_path / "new" / "plot.png", "--json")
    assert (status, json.loads(printed)["levels"][40]) == (0, 5)
    assert (tmp_path / "new" / "plot.png").read_bytes().startswith(b"\x89PNG")
    silence = save(tmp_path / "silence.wav", np.zeros(100))
    assert cli("tone", silence, "--out", tmp_path / "p.svg")[:2] == (
        0,
        "The clip has no voicing.\n",
    )
    assert "exists already" in cli("tone", clip, "--out", tmp_path / "p.svg")[2]
    assert "must end in" in cli("tone", clip, "--out", clip)[2]
