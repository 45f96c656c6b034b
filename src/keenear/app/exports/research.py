"""Reviewed recordings as a pseudonymous manifest for `keenear train` and `keenear evaluate`."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from keenear.app.case import Heard
from keenear.app.exports.archive import Entry
from keenear.app.records import Child
from keenear.app.refusal import DATA, RefusalError
from keenear.app.review import DISTORTED, OMITTED, UNCLEAR
from keenear.app.store import Store
from keenear.core.tables import write_tsv
from keenear.screening.phones import SIBILANTS, bracket
from keenear.screening.prompts import Prompt

_COLUMNS = ("path", "text", "speaker", "age_months", "language", "spoken", "repeated")


def research_set(store: Store, children: Iterable[Child]) -> Iterator[Entry]:
    """Refuses at once where the set would be empty."""
    agreed = [child for child in children if child.consent and child.research]
    if not agreed:
        raise RefusalError("no_research_consent", 409)
    cases = (case for child in agreed for case in store.cases(child.id))
    if not any(spoken(heard) for case in cases for heard in case.heard):
        raise RefusalError("nothing_reviewed", 409)
    return _entries(store, agreed)


def _entries(store: Store, agreed: list[Child]) -> Iterator[Entry]:
    rows: list[list[object]] = []
    left_out = 0
    # The caseload's order would give away names by the alphabet.
    for child in sorted(agreed, key=lambda child: child.pseudonym):
        for case in reversed(store.cases(child.id)):
            for heard in case.heard:
                if (tokens := spoken(heard)) is None or not (wav := store.wav(heard.take)):
                    left_out += 1
                    continue
                path = f"audio/{child.pseudonym}-{len(rows):05}.wav"
                yield path, wav
                speaker = [f"child-{child.pseudonym}", case.age_months, "pl"]
                rows.append(
                    [path, heard.program.prompt, *speaker, tokens, int(heard.take.repeated)]
                )
    with tempfile.TemporaryDirectory() as folder:
        write_tsv(manifest := Path(folder, "manifest.tsv"), _COLUMNS, rows)
        yield manifest.name, manifest.read_bytes()
    about = (DATA / "research.txt").read_text(encoding="utf-8")
    yield "README.txt", about.format(included=len(rows), left_out=left_out).encode()


def spoken(heard: Heard) -> str | None:
    """The phones as said, or None unless the therapist named every sibilant of a good take."""
    prompt = Prompt.parse(heard.program.prompt)
    judgements = [heard.take.review.get(index, UNCLEAR) for index in range(len(prompt.targets))]
    if heard.program.status == "retry" or {DISTORTED, UNCLEAR} & set(judgements):
        return None
    tokens = list(prompt.phones)
    for slot, said in zip(prompt.targets, judgements, strict=True):
        substituted = said in SIBILANTS and said not in prompt.slots[slot].accepted
        tokens[slot] = bracket(said) if substituted else said
    return " ".join(token for token in tokens if token != OMITTED)
