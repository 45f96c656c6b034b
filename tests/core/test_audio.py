import av
import numpy as np
import pytest
from media import tone, write_media

from keenear.core.audio import Audio, read_audio
from keenear.core.errors import KeenearError
from keenear.core.speech import MARGIN_S, find_speech


@pytest.mark.parametrize("codec", ["pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f64le"])
def test_every_depth_gives_the_same_samples(tmp_path, codec):
    audio = read_audio(write_media(tmp_path / "a.wav", tone(440), 16_000, codec), max_s=5)
    assert audio.rate_hz == 16_000
    np.testing.assert_allclose(audio.samples, tone(440), atol=0.01)


@pytest.mark.parametrize("other", [0, -1])
def test_a_dead_or_inverted_channel_takes_nothing_away(tmp_path, other):
    path = write_media(tmp_path / "a.wav", [tone(440) * other, tone(440)], 16_000)
    np.testing.assert_allclose(abs(read_audio(path, max_s=5).samples), abs(tone(440)), atol=1e-3)


def test_a_channel_can_be_chosen(tmp_path):
    path = write_media(tmp_path / "a.wav", [tone(100 * n) for n in range(1, 9)], 16_000)
    np.testing.assert_allclose(read_audio(path, max_s=5, channel=3).samples, tone(300), atol=1e-3)
    with pytest.raises(KeenearError, match="no channel 9"):
        read_audio(path, max_s=5, channel=9)


def test_a_childs_s_does_not_alias():
    assert Audio(tone(8500, rate=48_000), 48_000).at_rate()[1000:-1000].std() < 1e-4


def test_wav_bytes_round_trip():
    again = read_audio(Audio(tone(440), 44_100).to_wav(), max_s=5)
    assert again.rate_hz == 44_100
    np.testing.assert_allclose(again.samples, tone(440), atol=1e-4)


@pytest.mark.parametrize("content", [b"", b"just text", b"RIFF\x24\0\0\0WAVEfmt "])
def test_what_is_not_audio_is_named(tmp_path, content):
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(KeenearError, match=r"a\.wav"):
        read_audio(tmp_path / "a.wav", max_s=5)


def test_a_wav_file_that_lost_its_end_is_refused():
    with pytest.raises(KeenearError, match="lost its end"):
        read_audio(Audio(tone(440), 16_000).to_wav()[:9000], max_s=5)


def test_an_m4a_file_cut_between_packets_is_refused(tmp_path):
    path = write_media(tmp_path / "a.m4a", tone(440), 16_000, "aac", movflags="faststart")
    with av.open(str(path)) as container:
        starts = [packet.pos for packet in container.demux(audio=0) if packet.size]
    assert read_audio(path, max_s=5).duration_s >= 0.5
    with pytest.raises(KeenearError, match="lost its end"):
        read_audio(path.read_bytes()[: starts[4]], max_s=5)


@pytest.mark.parametrize("stated", [0x7FFF_F024, 0xFFFF_FFFF])
def test_a_wav_file_written_to_a_pipe_is_whole(stated):
    wav, size = Audio(tone(440), 16_000).to_wav(), stated.to_bytes(4, "little")
    piped = wav[:4] + size + wav[8:40] + size + wav[44:]
    np.testing.assert_allclose(read_audio(piped, max_s=5).samples, tone(440), atol=1e-4)


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_media(tmp_path / "other.wav", tone(440), 16_000)
    with pytest.raises(KeenearError, match="not an audio file"):
        read_audio(b"ffconcat version 1.0\nfile other.wav\n", max_s=5)


def test_nan_and_length_and_absence_are_refused(tmp_path):
    path = write_media(tmp_path / "a.wav", tone(440) * np.nan, 16_000, "pcm_f32le")
    with pytest.raises(KeenearError, match="not numbers"):
        read_audio(path, max_s=5)
    with pytest.raises(KeenearError, match="limit of 5 s"):
        read_audio(write_media(path, tone(440, 6), 16_000), max_s=5)
    with pytest.raises(KeenearError, match="No such file"):
        read_audio(tmp_path / "none.wav", max_s=5)


def test_trimming_keeps_a_soft_s_and_drops_a_key_press():
    rng = np.random.default_rng(0)
    samples = rng.normal(0, 1e-4, 64_000).astype("f")
    samples[4000:4200] += rng.normal(0, 0.5, 200)
    samples[28_000:32_000] += np.diff(rng.normal(0, 0.003, 4001))
    samples[32_000:40_000] += tone(500)
    speech = find_speech(Audio(samples, 16_000))
    assert speech.offset_s + MARGIN_S == pytest.approx(1.75, abs=0.03)
    assert speech.duration_s == pytest.approx(0.75, abs=0.05)


def test_level_and_digital_silence_change_nothing():
    word = tone(500) * np.hanning(8000).astype("f") + tone(5000, level=1e-3)
    plain = find_speech(Audio(word, 16_000))
    padded = find_speech(Audio(np.pad(word / 100, (33_333, 50_000)), 16_000))
    np.testing.assert_allclose(padded.samples, plain.samples, atol=1e-4)
    assert padded.offset_s - plain.offset_s == pytest.approx(33_333 / 16_000)


def test_a_title_saved_by_polish_windows_is_no_obstacle():
    title = "żółć\0\0".encode("cp1250")
    chunk = b"LIST\x12\0\0\0INFOINAM\x06\0\0\0" + title
    plain = Audio(tone(440), 16_000).to_wav()
    tagged = plain[:36] + chunk + plain[36:]
    np.testing.assert_allclose(read_audio(tagged, max_s=5).samples, tone(440), atol=1e-4)
