"""Polish letters to the sounds that they stand for, before neighbours change them."""

import re
import unicodedata

from keenear.core.errors import KeenearError

# "rz" stays apart from ż until voicing is settled: it yields to the sound before it, and ż does
# not ("krzak" against "także"). ą and ę stay whole until the sound after them is known.
_SOUNDS = {
    "dzi": "dʑ i", "dź": "dʑ", "dż": "dʐ", "dz": "dz", "ch": "x", "cz": "tʂ", "sz": "ʂ",
    "rz": "rz", "ci": "tɕ i", "si": "ɕ i", "zi": "ʑ i", "ni": "ɲ i", "qu": "k v",
    "a": "a", "ą": "ą", "b": "b", "c": "ts", "ć": "tɕ", "d": "d", "e": "ɛ", "é": "ɛ", "ę": "ę",
    "f": "f", "g": "ɡ", "h": "x", "i": "i", "j": "j", "k": "k", "l": "l", "ł": "w", "m": "m",
    "n": "n", "ń": "ɲ", "o": "ɔ", "ó": "u", "p": "p", "q": "k", "r": "r", "s": "s", "ś": "ɕ",
    "t": "t", "u": "u", "v": "v", "w": "v", "x": "k s", "y": "ɨ", "z": "z", "ź": "ʑ", "ż": "ʐ",
}  # fmt: skip
_LETTER = re.compile("|".join(_SOUNDS))
_SOFT = ("ɕ", "ʑ", "tɕ", "dʑ", "ɲ")
_VOWELS = ("a", "ą", "ɛ", "ę", "ɔ", "u")

# Model-written respellings. A bar parts letters that would otherwise make one sound.
_EXCEPTIONS = [
    (re.compile(pattern), respelling)
    for pattern, respelling in (
        (r"marz(?=[nłl])", "mar|z"),
        (r"^(za|od|prze|roz|przy)marz(?=a)", r"\1mar|z"),
        (r"mierzi", "mier|zi"),
        (r"^tarzan(?=$|a$|em$|owi$)", "tar|zan"),
        # A prefix that ends in d, before a stem that starts with z, ź or ż.
        (
            r"^((?:nie|naj)?(?:od|pod|nad|przed|ponad|śród|współod))"
            r"(?=ż|z(?:iem|im|ysk|nak|nacz|w[iy]erz|wycz|ew|yw|ór|or|wrot|el|am[ck]|iom|esp|bi[oó]))",
            r"\1|",
        ),
        # Loans that keep s, z or c hard before i.
        (r"^(ko|co)?s(?=i(?:nus|ng[li]|li[kc]|los|gm|gn|ngap|tcom|mon|lv))", r"\1s|"),
        (r"^(mak|plek|elik|pep)s(?=i)", r"\1s|"),
        (r"^cos\|", "kos|"),
        (r"^z(?=i(?:dent|gnor|lustr|ntegr|nterpr|ryt|nwent|mbab|nfiltr))", "z|"),
        (r"^(roz|bez)(?=i(?:skrz|mien|nter|de))", r"\1|"),
        (r"^c(?=irc)", "c|"),
        (r"^pizz", "pic|c"),
        (r"^jazz", "dżez"),
        (r"^sushi", "suszi"),
        (r"^weekend", "łikend"),
        # u is a glide in "auto" and "Europa", and a vowel after a prefix, as in "nauka".
        (r"(?<!^n)(?<!^z)(?<!^pr)(?<!^nien)(?<!^niez)au", "ał"),
        (r"(?<!i)(?<!rz)eu(?!m$|sz)", "eł"),
    )
]


def split_words(text: str) -> list[str]:
    """The lower-case words of a prompt. Digits and foreign letters are refused, not guessed."""
    visible = "".join(c for c in text if unicodedata.category(c) != "Cf" and c not in "'’")
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", visible).lower())
    for word in words:
        if strange := _LETTER.sub("", word):
            raise KeenearError(
                f"{word!r} holds {strange[0]!r}, which is not a Polish letter; "
                "spell the word out, or give its phones."
            )
    return words


def sounds_of(word: str) -> list[str]:
    for pattern, respelling in _EXCEPTIONS:
        word = pattern.sub(respelling, word)
    spelt = [sound for letter in _LETTER.findall(word) for sound in _SOUNDS[letter].split()]
    sounds: list[str] = []
    for sound, after in zip(spelt, [*spelt[1:], ""], strict=True):
        # Between a consonant and a vowel, i only softens ("siano") or is a glide ("pies").
        if sound == "i" and sounds and (after in _VOWELS or after == "i"):
            if sounds[-1] not in _SOFT:
                sounds.append("j")
        else:
            sounds.append(sound)
    return sounds
