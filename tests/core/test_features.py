import numpy as np
import pytest
import transformers
from media import tone

from keenear.core.features import FrontEnd, percentile

SAMPLES = tone(300, 1) + np.random.default_rng(0).normal(0, 0.02, 16_000).astype("f")


@pytest.mark.parametrize("mels", [80, 128])
def test_whisper_matches_transformers(mels):
    extractor = transformers.WhisperFeatureExtractor(feature_size=mels)
    expected = extractor(SAMPLES, sampling_rate=16_000, padding=False).input_features[0]
    np.testing.assert_allclose(
        FrontEnd("whisper", mels)(SAMPLES), np.transpose(expected), atol=1e-3
    )


def test_w2v_bert_matches_transformers():
    extractor = transformers.SeamlessM4TFeatureExtractor()
    expected = extractor(SAMPLES, sampling_rate=16_000).input_features[0]
    np.testing.assert_allclose(FrontEnd("w2v-bert")(SAMPLES), expected, atol=1e-3)


@pytest.mark.parametrize("kind", ["whisper", "w2v-bert", "waveform"])
def test_a_tiny_silent_clip_gives_numbers(kind):
    assert np.isfinite(FrontEnd(kind)(np.zeros(400, "f"))).all()


@pytest.mark.parametrize("count", [1, 2, 7, 100])
def test_percentiles_match_numpy(count):
    percents = [0, 5, 50, 99, 100]
    ours = [percentile(SAMPLES[:count], percent) for percent in percents]
    np.testing.assert_allclose(ours, np.percentile(SAMPLES[:count], percents), atol=1e-6)
