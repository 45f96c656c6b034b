"""Turn a trained network into a model folder: export, thresholds, comparison and card."""

from collections.abc import Sequence
from pathlib import Path

from keenear.core.manifest import Row
from keenear.core.model_folder import CARD_FILE, INFO_FILE, ModelInfo, read_model_info
from keenear.core.workers import map_in_threads
from keenear.networks.ctc_model import CtcModel
from keenear.networks.tuning import merge_lora
from keenear.screening.corpus import load_labelled, speaker_of
from keenear.screening.evaluation.calibration import calibrate
from keenear.screening.evaluation.comparison import compare_models
from keenear.screening.evaluation.evaluate import speaker_key
from keenear.screening.evaluation.trials import run_trials
from keenear.screening.hearing import Listener
from keenear.screening.rivals import weigh
from keenear.screening.segmenter import PHONE_FRAMES_OUTPUT
from keenear.screening.thresholds import Thresholds
from keenear.screening.verdicts import by_rivals
from keenear.training.checkpoint import Standing
from keenear.training.export import export_onnx, quantise, save_weights
from keenear.training.plan import Plan
from keenear.training.progress import Reporter
from keenear.training.screening.data import Data, model_folder
from keenear.training.screening.settings import ScreeningRecipe

_AGREEMENT_CLIPS = 400
_MIN_AGREEMENT = 0.99


def publish(
    network: CtcModel,
    vocabulary: tuple[str, ...],
    recipe: ScreeningRecipe,
    data: Data,
    plan: Plan,
    standing: Standing,
    folder: Path,
    reporter: Reporter,
) -> None:
    thresholds = Thresholds()
    speakers = {speaker_key(speaker_of(row)) for row in (*data.rows["train"], *data.rows["dev"])}
    if recipe.start_from:
        start = model_folder(recipe.start_from)
        thresholds = Thresholds.of(inherited := read_model_info(start), start)
        speakers |= set(inherited.settings.get("speakers", "").split())

    merge_lora(network)
    info = ModelInfo(
        task="screening",
        vocabulary=vocabulary,
        front_end=network.encoder.front_end,
        network=network.describe(),
    )
    # model.json is written last, so that a folder left half done does not open.
    (folder / INFO_FILE).unlink(missing_ok=True)
    save_weights(network, folder, half=recipe.export.half_weights)
    extra = [PHONE_FRAMES_OUTPUT] if recipe.loss.frames else []
    export_onnx(network, info, folder, ["log_probs", *extra])
    if recipe.export.int8:
        rows = data.rows["dev"] or data.rows["train"]
        quantise(folder, lambda other: _agree(folder, other, info, rows, thresholds, reporter))

    if data.rows["dev"]:
        reporter.say("Choosing thresholds on the dev speakers.")
        trials = run_trials(Listener(folder, info), data.rows["dev"]).trials
        thresholds = calibrate(trials, thresholds)
    settings = {"thresholds": thresholds.model_dump(), "speakers": " ".join(sorted(speakers))}
    info.model_copy(update={"settings": settings}).save(folder)

    comparison = ""
    if recipe.start_from:
        unmet = [row for row in data.rows["test"] if speaker_key(speaker_of(row)) not in speakers]
        comparison = compare_models(folder, start, recipe.start_from, unmet)
        reporter.say(comparison)
    (folder / CARD_FILE).write_text(_card(recipe, plan, standing, comparison), "utf-8")
    reporter.say(f"The model is in {folder}. Measure it with keenear evaluate --model {folder}.")


def _agree(
    exact: Path,
    quantised: Path,
    info: ModelInfo,
    rows: Sequence[Row],
    thresholds: Thresholds,
    reporter: Reporter,
) -> bool:
    """Whether the two networks flag the same sibilants."""
    listeners = Listener(exact, info), Listener(quantised, info)

    def same(row: Row) -> list[bool]:
        label, audio, _ = load_labelled(row)
        hearings = (listener(audio) for listener in listeners)
        first, second = (by_rivals(h, weigh(h, label.prompt), thresholds) for h in hearings)
        return [
            (a.verdict == "mismatch") == (b.verdict == "mismatch")
            for a, b in zip(first, second, strict=True)
        ]

    some = rows[:: -(-len(rows) // _AGREEMENT_CLIPS)]
    agreed = [flag for flags in map_in_threads(same, some) for flag in flags]
    accepted = bool(agreed) and sum(agreed) >= _MIN_AGREEMENT * len(agreed)
    reporter.say(
        f"int8 agrees on {sum(agreed)} of {len(agreed)} sibilants: "
        f"{'using it' if accepted else 'keeping the larger network'}."
    )
    return accepted


def _card(recipe: ScreeningRecipe, plan: Plan, standing: Standing, comparison: str) -> str:
    splits = "\n".join(
        f"| {split} | {size.recordings} | {size.speakers} | {size.hours:.2f} |"
        for split, size in plan.splits.items()
    )
    kept = standing.best_step if recipe.training.patience and standing.best_step else standing.step
    chosen = "chosen on the dev speakers" if plan.splits["dev"].recordings else "not calibrated"
    return f"""# A keenear screening model

Recipe `{recipe.name}` on `{Path(plan.encoder).name}`: {plan.parameters / 1e6:.1f} M parameters, \
with the weights of step {kept}. Its thresholds were {chosen}.

| Split | Recordings | Speakers | Hours |
|---|---|---|---|
{splits}

{comparison or "`keenear evaluate` measures it on the test speakers."}

It screens and does not diagnose, and it cannot hear distortions such as an interdental or lateral
lisp. The licences of its starting weights and of its recordings apply to it.
"""
