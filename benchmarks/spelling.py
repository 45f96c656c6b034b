"""Compare the spelling rules with Wiktionary on the sibilants of the commonest words.

python benchmarks/spelling.py WIKIPRON.tsv FREQUENCY.txt
"""

import sys
from collections import defaultdict
from itertools import product
from pathlib import Path

from keenear.core.errors import KeenearError
from keenear.screening.phones import SIBILANTS, parse_tokens
from keenear.screening.spelling import pronounce

WORDS = 20_000


def sibilants(phones):
    return tuple(phone for phone in phones if phone in SIBILANTS)


def listed_sibilants(transcription):
    found = []
    for symbol in transcription.split():
        try:
            found += parse_tokens(symbol)
        except KeenearError:
            continue  # Wiktionary's marks for sounds that are not sibilants.
    return sibilants(found)


def main(wikipron, frequency):
    listed = defaultdict(set)
    for line in Path(wikipron).read_text("utf-8").splitlines():
        word, transcription = line.split("\t")
        listed[word].add(listed_sibilants(transcription))
    common = [line.split()[0] for line in Path(frequency).read_text("utf-8").splitlines()]
    words = [word for word in common if word in listed][:WORDS]
    standard = accepted = 0
    for word in words:
        try:
            slots = pronounce(word)
        except KeenearError as error:
            print(error)
            continue
        ours = sibilants(slot.phone for slot in slots)
        variants = product(*(slot.accepted for slot in slots if slot.accepted & set(SIBILANTS)))
        standard += ours in listed[word]
        if listed[word] & {sibilants(variant) for variant in variants}:
            accepted += 1
        else:
            print(word, " ".join(ours), "|", " / ".join(map(" ".join, listed[word])), sep="\t")
    print(f"{len(words)} words: the standard form agrees on {standard}, a variant on {accepted}")


if __name__ == "__main__":
    main(*sys.argv[1:])
