"""English phones as Polish ones, so that corpora of children reading English can be used."""

from keenear.core.errors import KeenearError
from keenear.screening.phones import PHONES
from keenear.screening.spelling import Slot

# The nearest Polish sound first, then others that the English one may well be heard as. English
# sh lies between sz and ś: taught as sz alone, it would pull a Polish child's ś towards sz.
_NEAREST = {
    "AA": "a|ɔ", "AE": "ɛ|a", "AH": "a|ɛ|ɨ", "AO": "ɔ", "AW": "a w|u|ɔ", "AY": "a j|i",
    "EH": "ɛ", "ER": "ɛ|ɨ|a", "EY": "ɛ j|i", "IH": "ɨ|i", "IY": "i", "OW": "ɔ w|u",
    "OY": "ɔ j|i", "UH": "u", "UW": "u",
    "B": "b|p", "D": "d|t", "G": "ɡ|k", "P": "p", "T": "t", "K": "k", "F": "f", "V": "v|f|w",
    "HH": "x", "L": "l|w", "M": "m", "N": "n|ŋ|ɲ", "NG": "ŋ|n", "R": "r|w|l", "W": "w", "Y": "j",
    "TH": "f|s|t", "DH": "d|v|z|t", "S": "s", "Z": "z|s", "SH": "ʂ|ɕ", "ZH": "ʐ|ʂ|ʑ|ɕ|r",
    "CH": "tʂ|tɕ", "JH": "dʐ|dʑ|tʂ|tɕ",
}  # fmt: skip
# The mean of the corpus's experts, of whom each gave 2 for a right sound and 0 for a wrong one.
_RIGHT_SCORE = 1.8


def slots_of_arpabet(arpabet: str, scores: str = "") -> tuple[Slot, ...]:
    """A sound that the experts did not score as right accepts any phone."""
    symbols = [symbol.rstrip("012") for symbol in arpabet.upper().split()]
    if unknown := [symbol for symbol in symbols if symbol not in _NEAREST]:
        raise KeenearError(f"{unknown[0]!r} is not an ARPAbet phone.")
    try:
        marks = [float(score) for score in scores.split()] or [2.0] * len(symbols)
        scored = list(zip(symbols, marks, strict=True))
    except ValueError as error:
        raise KeenearError("scores must hold one number for each ARPAbet phone.") from error
    slots = []
    for symbol, mark in scored:
        for choices in _NEAREST[symbol].split():
            nearest, *others = choices.split("|")
            slots.append(Slot(nearest).accepting(*(others if mark >= _RIGHT_SCORE else PHONES)))
    return tuple(slots)
