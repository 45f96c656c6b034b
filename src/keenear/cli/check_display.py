"""Results of `keenear check` for a person at a terminal."""

from collections import Counter
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from keenear.screening.phones import LETTERS
from keenear.screening.results import Result, Target

_STATUS = {
    "clear": ("no substitution heard", "green"),
    "flagged": ("substitution heard", "yellow"),
    "retry": ("please record it again", "cyan"),
    "error": ("could not be checked", "red"),
}
_RETRY = {
    "silence": "The recording is silent. Check the microphone.",
    "noise": "No word stands out from the noise. Move closer, or find a quieter room.",
    "too_short": "The sound is too short to hold a word.",
    "different_word": "This sounds like a different word.",
    "two_utterances": "More than one thing was said. Say the word once, with no one else talking.",
    "cut_off": "The word is cut off. Leave a moment of silence before and after it.",
    "clipping": "The recording is overloaded. Move back, or turn the microphone down.",
    "telephone_band": "The high tones are missing, as on a call. Do not use a Bluetooth headset.",
}
_POSITION = {"initial": "at the start", "medial": "in the middle", "final": "at the end"}


def show_results(results: Iterable[Result]) -> None:
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    counts: Counter[str] = Counter()
    for result in results:
        counts[result.status] += 1
        words, colour = _STATUS[result.status]
        if result.status == "clear" and any(t.verdict == "unsure" for t in result.targets):
            words, colour = "not sure", "cyan"
        elif result.status == "clear" and not result.targets:
            words = "no sibilant to check"
        title = (result.prompt, "bold"), ": ", (words, colour), (f"  {result.path}", "dim")
        console.print(Text.assemble(*title))
        if result.reason:
            console.print(f"  {_RETRY.get(result.reason, result.reason)}")
        else:
            for target in result.targets:
                console.print(_line(target))
            console.print(f"  heard: {result.heard}", style="dim")
    if counts.total() > 1:
        tally = ", ".join(f"{counts[status]} {status}" for status in _STATUS if counts[status])
        console.print(f"\n{counts.total()} recordings: {tally}.")
    if counts["clear"] or counts["flagged"]:
        console.print("One word settles nothing: keenear screen weighs a whole test.", style="dim")


def _line(target: Target) -> Text:
    sound = f"{LETTERS[target.target]} {_POSITION[target.position]}"
    if target.verdict == "match":
        return Text.assemble(("  ✓ ", "green"), f"{sound} sounded as it should")
    if target.verdict == "unsure":
        return Text.assemble(("  ? ", "cyan"), f"{sound} was not clear enough to judge")
    change = f"sounded like {LETTERS[target.heard]}" if target.heard else "was left out"
    details = f"  ({target.type}, confidence {target.confidence:.0%})"
    return Text.assemble(("  ✗ ", "yellow"), (f"{sound} {change}", "bold"), (details, "dim"))
