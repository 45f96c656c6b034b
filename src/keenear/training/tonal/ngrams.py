"""Build each language's n-gram model, and keep those that help on the dev data."""

import re
from collections.abc import Iterator
from pathlib import Path

from keenear.core.errors import KeenearError
from keenear.tonal.beam import Fusion
from keenear.tonal.fusion import tune_fusion
from keenear.tonal.languages import language_code
from keenear.tonal.ngram import NgramModel
from keenear.tonal.text import normalise, read_text
from keenear.training.tonal.data import Data
from keenear.training.tonal.feeding import Feeder
from keenear.training.tonal.job import by_recording, clips_of, spread
from keenear.training.tonal.settings import TonalRecipe

MAX_TEXT_BYTES = 100_000_000
_MAX_TUNING_RECORDINGS = 300

Ngrams = dict[str, tuple[NgramModel, Fusion]]


def check_text_files(recipe: TonalRecipe, languages: set[str]) -> None:
    """Find before training what would stop the n-gram model after it."""
    for path in set(_text_files(recipe, languages).values()):
        read_text(path)


def _text_files(recipe: TonalRecipe, languages: set[str]) -> dict[str, Path]:
    """Each language's file of more text."""
    text = recipe.ngram.text
    named = dict.fromkeys(languages if text else (), text) if isinstance(text, str) else text
    files = {language_code(language): Path(name) for language, name in named.items()}
    for language, path in files.items():
        if language not in languages:
            raise KeenearError(f"ngram.text names {language}, and no training row is in it.")
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise KeenearError(f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB.")
    return files


def choose_ngrams(feeder: Feeder, data: Data) -> Ngrams:
    recipe, say = feeder.recipe, feeder.team.reporter.say
    if recipe.output != "ctc" or recipe.ngram.order < 2:
        return {}
    languages = {recording.language for recording in data.splits["train"]}
    files = _text_files(recipe, languages)
    chosen = {}
    for language in sorted(languages):
        own = [recording for recording in data.splits["dev"] if recording.language == language]
        dev = spread(own, _MAX_TUNING_RECORDINGS)
        sentences = list(ngram_sentences(data, recipe, language, files.get(language)))
        if not (dev and sentences):
            say(f"No n-gram model for {language}: it has no {'text' if dev else 'dev rows'}.")
            continue
        model = NgramModel.build(sentences, feeder.vocabulary, recipe.ngram.order)
        outputs = by_recording(dev, list(feeder.log_probs(clips_of(dev))))
        pairs = [(recording.text, scores) for recording, scores in outputs]
        tuning = tune_fusion(model, feeder.vocabulary, pairs, recipe.ngram.beam)
        say(
            f"N-gram model for {language} from {len(sentences)} sentences: dev WER "
            f"{tuning.greedy_wer:.1%} without it and {tuning.wer:.1%} with it, so it is "
            f"{'on' if tuning.helps else 'off'}."
        )
        if tuning.helps:
            chosen[language] = model, tuning.fusion
    return chosen


def ngram_sentences(
    data: Data, recipe: TonalRecipe, language: str, file: Path | None
) -> Iterator[str]:
    """Each sentence once, as prompts are read by many; and none that a held-out row has."""
    strip = recipe.data.strip_tone_marks
    held_out = {normalise(row.text, strip) for row in data.rows if row.split != "train"}
    sentences = [r.text for r in data.splits["train"] if r.language == language]
    for line in read_text(file).splitlines() if file else ():
        # A line may be a paragraph with a held-out sentence inside it.
        parts = [normalise(part, strip) for part in re.split(r"[.?!]", line)]
        if normalise(line, strip) not in held_out:
            sentences += parts
    return (text for text in dict.fromkeys(sentences) if text and text not in held_out)
