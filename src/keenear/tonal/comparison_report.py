"""A comparison as tables, plots and notes."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from keenear.tonal.comparison import Comparison, Difference, Result, SetName
from keenear.tonal.conditions import BASELINE
from keenear.tonal.page import Section, html_page

_INK = "#1e6ec8"
_VERDICT_COLOURS = {"better": "#1b7f4b", "worse": "#c2451e"}
_FEW_SEEDS = 3


def sections(comparison: Comparison) -> list[Section]:
    recommended = [
        (
            language,
            comparison.recommended[language].folder,
            f"{corpus} {split}",
            f"{100 * result.wer:.1f}",
            f"{100 * result.cer:.1f}",
            _differences(result.differences) or "none, or no change",
        )
        for (language, corpus, split), result in comparison.final.items()
    ]
    header = ("Language", "Model", "Set", "WER %", "CER %", "Its n-gram model, in WER points")
    found = [Section("Recommended for each language", header, recommended)]
    header = ("Recipe", "Condition", "WER %", "Seeds", "CER %", "Difference, in WER points")
    for name, results in comparison.sets.items():
        rows = [
            (
                result.recipe,
                result.condition,
                f"{100 * result.wer:.1f}",
                " ".join(f"{100 * wer:.1f}" for wer in result.wers),
                f"{100 * result.cer:.1f}",
                _differences(result.differences),
            )
            for result in results
        ]
        found.append(Section(_title(name, results), header, rows))
    return found


def notes(comparison: Comparison) -> list[str]:
    found = [
        comparison.rule,
        "Conditions are decoded greedily and averaged over seeds. Brackets hold 95% intervals "
        "from a paired bootstrap over recordings (speakers, where there are many) and seeds. "
        "They are not corrected for the number of comparisons.",
        "Tone itself helps only if the tone condition beats shuffled-tone, which has the same "
        "adapters and other clips' tone vectors.",
        "Dev alone chose each recommendation and its n-gram weights, so its dev figures flatter "
        "it; trust the other sets.",
    ]
    seeds = max(len(result.wers) for results in comparison.sets.values() for result in results)
    if seeds < _FEW_SEEDS:
        found.append(f"With under {_FEW_SEEDS} seeds, the intervals miss much of training's luck.")
    return found


def html_report(comparison: Comparison) -> str:
    figures = {_title(name, results): _plot(results) for name, results in comparison.sets.items()}
    return html_page("Comparison of models", sections(comparison), notes(comparison), figures)


def _title(name: SetName, results: Sequence[Result]) -> str:
    language, corpus, split = name
    # An untrained model has seen nothing, and must not hide what the others have.
    trained = [result for result in results if "zero-shot" not in result.labels] or results
    labels = ", ".join(label for label in trained[0].labels if label != split)
    return f"{language}: {corpus} {split}" + (f" ({labels})" if labels else "")


def _differences(differences: Sequence[Difference]) -> str:
    return "\n".join(
        f"{100 * d.value:+.1f} ({100 * d.low:+.1f} to {100 * d.high:+.1f}) "
        f"against {d.against}: {d.verdict}"
        for d in differences
    )


def _plot(results: Sequence[Result]) -> Figure:
    figure = Figure(figsize=(10, 1 + 0.32 * len(results)), layout="constrained")
    rates, gains = figure.subplots(1, 2, sharey=True)
    for place, result in enumerate(results):
        seeds = [100 * wer for wer in result.wers]
        rates.plot(seeds, [place] * len(seeds), "o", color=_INK, alpha=0.45)
        rates.plot(100 * result.wer, place, "|", color=_INK, markersize=14, markeredgewidth=2)
        for own in result.differences:
            if own.against == BASELINE:
                colour = _VERDICT_COLOURS.get(own.verdict, "#66717f")
                gains.hlines(place, 100 * own.low, 100 * own.high, color=colour, linewidth=2)
                gains.plot(100 * own.value, place, "o", color=colour)
    gains.axvline(0, color="#1d2733", linewidth=0.8)
    several = len({result.recipe for result in results}) > 1
    names = [f"{result.recipe}: " * several + result.condition for result in results]
    rates.set_yticks(range(len(results)), names, parse_math=False)
    rates.set(ylim=(len(results) - 0.5, -0.5), xlabel="WER %: each seed, and their mean")
    gains.set(xlabel="WER points against the baseline (left is better)")
    for axes in (rates, gains):
        axes.grid(color="#dde3ea")
        axes.spines[["top", "right"]].set_visible(False)
    return figure
