"""A tonal model's staged batches, loss and dev score, as the loop takes them."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from keenear.core.ctc import BLANK
from keenear.networks.whisper_model import TonalWhisperModel
from keenear.tonal.curriculum import QUINTILES, Stage, stage_at
from keenear.tonal.error_rates import character_errors, pooled, word_errors
from keenear.tonal.text import normalise
from keenear.tonal.words import Hearing, read_ctc
from keenear.training.batches import Schedule
from keenear.training.loop import Batch, count_steps
from keenear.training.recipe import TrainingSettings
from keenear.training.tonal.clips import Clip, Recording
from keenear.training.tonal.feeding import Feeder

Item = TypeVar("Item")
_MAX_DEV_RECORDINGS = 200


def spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most `most` of the items, from all over their order."""
    return items[:: -(-len(items) // most) or 1]


def by_recording(
    recordings: Sequence[Recording], results: Sequence[Item]
) -> list[tuple[Recording, list[Item]]]:
    """Group results, which are one for each of `clips_of(recordings)`."""
    remaining = iter(results)
    return [(recording, [next(remaining) for _ in recording.clips]) for recording in recordings]


def clips_of(recordings: Sequence[Recording]) -> list[Clip]:
    return [clip for recording in recordings for clip in recording.clips]


def steps_for(clips: Sequence[Clip], training: TrainingSettings, processes: int) -> int:
    """Epochs are counted over all the clips, so that every order trains for as many steps."""
    batches = Schedule(lambda _: clips, training.batch_s, 0).batches_per_epoch
    return count_steps(training, batches, processes)


class TonalJob:
    """Each of `examples` is a clip and its augmented copies, of which an epoch takes one."""

    def __init__(
        self,
        feeder: Feeder,
        examples: Sequence[Sequence[Clip]],
        stages: Sequence[Stage],
        dev: Sequence[Recording],
    ) -> None:
        self.network = feeder.network
        self._feeder, self._examples, self._stages = feeder, examples, stages
        self._tokens = {letter: index for index, letter in enumerate(feeder.vocabulary)}
        self._schedules = [self._schedule(stage) for stage in stages]
        self.batches_per_epoch = self._schedules[-1].batches_per_epoch
        self.dev = spread(dev, _MAX_DEV_RECORDINGS)
        self._announced: int | None = None

    def clips_at(self, step: int, number: int) -> list[Clip]:
        """The stage follows from the step and the batch from its number: nothing is kept."""
        return self._schedules[stage_at(self._stages, step)][number]

    def batch(self, step: int, number: int, rng: np.random.Generator) -> Batch:
        if (stage := stage_at(self._stages, step)) != self._announced:
            self._announced = stage
            self._feeder.team.reporter.say(self._describe(stage))
        clips = self.clips_at(step, number)
        labels = [torch.tensor(self._label(clip.text)) for clip in clips]
        return self._feeder.inputs(clips) | {
            "labels": nn.utils.rnn.pad_sequence(labels, batch_first=True),
            "label_lengths": torch.tensor([len(label) for label in labels]),
        }

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        if isinstance(self.network, TonalWhisperModel):
            loss: Tensor = network(**batch)
            return loss
        inputs = dict(batch)
        labels, lengths = inputs.pop("labels"), inputs.pop("label_lengths")
        log_probs, frames = network(**inputs)
        # No zero_infinity: it would hide a clip that is too short, and those were left out.
        cost = nn.functional.ctc_loss(
            log_probs.transpose(0, 1), labels, frames, lengths, reduction="sum"
        )
        return cost / lengths.sum()

    def validate(self, device: torch.device) -> tuple[float, str]:
        hearings, health = self._hear_dev()
        strip = self._feeder.recipe.data.strip_tone_marks
        pairs = [
            (recording.text, normalise(" ".join(hearing.text for hearing in own), strip))
            for recording, own in by_recording(self.dev, hearings)
        ]
        wer = pooled(word_errors(*pair) for pair in pairs)
        cer = pooled(character_errors(*pair) for pair in pairs)
        reference, heard = pairs[0]
        line = f"WER {wer:.1%}, CER {cer:.1%}, {health}, {reference[:60]!r} as {heard[:60]!r}"
        if not any(heard for _, heard in pairs):
            line += (
                ". The model writes nothing yet. That is usual in the first few hundred steps; "
                "if it lasts, change training.head_learning_rate and check the transcripts."
            )
        return cer, line

    def _hear_dev(self) -> tuple[list[Hearing], str]:
        """The hearings, and the sign of this kind of model's typical failure."""
        clips = clips_of(self.dev)
        if isinstance(self.network, TonalWhisperModel):
            hearings = list(self._feeder.hear(clips))
            return hearings, f"{sum(hearing.looped for hearing in hearings)} loops"
        outputs = list(self._feeder.log_probs(clips))
        blanks = np.concatenate([scores.argmax(axis=1) == BLANK for scores in outputs]).mean()
        hearings = [read_ctc(scores, self._feeder.vocabulary) for scores in outputs]
        return hearings, f"blank frames {blanks:.1%}"

    def _label(self, text: str) -> list[int]:
        if isinstance(self.network, TonalWhisperModel):
            return self.network.text.encode(text)
        return [self._tokens[letter] for letter in text]

    def _schedule(self, stage: Stage) -> Schedule[Clip]:
        def draw(rng: np.random.Generator) -> list[Clip]:
            examples = [self._examples[index] for index in stage.members]
            picks = rng.integers([len(copies) for copies in examples])
            return [copies[pick] for copies, pick in zip(examples, picks, strict=True)]

        training = self._feeder.recipe.training
        return Schedule(draw, training.batch_s, training.seed)

    def _describe(self, index: int) -> str:
        stage = self._stages[index]
        clips = [self._examples[member][0] for member in stage.members]
        languages = sorted(Counter(clip.language for clip in clips).items())
        order = self._feeder.recipe.curriculum.order
        part = f"the easiest {stage.quintiles / QUINTILES:.0%} by {order} order"
        return (
            f"Stage {index + 1} of {len(self._stages)}, to step {stage.end_step}: "
            f"{'all the data' if stage.quintiles == QUINTILES else part}, {len(clips)} clips, "
            f"{sum(clip.duration_s for clip in clips) / 3600:.2f} hours "
            f"({', '.join(f'{language} {count}' for language, count in languages)})"
        )
