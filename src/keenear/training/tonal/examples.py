"""From checked recordings to staged examples: split the long ones, and order all by difficulty."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from keenear.core.errors import KeenearError
from keenear.tonal.conditioning import Conditioning, ToneScaler
from keenear.tonal.curriculum import Evidence, difficulties, quintiles
from keenear.tonal.error_rates import character_errors, pooled, word_errors
from keenear.tonal.splitting import share_text
from keenear.tonal.text import normalise
from keenear.tonal.tone import ToneFeatures, tone_features
from keenear.training.tonal.clips import Clip, ClipStore, Recording
from keenear.training.tonal.data import Check, Data
from keenear.training.tonal.job import spread
from keenear.training.tonal.scorer import Scorer, prepare_scorer
from keenear.training.tonal.settings import TonalRecipe
from keenear.training.tonal.team import Team

DIFFICULTY_COLUMNS = ("line", "piece", "language", "duration_s", "wer", "difficulty", "quintile")
_CHECKED_CLIPS = 500
_DOUBTFUL_CER = 0.6


@dataclass(frozen=True)
class Examples:
    clips: list[Clip]
    copies: list[list[Clip]]  # Each clip, then its augmented copies.
    evidence: list[Evidence]
    conditioning: Conditioning


def prepare_examples(recipe: TonalRecipe, data: Data, store: ClipStore, team: Team) -> Examples:
    order, tone = recipe.curriculum.order, recipe.tone
    clips = [r.clips[0] for r in data.splits["train"] if len(r.clips) == 1]
    long = [r for r in data.splits["train"] if len(r.clips) > 1]
    ranks = order in ("hybrid", "wer")
    scorer = prepare_scorer(recipe, data, store, team) if long or ranks else None
    if scorer and long:
        clips += _split(long, scorer, data.check, team)
    if not clips:
        raise KeenearError("No training recording could be aligned with its text.")

    def study(clip: Clip) -> tuple[Evidence, list[Clip]]:
        errors, words = 0, 1
        if scorer and ranks:
            errors, words = word_errors(clip.text, scorer.hear(clip, recipe.data.strip_tone_marks))
        toned = order == "hybrid" or tone.adapters != "off"
        features = tone_features(store.pitch(clip)) if toned else ToneFeatures()
        copies = [copy for copy in store.copies(clip) if not data.check(copy)]
        return Evidence(clip.language, clip.duration_s, errors / words, features), copies

    studied = team.map(study, clips, "Measuring tone and difficulty")
    evidence = [own for own, _ in studied]
    if ranks:
        wers = np.array([own.wer for own in evidence])
        team.reporter.say(
            f"The scoring model gets {np.mean(wers == 0):.0%} of the clips all right and "
            f"{np.mean(wers >= 1):.0%} all wrong; WER cannot order the clips within either group."
        )
    scaler = None
    if tone.adapters != "off":
        vectors = np.stack([own.tone.vector() for own in evidence])
        scaler = ToneScaler.fit(vectors, tone.adapters == "shuffled", recipe.training.seed)
    return Examples(
        clips,
        [[clip, *copies] for clip, (_, copies) in zip(clips, studied, strict=True)],
        evidence,
        Conditioning(scaler=scaler, frame_pitch=tone.frame_pitch),
    )


def difficulty_rows(examples: Examples, recipe: TonalRecipe) -> list[tuple[object, ...]]:
    """The cells under `DIFFICULTY_COLUMNS`, for a user who wants to see what was found hard."""
    order, evidence = recipe.curriculum.order, examples.evidence
    ranked = zip(difficulties(evidence, order), quintiles(evidence, order), strict=True)
    return [
        (c.row.where, c.piece + 1, c.language, c.duration_s, f"{e.wer:.3f}", f"{score:.3f}", rank)
        for c, e, (score, rank) in zip(examples.clips, evidence, ranked, strict=True)
    ]


def _split(long: Sequence[Recording], scorer: Scorer, check: Check, team: Team) -> list[Clip]:
    def split(recording: Recording) -> list[Clip | str]:
        outputs = [scorer.log_probs(clip) for clip in recording.clips]
        try:
            texts = share_text(recording.text, outputs, scorer.vocabulary)
        except KeenearError as error:
            return [f"{recording.row.where}: {error}"]
        results: list[Clip | str] = []
        for clip, text in zip(recording.clips, texts, strict=True):
            clip = replace(clip, text=text)
            problem = check(clip) if text else "none of the text is spoken in it."
            results.append(
                f"{clip.row.where}, piece {clip.piece + 1}: {problem}" if problem else clip
            )
        return results

    results = [result for own in team.map(split, long, "Aligning") for result in own]
    clips = [result for result in results if isinstance(result, Clip)]
    total_s = sum(recording.duration_s for recording in long)
    lost_s = max(0.0, total_s - sum(clip.duration_s for clip in clips))
    team.reporter.say(
        f"Split {len(long)} long recordings ({total_s / 3600:.2f} hours) into {len(clips)} clips; "
        f"{lost_s / 3600:.2f} hours were lost."
    )
    for result in results:
        if isinstance(result, str):
            team.reporter.say(f"  {result}")
    cer = pooled(
        character_errors(normalise(clip.text, True), scorer.hear(clip, True))
        for clip in spread(clips, _CHECKED_CLIPS)
    )
    if cer > _DOUBTFUL_CER:
        team.reporter.say(
            f"The scoring model has CER {cer:.0%} on these clips, so their texts may be cut in "
            "the wrong places; raise curriculum.scorer_share, or give curriculum.scorer."
        )
    return clips
