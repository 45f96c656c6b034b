"""Turn a trained network into a model folder."""

from collections.abc import Sequence
from pathlib import Path

from keenear.core.audio import Floats
from keenear.core.model_folder import CARD_FILE, INFO_FILE, ModelInfo
from keenear.core.runtime import OnnxRecogniser
from keenear.core.workers import map_in_threads
from keenear.networks.tuning import merge_lora
from keenear.networks.whisper_model import TonalWhisperModel
from keenear.tonal.error_rates import character_errors, pooled
from keenear.tonal.model_settings import ModelSettings
from keenear.tonal.ngram import save_ngrams
from keenear.tonal.pitch import track_pitch
from keenear.tonal.provenance import Provenance
from keenear.tonal.text import scoring_rule
from keenear.tonal.words import read_ctc
from keenear.training.export import export_onnx, quantise, save_weights
from keenear.training.plan import Plan
from keenear.training.tonal.clips import Clip
from keenear.training.tonal.data import Data
from keenear.training.tonal.feeding import Feeder
from keenear.training.tonal.job import spread
from keenear.training.tonal.ngrams import Ngrams

_AGREEMENT_CLIPS = 120
_INT8_CER_COST = 0.003


def provenance_of(data: Data, zero_shot: bool) -> Provenance:
    train, dev = ([row for row in data.rows if row.split == split] for split in ("train", "dev"))
    return Provenance(frozenset()) if zero_shot else Provenance.of(train, dev)


def publish(feeder: Feeder, data: Data, plan: Plan, ngrams: Ngrams, folder: Path) -> None:
    network, recipe = feeder.network, feeder.recipe
    trained_on = [] if recipe.zero_shot else data.splits["train"]
    settings = ModelSettings(
        output=recipe.output,
        languages=tuple(sorted({recording.language for recording in trained_on})),
        strip_tone_marks=recipe.data.strip_tone_marks,
        piece_s=recipe.data.piece_s,
        conditioning=feeder.conditioning,
        ngrams={language: fusion for language, (_, fusion) in ngrams.items()},
    )
    merge_lora(network)
    info = ModelInfo(
        task="tonal",
        vocabulary=tuple(feeder.vocabulary) if recipe.output == "ctc" else (),
        front_end=network.encoder.front_end,
        network=network.describe(),
        settings=settings.model_dump(),
    )
    # model.json is written last, so that a folder left half done does not open.
    (folder / INFO_FILE).unlink(missing_ok=True)
    save_weights(network, folder, half=recipe.export.half_weights)
    if isinstance(network, TonalWhisperModel):
        network.text.save(folder)
    else:
        save_ngrams({language: model for language, (model, _) in ngrams.items()}, folder)
        whole = [r.clips[0] for r in data.splits["dev"] if len(r.clips) == 1]
        _export(feeder, info, spread(whole, _AGREEMENT_CLIPS), folder)
    provenance_of(data, recipe.zero_shot).save(folder)
    (folder / CARD_FILE).write_text(_card(feeder, plan, settings), "utf-8")
    info.save(folder)
    feeder.team.reporter.say(
        f"The model is in {folder}. Measure it with keenear evaluate --model {folder}."
    )


def _export(feeder: Feeder, info: ModelInfo, dev: Sequence[Clip], folder: Path) -> None:
    def conditions(samples: Floats) -> dict[str, Floats]:
        return feeder.conditioning.inputs(lambda: track_pitch(samples))

    def cer(model: Path) -> float:
        network = OnnxRecogniser(model, info, threads=1)

        def hear(clip: Clip) -> str:
            samples = feeder.store.samples(clip)
            return read_ctc(network(samples, **conditions(samples)), info.vocabulary).text

        texts = map_in_threads(hear, dev)
        return pooled(character_errors(c.text, text) for c, text in zip(dev, texts, strict=True))

    def agrees(quantised: Path) -> bool:
        exact, rounded = cer(folder), cer(quantised)
        accepted = rounded <= exact + _INT8_CER_COST
        feeder.team.reporter.say(
            f"On {len(dev)} dev clips int8 has CER {rounded:.1%} against {exact:.1%}: "
            f"{'using it' if accepted else 'keeping the larger network'}."
        )
        return accepted

    export_onnx(feeder.network, info, folder, conditions=conditions)
    if feeder.recipe.export.int8 and dev:
        quantise(folder, agrees)


def _card(feeder: Feeder, plan: Plan, settings: ModelSettings) -> str:
    recipe = feeder.recipe
    training = (
        "Its weights are the pretrained ones, unchanged."
        if recipe.zero_shot
        else f"It was trained on {plan.splits['train'].hours:.2f} hours of "
        f"{', '.join(settings.languages)} for at most {plan.steps} steps."
    )
    return f"""# A keenear transcription model

Recipe `{recipe.name}` on `{Path(plan.encoder).name}`: {plan.parameters / 1e6:.1f} M parameters.
{training}

| Setting | Value |
|---|---|
| Output | {recipe.output} |
| Tone adapters | {recipe.tone.adapters} |
| Frame-level pitch | {"on" if recipe.tone.frame_pitch else "off"} |
| Curriculum | {recipe.curriculum.order} |
| N-gram model | {", ".join(settings.ngrams) or "none"} |

{scoring_rule(settings.strip_tone_marks)}

`keenear evaluate` measures it; do so on a second corpus before relying on it. The licences of its
starting weights and of its recordings apply to it.
"""
