"""NCHLT: `audio/<speaker>/*.wav` beside `transcriptions/nchlt_<language>.{trn,tst}.xml`."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from keenear.corpora.entries import Dropped, Entry

EXPECTED = "nchlt_<language>.trn.xml or .tst.xml"
_NAME = re.compile(r"nchlt_([a-z]{3})\.(trn|tst)\.xml")
_UNKNOWN = "-1"


def read(source: Path) -> Iterator[Entry | Dropped]:
    for path in sorted(source.rglob("nchlt_*.xml")):
        if name := _NAME.fullmatch(path.name):
            try:
                yield from _entries(path, name[1], "train" if name[2] == "trn" else "test")
            except ElementTree.ParseError as error:
                yield Dropped(str(path), f"the rest of the file is not XML ({error})")


def _entries(path: Path, language: str, split: str) -> Iterator[Entry]:
    root = path.parent.parent if path.parent.name == "transcriptions" else path.parent
    speaker: dict[str, str] = {}
    for event, element in ElementTree.iterparse(path, ("start", "end")):
        if (event, element.tag) == ("start", "speaker"):
            speaker = {key: value for key, value in element.items() if value != _UNKNOWN}
        elif (event, element.tag) == ("end", "recording"):
            audio = PurePosixPath(element.get("audio", ""))
            yield Entry(
                where=f"{path}, {audio.name}",
                # The path starts with a wrapper folder, which the isiZulu archive does not have.
                audio=root.joinpath(*audio.parts[-3:]),
                text=element.findtext("orth", ""),
                # Numbers start again in each language.
                speaker=f"nchlt_{language}_{speaker['id']}" if "id" in speaker else "",
                language=language,
                split=split,
                gender=speaker.get("gender", ""),
                age=speaker.get("age", ""),
            )
        elif (event, element.tag) == ("end", "speaker"):
            element.clear()
