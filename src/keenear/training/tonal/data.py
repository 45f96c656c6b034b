"""Check every row before the first step, and keep a light record of those that are of use."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from keenear.core.ctc import frames_needed
from keenear.core.errors import KeenearError
from keenear.core.features import FRAME_S
from keenear.core.manifest import Row
from keenear.networks.encoders import read_config
from keenear.networks.whisper_text import WhisperText
from keenear.tonal.text import build_vocabulary
from keenear.training.tonal.cache import digest
from keenear.training.tonal.clips import Clip, ClipStore, Recording
from keenear.training.tonal.settings import TonalRecipe
from keenear.training.tonal.splits import assign_splits
from keenear.training.tonal.team import Team

_EDGE_FRAMES = 2  # The most that an encoder's windows lose at the ends of a clip.

# Says what is wrong with a clip as an example, or gives None.
Check = Callable[[Clip], str | None]


@dataclass(frozen=True)
class Data:
    splits: dict[str, list[Recording]]  # Always has train and dev.
    rows: list[Row]  # All of them, with their splits, whether or not they were opened.
    rejected: list[str]
    check: Check

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return build_vocabulary(recording.text for recording in self.splits["train"])

    @property
    def held_out(self) -> list[Recording]:
        return [r for split, own in self.splits.items() if split != "train" for r in own]

    def fingerprint(self) -> str:
        """Changes with what is trained and validated on, but not when the corpus is moved."""
        return digest(
            [
                [(r.row.path, r.text, r.language, r.duration_s) for r in self.splits[split]]
                for split in ("train", "dev")
            ]
        )


def load_data(
    rows: Sequence[Row], recipe: TonalRecipe, store: ClipStore, team: Team, *, all_splits: bool
) -> Data:
    """Open train and dev, and with `all_splits` the other held-out rows too."""
    assigned, rejected = assign_splits(rows, recipe.data.dev_share)
    check = _decoder_check(recipe) if recipe.output == "decoder" else ctc_check

    def load(row: Row) -> Recording | str:
        try:
            recording = store.recording(row)
        except KeenearError as error:
            return f"{row.where}: {error}"
        # A held-out clip is scored however hard it is; a long one is checked once it is split.
        whole = row.split == "train" and len(recording.clips) == 1
        problem = check(recording.clips[0]) if whole else None
        return f"{row.where}: {problem}" if problem else recording

    wanted = [row for row in assigned if all_splits or row.split in ("train", "dev")]
    splits: dict[str, list[Recording]] = defaultdict(list, train=[], dev=[])
    for loaded in team.map(load, wanted, "Reading the recordings"):
        if isinstance(loaded, str):
            rejected.append(loaded)
        else:
            splits[loaded.row.split or "train"].append(loaded)
    for split in ("train", "dev"):
        if not splits[split]:
            why = f" {len(rejected)} were rejected, first {rejected[0]}" if rejected else ""
            raise KeenearError(f"There are no usable {split} rows; mark some as {split}.{why}")
    return Data(dict(splits), assigned, rejected, check)


def ctc_check(clip: Clip) -> str | None:
    frames, needed = int(clip.duration_s / FRAME_S) - _EDGE_FRAMES, frames_needed(clip.text)
    if needed > frames:
        return f"{clip.row.path} is too short for its text: {frames} frames for {needed} labels."
    return None


def _decoder_check(recipe: TonalRecipe) -> Check:
    config = read_config(recipe.encoder.name)
    text = WhisperText.pretrained(recipe.encoder.name, recipe.whisper.stand_in)

    def check(clip: Clip) -> str | None:
        tokens = len(text.prompt) + len(text.encode(clip.text))
        if tokens > config.max_target_positions:
            return f"the text takes {tokens} tokens, over Whisper's {config.max_target_positions}."
        return ctc_check(clip)  # Nobody speaks that fast, and the scoring model is a CTC model.

    return check
