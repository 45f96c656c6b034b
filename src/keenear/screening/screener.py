"""Screen recordings of prompted words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path

from keenear.core.audio import Audio, AudioSource, read_audio
from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.core.model_folder import read_model_info
from keenear.core.workers import map_in_threads
from keenear.screening.hearing import Hearing, Listener
from keenear.screening.labels import prompt_of
from keenear.screening.limits import BUNDLED_MODEL, MAX_RECORDING_S
from keenear.screening.prompts import Prompt
from keenear.screening.quality import word_fault
from keenear.screening.results import Result, Status, Target
from keenear.screening.rivals import Evidence, weigh
from keenear.screening.thresholds import Rule, Thresholds
from keenear.screening.verdicts import by_paper, by_rivals, transcript

__all__ = ["MAX_RECORDING_S", "Screener", "judge"]

_RULES = {"rivals": by_rivals, "paper": by_paper}


class Screener:
    """A loaded model, by default the bundled one. Safe to share among threads.

    `always_judge` turns off the requests for a new recording, for research.
    """

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        *,
        always_judge: bool = False,
        rule: Rule = "rivals",
    ) -> None:
        if rule not in _RULES:
            raise KeenearError(f"The rule must be {' or '.join(_RULES)}, not {rule}.")
        folder = BUNDLED_MODEL if model is None else Path(model)
        info = read_model_info(folder, "screening")
        self.thresholds = Thresholds.of(info, folder)
        self.hear = Listener(folder, info)
        self._always_judge, self._rule = always_judge, rule

    def check(
        self, audio: AudioSource | Audio, prompt: str | Prompt, *, alternatives: Sequence[str] = ()
    ) -> Result:
        """Judge one recording against the prompt, or the one of `alternatives` that fits best."""
        prompts = [Prompt.parse(p) if isinstance(p, str) else p for p in (prompt, *alternatives)]
        path = None if isinstance(audio, bytes | Audio) else fspath(audio)
        if not isinstance(audio, Audio):
            audio = read_audio(audio, max_s=MAX_RECORDING_S)
        hearing = self.hear(audio)
        evidence = min((weigh(hearing, p) for p in prompts), key=lambda found: found.cost)
        result = judge(hearing, evidence, self.thresholds, self._rule, self._always_judge)
        return replace(result, path=path)

    def check_rows(self, rows: Iterable[Row]) -> Iterator[Result]:
        """A result for each row, in order. A row that cannot be read gives the status `error`."""
        return map_in_threads(self.check_row, rows)

    def check_row(self, row: Row) -> Result:
        prompt = None
        try:
            prompt = prompt_of(row)
            return replace(self.check(row.audio(MAX_RECORDING_S), prompt), path=row.path)
        except KeenearError as error:
            targets = _unjudged(prompt) if prompt else ()
            return Result(row.path, row.text, "error", str(error), "", targets)


def judge(
    hearing: Hearing,
    evidence: Evidence,
    thresholds: Thresholds,
    rule: Rule = "rivals",
    always_judge: bool = False,
) -> Result:
    prompt = evidence.prompt
    reason = None
    if not always_judge:
        reason = hearing.fault or word_fault(hearing, evidence, thresholds.misfit)
    targets = _unjudged(prompt) if reason else _RULES[rule](hearing, evidence, thresholds)
    flagged = any(target.verdict == "mismatch" for target in targets)
    status: Status = "retry" if reason else "flagged" if flagged else "clear"
    heard = "" if reason in ("silence", "noise") else transcript(hearing, prompt, targets)
    return Result(None, prompt.text, status, reason, heard, targets)


def _unjudged(prompt: Prompt) -> tuple[Target, ...]:
    return tuple(
        Target(prompt.phones[index], None, "unsure", None, prompt.position(index), 0.0, None, None)
        for index in prompt.targets
    )
