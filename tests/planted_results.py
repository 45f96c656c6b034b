"""Results with a known answer, as a recogniser that never errs would give them."""

from keenear.screening.phones import AFFRICATE, SERIES, SIBILANTS, VOICED, VOICELESS, differences
from keenear.screening.prompts import Prompt
from keenear.screening.results import Result, Target

# Two words for each sibilant, in the order of the series.
WORDS = {
    "s": ["sowa", "zamek", "cebula", "dzwonek", "lis", "koza", "owca", "pędzel"],
    "sz": ["szalik", "żaba", "czapka", "dżem", "mysz", "róża", "klucz", "dżungla"],
    "ś": ["ślimak", "ziemniak", "babcia", "dziadek", "miś", "buzia", "ćma", "dzik"],
}
ALL_WORDS = [word for words in WORDS.values() for word in words]


def shift(series, to):
    return dict(zip(SERIES[series], SERIES[to], strict=True))


# What a child with each pattern of the age table says for each sibilant.
HABITS = {f"{a}>{b}": shift(a, b) for a in SERIES for b in SERIES if a != b} | {
    "devoicing": VOICELESS,
    "voicing": VOICED,
    "affrication": AFFRICATE,
    "deaffrication": {affricate: fricative for fricative, affricate in AFFRICATE.items()},
    "stopping": {phone: "d" if s.voiced else "t" for phone, s in SIBILANTS.items()},
    "omission": dict.fromkeys(SIBILANTS),
    "other": dict.fromkeys(SIBILANTS, "f"),
    "distortion": {phone: phone for phone in SIBILANTS},
}


def said(word, habit=(), *, unsure=False):
    """`word` with each sibilant in `habit` replaced."""
    prompt, habit, targets = Prompt.parse(word), dict(habit), []
    for index in prompt.targets:
        phone = prompt.phones[index]
        heard = habit.get(phone, phone)
        verdict = "unsure" if unsure else "mismatch" if phone in habit else "match"
        kind = (*differences(phone, heard), "other")[0] if verdict == "mismatch" else None
        targets.append(Target(phone, heard, verdict, kind, prompt.position(index), 0.95, 0.3, 0.4))
    status = "flagged" if any(target.verdict == "mismatch" for target in targets) else "clear"
    return Result(None, word, status, None, " ".join(prompt.phones), tuple(targets))


def sent_back(word, reason="noise"):
    targets = [
        Target(t.target, None, "unsure", None, t.position, 0.0, None, None)
        for t in said(word).targets
    ]
    return Result(None, word, "retry", reason, "", tuple(targets))


def child(habit=(), words=ALL_WORDS):
    return [said(word, habit) for word in words]
