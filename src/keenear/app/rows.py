"""Records to database columns and back."""

import json
import sqlite3
from dataclasses import asdict
from datetime import date
from typing import Any

from keenear.app.names import sort_key
from keenear.app.records import Child, Session, Take
from keenear.screening.answers import Answers
from keenear.screening.results import Result, Target


def child_columns(child: Child) -> dict[str, Any]:
    columns = {k: v.isoformat() if isinstance(v, date) else v for k, v in asdict(child).items()}
    del columns["id"], columns["pseudonym"]
    return columns | {"sort_key": sort_key(child.name)}


def child_of(row: sqlite3.Row) -> Child:
    born, consent, research = (
        date.fromisoformat(row[column]) if row[column] else None
        for column in ("born", "consent", "research")
    )
    return Child(
        row["name"], born, row["group_name"], row["guardian"], consent, research,
        row["id"], row["pseudonym"],
    )  # fmt: skip


def session_of(row: sqlite3.Row) -> Session:
    return Session(
        id=row["id"],
        child_id=row["child_id"],
        day=date.fromisoformat(row["day"]),
        answers=Answers(**json.loads(row["answers"])),
        practice_words=tuple(json.loads(row["practice_words"])),
        finished=bool(row["finished"]),
    )


def take_columns(take: Take) -> dict[str, Any]:
    return {
        "word": take.word,
        "result": json.dumps(take.result.to_dict()) if take.result else None,
        "duration_s": take.duration_s,
        "repeated": take.repeated,
    }


def take_of(row: sqlite3.Row) -> Take:
    return Take(
        word=row["word"],
        result=_result(json.loads(row["result"])) if row["result"] else None,
        duration_s=row["duration_s"],
        repeated=bool(row["repeated"]),
        review={int(index): said for index, said in json.loads(row["review"]).items()},
        file=row["file"],
        id=row["id"],
        session_id=row["session_id"],
    )


def _result(fields: dict[str, Any]) -> Result:
    fields["targets"] = tuple(Target(**target) for target in fields["targets"])
    return Result(**fields)
