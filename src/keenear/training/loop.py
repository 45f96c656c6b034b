"""The one training loop: on a CPU, a GPU, or many of either through `accelerate launch`.

Every batch and every random draw follows from the seed and the batch's number. A resumed run
therefore equals an unbroken one, and several processes equal one.
"""

import importlib
import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from keenear.core.errors import KeenearError
from keenear.core.model_folder import CARD_FILE, INFO_FILE
from keenear.training.checkpoint import CHECKPOINT_FILE, Checkpoint, Standing, trainable
from keenear.training.progress import Reporter
from keenear.training.recipe import TrainingSettings

Batch = dict[str, Tensor]
_LOG_LINES = 50


class Job(Protocol):
    """What a task gives the loop."""

    @property
    def network(self) -> nn.Module:
        """Weights under the name `encoder` or `decoder` are the pretrained ones."""

    @property
    def batches_per_epoch(self) -> int: ...

    def batch(self, step: int, number: int, rng: np.random.Generator) -> Batch:
        """The batch of this number, which counts over all steps and processes."""

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """A mean loss. `network` is the job's own, wrapped for the devices."""

    def validate(self, device: torch.device) -> tuple[float, str] | None:
        """A score on the dev data (lower is better) and a line for the log, if there is any."""


def start_run(settings: TrainingSettings, folder: Path) -> tuple[Accelerator, Reporter]:
    """Join the other processes, if any, and seed the weights that are about to be made."""
    if torch.distributed.is_available():
        # Imported any later, it would keep the group for ever, as a default argument.
        importlib.import_module("torch.distributed.nn")
    # Without `cpu`, accelerate takes several CPU processes for separate runs.
    accelerator = Accelerator(cpu=not torch.accelerator.is_available())
    taken = any((folder / name).exists() for name in (INFO_FILE, CARD_FILE))
    if taken and not (folder / CHECKPOINT_FILE).exists():
        raise KeenearError(f"{folder} holds a model or a {CARD_FILE}; choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(settings.seed)
    return accelerator, Reporter(folder, accelerator.is_main_process)


def end_run(accelerator: Accelerator) -> None:
    """Leave the other processes. A thread of theirs that outlived Python would abort this one."""
    accelerator.free_memory()  # The wrapped networks hold on to the group, and so to its threads.
    accelerator.end_training()


def count_steps(settings: TrainingSettings, batches_per_epoch: int, processes: int = 1) -> int:
    per_step = _batches_per_step(settings, processes)
    return settings.steps or math.ceil(settings.epochs * batches_per_epoch / per_step)


def fit(
    job: Job,
    settings: TrainingSettings,
    accelerator: Accelerator,
    folder: Path,
    identity: str,
    reporter: Reporter,
) -> Standing:
    """Train or resume `job.network`, leaving it at its last, best or averaged weights."""
    per_step = _batches_per_step(settings, accelerator.num_processes)
    steps = count_steps(settings, job.batches_per_epoch, accelerator.num_processes)
    validate_every = settings.validate_every or math.ceil(job.batches_per_epoch / per_step)
    stepper = _Stepper(job, settings, accelerator, per_step)
    checkpoint = Checkpoint(folder, identity, job.network, stepper.optimiser)
    checkpoint.resume()
    standing = checkpoint.standing
    where = f"{accelerator.num_processes} processes on " if accelerator.num_processes > 1 else ""
    reporter.say(f"Training with {where}{accelerator.device.type} in {stepper.dtype or 'fp32'}.")
    if standing.step:
        stepper.scaler.load_state_dict(standing.scaler)
        reporter.say(f"Resuming after step {standing.step}.")

    remaining = range(steps if standing.stopped else standing.step, steps)
    losses, saved_at = [], time.monotonic()
    with _held_interrupt() as interrupted, threadpool_limits(1, "blas"):
        for step in reporter.track(remaining, "Training", len(remaining)):
            losses.append(stepper.take(step, _rate_factor(step, steps, settings)))
            standing.step, standing.scaler = step + 1, stepper.scaler.state_dict()
            if (averaged := standing.step - round(steps * (1 - settings.average))) > 0:
                checkpoint.average_into_best(averaged)
            if standing.step % math.ceil(steps / _LOG_LINES) == 0:
                reporter.say(f"Step {standing.step} of {steps}: loss {np.mean(losses):.3f}")
                losses = []
            if standing.step % validate_every == 0 or standing.step == steps:
                _validate(job, stepper, checkpoint, settings.patience, reporter)
            ending = standing.stopped or standing.step == steps or interrupted.is_set()
            due = time.monotonic() - saved_at >= settings.checkpoint_every_s
            if accelerator.is_main_process and (ending or due):
                checkpoint.save()
                saved_at = time.monotonic()
            if interrupted.is_set():
                reporter.say(f"Saved step {standing.step}; the same command goes on from there.")
                raise KeyboardInterrupt
            if standing.stopped:
                break
    checkpoint.use_best()
    job.network.eval()
    return standing


class _Stepper:
    """One optimiser step over this process's share of the step's batches."""

    def __init__(
        self, job: Job, settings: TrainingSettings, accelerator: Accelerator, per_step: int
    ) -> None:
        self.job, self.settings, self.accelerator = job, settings, accelerator
        self.per_step = per_step
        self.wrapped = accelerator.prepare_model(job.network)
        self.optimiser = _optimiser(job.network, settings)
        self.peak_rates = [group["lr"] for group in self.optimiser.param_groups]
        self.dtype = half_precision(settings, accelerator.device)
        self.scaler = torch.GradScaler(accelerator.device.type, enabled=self.dtype == torch.float16)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.accelerator.device.type, self.dtype, self.dtype is not None)

    def take(self, step: int, rate_factor: float) -> float:
        accelerator = self.accelerator
        self.wrapped.train()
        numbers = range(step * self.per_step, (step + 1) * self.per_step)
        own = numbers[accelerator.process_index :: accelerator.num_processes]
        total = torch.zeros((), device=accelerator.device)
        for number in own:
            rng = np.random.default_rng([self.settings.seed, step, number, 1])
            torch.manual_seed(rng.integers(2**63))
            batch = send_to_device(self.job.batch(step, number, rng), accelerator.device)
            with nullcontext() if number == own[-1] else accelerator.no_sync(self.wrapped):
                with self.autocast():
                    loss = self.job.loss(self.wrapped, batch) / len(own)
                self.scaler.scale(loss).backward()
            total += loss.detach()
        mean_loss = float(accelerator.reduce(total, "mean"))
        self.scaler.unscale_(self.optimiser)
        norm = nn.utils.clip_grad_norm_(self.job.network.parameters(), self.settings.clip_norm)
        # The fp16 scaler finds its range by overflowing, and skips those steps itself.
        if not (math.isfinite(mean_loss) and (self.scaler.is_enabled() or norm.isfinite())):
            raise KeenearError(
                f"The loss or its gradient is not finite at step {step + 1}; "
                "lower training.learning_rate or set training.precision=fp32."
            )
        for group, peak in zip(self.optimiser.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak * rate_factor
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        return mean_loss


def _validate(
    job: Job, stepper: _Stepper, checkpoint: Checkpoint, patience: int, reporter: Reporter
) -> None:
    job.network.eval()
    with torch.no_grad(), stepper.autocast():
        outcome = job.validate(stepper.accelerator.device)
    if outcome is None:
        return
    standing = checkpoint.standing
    reporter.say(f"Step {standing.step}, dev: {outcome[1]}")
    # All processes must stop together, so they decide on one number.
    own_score = torch.tensor(outcome[0], device=stepper.accelerator.device)
    score = float(stepper.accelerator.reduce(own_score, "mean"))
    standing.stale += 1
    if standing.best_score is None or score < standing.best_score:
        standing.best_score, standing.best_step, standing.stale = score, standing.step, 0
        if patience:
            checkpoint.keep_as_best()
    if patience and standing.stale >= patience:
        standing.stopped = True
        reporter.say(f"No gain in {patience} validations; keeping step {standing.best_step}.")


def half_precision(settings: TrainingSettings, device: torch.device) -> torch.dtype | None:
    if settings.precision != "auto":
        return {"bf16": torch.bfloat16, "fp16": torch.float16}.get(settings.precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    # Emulated bf16 is slower than fp32.
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else None


def _batches_per_step(settings: TrainingSettings, processes: int) -> int:
    return math.ceil(settings.batches_per_step / processes) * processes


def _optimiser(network: nn.Module, settings: TrainingSettings) -> torch.optim.AdamW:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, tensor in trainable(network).items():
        pretrained = {"encoder", "decoder"} & set(name.split("."))
        rate = (None if pretrained else settings.head_learning_rate) or settings.learning_rate
        groups.setdefault((rate, settings.weight_decay * (tensor.ndim > 1)), []).append(tensor)
    return torch.optim.AdamW(
        [{"params": group, "lr": rate, "weight_decay": wd} for (rate, wd), group in groups.items()],
        betas=(0.9, 0.98),
        fused=True,
    )


def _rate_factor(step: int, steps: int, settings: TrainingSettings) -> float:
    rising = (step + 1) / max(1, settings.warmup * steps)
    falling = (steps - step) / max(1, settings.decay * steps)
    return min(1, rising, falling)


@contextmanager
def _held_interrupt() -> Iterator[threading.Event]:
    """Let Ctrl-C wait for the end of the step, so that it can be saved. A second does not wait."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def hold(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, before)

    before = signal.signal(signal.SIGINT, hold)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
