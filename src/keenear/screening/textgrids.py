"""Make a manifest, with one clip a word, from recordings annotated in Praat."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from glob import escape
from pathlib import Path

from praatio import textgrid
from praatio.utilities.errors import PraatioException

from keenear.core.audio import Audio, read_audio
from keenear.core.errors import KeenearError
from keenear.core.files import replacing
from keenear.core.tables import decoded, write_tsv
from keenear.screening.phones import parse_tokens
from keenear.screening.prompts import Prompt

MAX_SESSION_S = 3600.0
_MARGIN_S = 0.2
_WORD_TIERS = ("words", "word", "słowa", "wyrazy", "prompt", "text")
_PHONE_TIERS = ("spoken", "phones", "phone", "phonemes", "głoski", "fonemy")
_PAUSES = {"", "sil", "sp", "<p:>", "<p>", "_"}
_NOT_AUDIO = {".textgrid", ".txt", ".lab", ".tsv", ".csv", ".json", ".eaf", ".pitch"}
# The counts of tiers and of a tier's entries, in Praat's long form or its short one.
_TIERS = re.compile(r"<exists>\s+(?:size *= *)?(\d+)")
_ENTRIES = re.compile(r'"(?:Interval|Text)Tier"\s*\n(?:.*\n){3}\D*(\d+)')

Interval = tuple[float, float, str]


@dataclass(frozen=True)
class Imported:
    words: int
    dropped: list[str]  # Each names its file and the reason.


def import_textgrids(
    folder: Path,
    manifest: Path,
    word_tier: str | None = None,
    phone_tier: str | None = None,
    channel: int | None = None,
) -> Imported:
    grids = sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".textgrid")
    if not grids:
        raise KeenearError(f"{folder} holds no TextGrid files.")
    if manifest.exists():
        raise KeenearError(f"{manifest} exists already; choose another --out.")
    clips = manifest.parent / f"{manifest.stem}-clips"
    rows, dropped = [], []
    for grid in grids:
        relative = grid.relative_to(folder)
        speaker = relative.parent.as_posix() if len(relative.parts) > 1 else grid.stem
        try:
            words, phones = _tiers(grid, word_tier, phone_tier)
            audio = read_audio(_recording(grid), max_s=MAX_SESSION_S, channel=channel)
            if len(relative.parts) == 1 and len(words) == 1 and len(grids) > 1:
                # Or each word would be a speaker, and one child would land in every split.
                raise KeenearError("It holds one word; put each speaker's files in one subfolder.")
        except KeenearError as error:
            dropped.append(f"{grid}: {error}")
            continue
        for number, (word, clip) in enumerate(zip(words, _cut(audio, words), strict=True), 1):
            try:
                spoken = _spoken(word, phones, clip)
            except KeenearError as error:
                dropped.append(f"{grid}, {word[2]!r} at {word[0]:.2f} s: {error}")
                continue
            path = clips / relative.with_name(f"{grid.stem}-{number:03}.wav")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(clip.to_wav())
            rows.append([path.relative_to(manifest.parent).as_posix(), word[2], speaker, spoken])
    if not rows:
        raise KeenearError(f"No word could be imported. {dropped[0] if dropped else ''}".strip())
    with replacing(manifest) as draft:
        write_tsv(draft, ["path", "text", "speaker", "spoken"], rows)
    return Imported(len(rows), dropped)


def _tiers(
    grid: Path, word_tier: str | None, phone_tier: str | None
) -> tuple[list[Interval], list[Interval] | None]:
    try:
        opened = textgrid.openTextgrid(str(grid), True, "silence", "rename")
    except (PraatioException, ValueError, IndexError, AttributeError) as error:
        raise KeenearError("This is not a TextGrid in Praat's text format.") from error
    if not _is_whole(
        decoded(grid.read_bytes(), str(grid)), [len(tier.entries) for tier in opened.tiers]
    ):
        raise KeenearError("It has lost its end; save it from Praat again.")
    tiers = {
        tier.name.lower(): [tuple(e) for e in tier.entries if e.label.lower() not in _PAUSES]
        for tier in opened.tiers
        if isinstance(tier, textgrid.IntervalTier)
    }

    def find(given: str | None, usual: tuple[str, ...], option: str) -> list[Interval]:
        for name in [given.lower()] if given else usual:
            if name in tiers:
                return tiers[name]
        raise KeenearError(f"Its tiers are {', '.join(tiers)}; name the right one with {option}.")

    words = find(word_tier, _WORD_TIERS, "--words")
    # With a second tier unread, a child's errors would be imported as correct speech.
    only_words = len(tiers) == 1 and not phone_tier
    return words, None if only_words else find(phone_tier, _PHONE_TIERS, "--phones")


def _is_whole(text: str, entries: list[int]) -> bool:
    """praatio reads what there is, and the phones that were lost would pass for a child's."""
    tiers = max(map(int, _TIERS.findall(text)), default=0)
    stated = sum(map(int, _ENTRIES.findall(text)))
    return len(entries) >= tiers and sum(entries) >= stated


def _recording(grid: Path) -> Path:
    beside = grid.parent.glob(f"{escape(grid.stem)}.*")
    found = [p for p in beside if p.stem == grid.stem and p.suffix.lower() not in _NOT_AUDIO]
    if not found:
        raise KeenearError("No recording of the same name lies beside it.")
    return min(found, key=lambda path: (path.suffix.lower() != ".wav", path))


def _cut(audio: Audio, words: list[Interval]) -> Iterator[Audio]:
    """Each word with a margin that stops at its neighbours."""
    for index, (start_s, end_s, _) in enumerate(words):
        earliest_s = words[index - 1][1] if index else 0
        latest_s = words[index + 1][0] if index + 1 < len(words) else audio.duration_s
        first = round(max(start_s - _MARGIN_S, earliest_s) * audio.rate_hz)
        last = round(min(end_s + _MARGIN_S, latest_s) * audio.rate_hz)
        yield Audio(audio.samples[first:last], audio.rate_hz)


def _spoken(word: Interval, phones: list[Interval] | None, clip: Audio) -> str:
    Prompt.parse(word[2])
    if clip.duration_s < 0.9 * (word[1] - word[0]):
        raise KeenearError("The recording ends before this word does.")
    if phones is None:
        return ""
    inside = [label for start, end, label in phones if word[0] <= (start + end) / 2 < word[1]]
    if not inside:
        raise KeenearError("The phone tier has no label for it.")
    return " ".join(parse_tokens(" ".join(inside)))
