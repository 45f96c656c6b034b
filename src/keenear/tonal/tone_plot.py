"""A picture of a clip's pitch contour and its five levels."""

from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from keenear.core.audio import Floats
from keenear.core.speech import HOP_S, MARGIN_S
from keenear.tonal.tone import LEVEL_EDGES_ST, UNVOICED, semitones, tone_features, tone_levels

_COLOURS = ("#2b5c9e", "#6ba3d6", "#8c8c8c", "#eda15f", "#c2451e")


def plot_tone(pitch_hz: Floats, title: str) -> Figure:
    times_s = np.arange(len(pitch_hz)) * HOP_S
    height, levels = semitones(pitch_hz), tone_levels(pitch_hz)
    voiced = levels != UNVOICED
    # The axes follow the speech, not a stray octave error or the silence around it.
    reach = max(4.0, float(np.percentile(np.abs(height[voiced]), 98)) if voiced.any() else 0) + 2
    start_s, end_s = times_s[voiced][[0, -1]] if voiced.any() else (0, len(pitch_hz) * HOP_S)
    figure = Figure(figsize=(min(30, max(9, end_s - start_s)), 5), layout="constrained")
    contour, steps = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    for level, (low, high) in enumerate(pairwise([-reach, *LEVEL_EDGES_ST, reach]), 1):
        colour = _COLOURS[level - 1]
        contour.axhspan(low, high, color=colour, alpha=0.12, linewidth=0)
        edges_s = (np.flatnonzero(np.diff(np.pad(levels == level, 1))) - 0.5) * HOP_S
        runs = [(start, end - start) for start, end in edges_s.reshape(-1, 2)]
        steps.broken_barh(runs, (level - 0.35, 0.7), color=colour, linewidth=0)
    contour.plot(times_s, height, color="#1d2733")
    median = f" ({np.median(pitch_hz[voiced]):.0f} Hz)" if voiced.any() else ""
    contour.set(ylim=(-reach, reach), ylabel=f"Semitones from median{median}")
    steps.set(yticks=range(1, 6), ylim=(0.4, 5.6), ylabel="Level", xlabel="Seconds")
    steps.set_xlim(max(0, start_s - MARGIN_S), end_s + MARGIN_S)
    figure.suptitle(title, parse_math=False)
    contour.set_title(str(tone_features(pitch_hz)) if median else "No voicing", fontsize=10)
    return figure
