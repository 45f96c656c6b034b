"""The conditions of a comparison, as changes to a recipe."""

from keenear.core.errors import KeenearError

BASELINE = "baseline"
ZERO_SHOT = "zero-shot"


def _changes(adapters: str = "off", order: str = "none", pitch: bool = False) -> tuple[str, ...]:
    return (
        f"tone.adapters={adapters}",
        f"tone.frame_pitch={str(pitch).lower()}",
        f"curriculum.order={order}",
    )


CONDITIONS = {
    BASELINE: _changes(),
    "tone": _changes("on"),
    "curriculum": _changes(order="hybrid"),
    "both": _changes("on", "hybrid"),
    "wer-curriculum": _changes(order="wer"),
    "shuffled-tone": _changes("shuffled"),
    "frame-pitch": _changes(pitch=True),
    "duration-curriculum": _changes(order="duration"),
    ZERO_SHOT: (*_changes(), "zero_shot=true"),
}
_GROUPS = {
    "standard": tuple(CONDITIONS)[:7],
    "paper": (BASELINE, "wer-curriculum", "tone", "both"),
}
# Beside each against the baseline: whether tone gives more than the adapters' parameters do,
# and whether the tonal part of the difficulty gives more than WER alone.
CONTROLS = {"tone": "shuffled-tone", "curriculum": "wer-curriculum"}


def parse_conditions(text: str) -> list[str]:
    """From names and groups with commas between them."""
    names = [part.strip().lower() for part in text.split(",")]
    conditions = [own for name in names for own in _GROUPS.get(name, (name,))]
    if unknown := [name for name in conditions if name not in CONDITIONS]:
        known = ", ".join([*_GROUPS, *CONDITIONS])
        raise KeenearError(f"There is no condition {unknown[0]!r}; choose from: {known}.")
    return list(dict.fromkeys(conditions))
