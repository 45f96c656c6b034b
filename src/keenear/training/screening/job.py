"""A screening model's batches, losses and dev score, as the loop takes them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from keenear.core.audio import MODEL_RATE_HZ
from keenear.core.ctc import BLANK, frames_needed, greedy_decode
from keenear.core.features import FRAME_S, HOP
from keenear.networks.ctc_model import CtcModel
from keenear.screening.phones import SIBILANTS, bare, differences
from keenear.screening.spelling import Slot
from keenear.screening.splicing import Utterance
from keenear.screening.transcripts import phone_errors
from keenear.training.batches import Schedule, by_duration, pad
from keenear.training.loop import Batch
from keenear.training.screening.examples import ExampleMaker
from keenear.training.screening.rendering import render
from keenear.training.screening.settings import ScreeningRecipe

_UNLABELLED = -100
_RIVALS = 6
_RIVAL_MARGIN = 4.0  # In log-likelihood.
_MAX_DEV_CLIPS = 300


class ScreeningJob:
    def __init__(
        self,
        network: CtcModel,
        vocabulary: Sequence[str],
        recipe: ScreeningRecipe,
        maker: ExampleMaker,
        dev: Sequence[Utterance],
    ) -> None:
        self.network = network
        self._vocabulary, self._recipe = vocabulary, recipe
        self._schedule = Schedule(maker, recipe.training.batch_s, recipe.training.seed)
        self.batches_per_epoch = self._schedule.batches_per_epoch
        some = dev[:: -(-len(dev) // _MAX_DEV_CLIPS) or 1]
        self._dev = by_duration(sorted(some, key=lambda u: u.duration_s), recipe.training.batch_s)

    def batch(self, step: int, number: int, rng: np.random.Generator) -> Batch:
        """A label is a class of tokens: most hold one, and an uncertain sound's holds several."""
        classes = {frozenset([token]): index for index, token in enumerate(self._vocabulary)}
        features, labels, frame_labels, rivals = [], [], [], []
        for row, example in enumerate(self._schedule[number]):
            label = [
                classes.setdefault(self._class(slot, token), len(classes))
                for slot, token in zip(example.said, example.tokens, strict=True)
            ]
            samples, bounds = render(example, self._recipe.augment, rng)
            # Sped up, fast speech may no longer have a frame for every label.
            needed = round((frames_needed(label) + 3) * FRAME_S * MODEL_RATE_HZ)
            samples = np.pad(samples, (0, max(0, needed - len(samples))))
            features.append(self.network.encoder.front_end(samples))
            labels.append(label)
            hops = np.full(len(samples) // HOP, BLANK)
            for (start, end), phone in zip(-(-bounds // HOP), label, strict=False):
                hops[start:end] = phone
            frame_labels.append(hops.tolist())
            if self._recipe.loss.rivals:
                rivals += [(row, rival) for rival in self._rivals(example.said, label)]
        padded, lengths = pad(features)
        members = [[token in members for token in self._vocabulary] for members in classes]
        return {
            "features": padded,
            "lengths": lengths,
            "classes": torch.tensor(members, dtype=torch.float32),
            "labels": _pad_labels([*labels, *(rival for _, rival in rivals)]),
            "rival_rows": torch.tensor([row for row, _ in rivals], dtype=torch.long),
            "frame_labels": _pad_labels(frame_labels),
        }

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        outputs = network(batch["features"], batch["lengths"])
        frames = self.network.encoder.frames(batch["lengths"])
        with torch.autocast(frames.device.type, enabled=False):
            scores = [(output.exp() @ batch["classes"].T + 1e-20).log() for output in outputs]
        rivals, labels = batch["rival_rows"], batch["labels"]
        rows = torch.cat([torch.arange(len(frames)).to(rivals), rivals])
        costs = ctc_costs(scores[0][rows], frames[rows], labels)
        own, count = costs[: len(frames)], (labels[: len(frames)] != _UNLABELLED).sum()
        margins = nn.functional.softplus(_RIVAL_MARGIN + own[rivals] - costs[len(frames) :])
        loss = (own.sum() + self._recipe.loss.rivals * margins.sum() / _RIVALS) / count
        if len(scores) > 1:
            hops = min(scores[1].shape[1], batch["frame_labels"].shape[1])
            loss = loss + self._recipe.loss.frames * nn.functional.nll_loss(
                scores[1][:, :hops].flatten(0, 1), batch["frame_labels"][:, :hops].flatten()
            )
        return loss

    def validate(self, device: torch.device) -> tuple[float, str] | None:
        errors = phones = 0
        cost, sample = 0.0, ""
        for utterances in self._dev:
            features, lengths = pad([self.network.encoder.front_end(u.samples) for u in utterances])
            log_probs = self.network(features.to(device), lengths.to(device))[0].cpu()
            frames = self.network.encoder.frames(lengths)
            tokens = [
                [self._vocabulary.index(self._known(t)) for t in u.label.tokens] for u in utterances
            ]
            cost += float(ctc_costs(log_probs, frames, _pad_labels(tokens)).sum())
            for utterance, scores, length in zip(utterances, log_probs, frames, strict=True):
                heard = [self._vocabulary[e.token] for e in greedy_decode(scores[:length].numpy())]
                errors += phone_errors(utterance.label.accepted, [bare(token) for token in heard])
                phones += len(utterance.label.accepted)
                sample = f"{utterance.label.prompt.text!r} as {' '.join(heard)!r}"
        if not phones:
            return None
        return (
            cost / phones,
            f"loss {cost / phones:.3f}, phone errors {errors / phones:.1%}, {sample}",
        )

    def _known(self, token: str) -> str:
        return token if token in self._vocabulary else bare(token)

    def _class(self, slot: Slot, token: str) -> frozenset[str]:
        return slot.accepted if slot.also else frozenset([self._known(token)])

    def _rivals(self, said: Sequence[Slot], label: list[int]) -> list[list[int]]:
        """The label with a sibilant changed in one respect, made t or d, or left out."""
        rivals = []
        for index, slot in enumerate(said):
            if slot.phone in SIBILANTS and not slot.also:
                near = [other for other in SIBILANTS if len(differences(slot.phone, other)) == 1]
                near.append("d" if SIBILANTS[slot.phone].voiced else "t")
                for change in [*([self._vocabulary.index(other)] for other in near), []]:
                    rivals.append([*label[:index], *change, *label[index + 1 :]])
        return rivals


def ctc_costs(scores: Tensor, frames: Tensor, labels: Tensor) -> Tensor:
    """Each row's negative log-likelihood, for scores that need not sum to one."""
    lengths = (labels != _UNLABELLED).sum(dim=1)
    # torch's gradient assumes normalised scores; so normalise, and put the total back.
    totals = scores.logsumexp(dim=-1, keepdim=True)
    costs = nn.functional.ctc_loss(
        (scores - totals).transpose(0, 1), labels.clamp(min=0), frames, lengths, reduction="none"
    )
    valid = torch.arange(scores.shape[1], device=scores.device) < frames[:, None]
    return costs - (totals[..., 0] * valid).sum(dim=1)


def _pad_labels(labels: Sequence[Sequence[int]]) -> Tensor:
    longest = max(map(len, labels))
    return torch.tensor([[*label, *[_UNLABELLED] * (longest - len(label))] for label in labels])
