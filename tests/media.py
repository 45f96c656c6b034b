"""Write samples in the formats that people's devices save."""

import av
import numpy as np


def write_media(path, samples, rate, codec="pcm_s16le", video=False, **options):
    """`samples` is mono, or `(channels, samples)`."""
    channels = np.atleast_2d(samples).astype(np.float32)
    layout = {1: "mono", 2: "stereo", 8: "7.1"}[len(channels)]
    with av.open(str(path), "w", options=options) as container:
        picture = container.add_stream("mpeg4", rate=5, width=32, height=32) if video else None
        stream = container.add_stream(codec, rate=rate, layout=layout, bit_rate=128_000)
        if picture:
            container.mux(picture.encode(av.VideoFrame(32, 32, "yuv420p")))
            container.mux(picture.encode(None))
        frame = av.AudioFrame.from_ndarray(channels.T.reshape(1, -1).copy(), "flt", layout)
        frame.sample_rate = rate
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def tone(hertz, seconds=0.5, rate=16_000, level=0.3):
    return (level * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)).astype("f")
