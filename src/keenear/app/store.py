"""Reading and changing what the app keeps. A change is on the disk when its method returns."""

import json
import secrets
import shutil
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from keenear.app import rows
from keenear.app.case import NEEDS, Case
from keenear.app.folder import (
    RECORDINGS,
    STAGING_PREFIX,
    erase_deleted,
    open_database,
    write_private,
)
from keenear.app.intake import Intake, take_in
from keenear.app.names import sort_key
from keenear.app.pictures import MAX_OWN_WORDS, Picture
from keenear.app.plan import next_step
from keenear.app.records import Child, Session, Take
from keenear.app.refusal import RefusalError
from keenear.screening.ages import SeriesVerdict, age_table
from keenear.screening.answers import Answers
from keenear.screening.phones import Series

_UNTESTED = NEEDS.index(None)


@dataclass(frozen=True)
class Standing:
    """A line of the caseload: the test that speaks for a child, and any test to be resumed."""

    child: Child
    session: Session | None
    verdicts: dict[Series, SeriesVerdict]
    waiting: Session | None


class Store:
    """Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = open_database(folder)
        self._lock = threading.RLock()
        self._follow_the_rules()

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def child(self, child_id: int) -> Child:
        return rows.child_of(self._row("children", child_id))

    def sessions(self, child_id: int) -> list[Session]:
        """The newest first."""
        found = self._query("SELECT * FROM sessions WHERE child_id = ? ORDER BY id DESC", child_id)
        return [rows.session_of(row) for row in found]

    def tests(self, child_id: int) -> list[Session]:
        return [session for session in self.sessions(child_id) if not session.practice_words]

    def session(self, session_id: int) -> Session:
        return rows.session_of(self._row("sessions", session_id))

    def case(self, session_id: int) -> Case:
        with self._lock:
            session = self.session(session_id)
            takes = self._query("SELECT * FROM takes WHERE session_id = ? ORDER BY id", session_id)
            return Case(self.child(session.child_id), session, tuple(map(rows.take_of, takes)))

    def cases(self, child_id: int) -> list[Case]:
        """The newest first; none for a child who has been deleted."""
        with self._lock:
            return [self.case(session.id) for session in self.sessions(child_id)]

    def take(self, take_id: int) -> Take:
        return rows.take_of(self._row("takes", take_id))

    def recording(self, take: Take) -> Path:
        if not (path := self.folder / RECORDINGS / (take.file or "")).is_file():
            raise RefusalError("recording_missing", 404)
        return path

    def wav(self, take: Take) -> bytes | None:
        """None if it is lost, or its child has been deleted since the take was read."""
        with self._lock, suppress(RefusalError):
            return self.recording(take).read_bytes()
        return None

    def groups(self) -> dict[str, int]:
        """Each named group, with its number of children."""
        found = self._query("SELECT group_name, count(*) FROM children GROUP BY 1")
        return {name: n for name, n in sorted(found, key=lambda row: sort_key(row[0])) if name}

    def caseload(
        self, group: str | None = None, name: str = "", limit: int = -1, offset: int = 0
    ) -> list[Standing]:
        """The children of a group, or of all, whose name holds `name`: the neediest first."""
        with self._lock:
            found = self._query(
                "SELECT * FROM children WHERE group_name = coalesce(?, group_name) "
                "AND instr(sort_key, ?) ORDER BY need, sort_key, id LIMIT ? OFFSET ?",
                *(group, sort_key(name), limit, offset),
            )
            return [self._standing(row) for row in found]

    def next_untested(self, after: Child) -> Child | None:
        """Onwards through the group's alphabet, so that an absent child is not offered again."""
        found = self._query(
            "SELECT * FROM children WHERE group_name = ? AND shown_session_id IS NULL "
            "ORDER BY consent IS NULL, sort_key < ?, sort_key LIMIT 1",
            *(after.group_name, sort_key(after.name)),
        )
        return rows.child_of(found[0]) if found else None

    def add_child(self, child: Child) -> int:
        with self._transaction():
            return self._insert_child(child)

    def add_roster(self, children: Sequence[Child]) -> Intake:
        """Add those who are new, all or none."""
        with self._transaction():
            intake = take_in(children, map(rows.child_of, self._query("SELECT * FROM children")))
            for child in intake.new:
                self._insert_child(child)
            for child in intake.dated:
                self._update("children", child.id, **rows.child_columns(child))
                self._rank(child.id)
            return intake

    def update_child(self, child: Child) -> None:
        with self._changing(child.id):
            self._update("children", child.id, **rows.child_columns(child))

    def delete_child(self, child_id: int) -> None:
        with self._lock:
            # Recordings go first: after a crash the child is still listed, to be deleted again.
            # What an interrupted restore left behind may hold the child too.
            for pattern in (str(self.child(child_id).id), f"{STAGING_PREFIX}*"):
                for folder in (self.folder / RECORDINGS).glob(pattern):
                    shutil.rmtree(folder)
            with self._transaction():
                self._query("DELETE FROM children WHERE id = ?", child_id)
            erase_deleted(self._database)

    def start_first_test(self, child: Child, answers: Answers) -> int:
        """Add the child too. The same form sent again, after Back, continues today's test."""
        require_consent(child)
        with self._lock:
            for known in self.caseload(child.group_name, child.name):
                test = known.waiting
                same = sort_key(known.child.name) == sort_key(child.name) and known.child.consent
                if same and known.child.born == child.born and test and test.day == date.today():
                    self.set_answers(test, answers)
                    return test.id
            return self.start_session(self.add_child(child), answers)

    def start_session(
        self, child_id: int, answers: Answers, practice_words: Sequence[str] = ()
    ) -> int:
        """One of the same kind that was just begun, and has no answer yet, serves again."""
        with self._changing(child_id):
            require_consent(self.child(child_id))
            for last in self.sessions(child_id)[:1]:
                same = (last.day, last.practice_words) == (date.today(), tuple(practice_words))
                if same and last.is_open and not self.case(last.id).takes:
                    self._update("sessions", last.id, answers=json.dumps(asdict(answers)))
                    return last.id
            session_id = self._insert(
                "sessions",
                child_id=child_id,
                day=date.today().isoformat(),
                answers=json.dumps(asdict(answers)),
                practice_words=json.dumps(practice_words),
            )
            self._finish_if_over(self.case(session_id))
            return session_id

    def resume(self, session: Session) -> None:
        """A review or a deleted word may have left a waiting test with nothing to ask."""
        if session.is_open:
            with self._changing(session.child_id):
                self._finish_if_over(self.case(session.id))

    def set_answers(self, session: Session, answers: Answers) -> None:
        with self._changing(session.child_id):
            self._update("sessions", session.id, answers=json.dumps(asdict(answers)))

    def add_take(self, session: Session, turn: int, take: Take, wav: bytes | None) -> Case | None:
        """Keep answer number `turn` and give the case with it; None if another is awaited.

        The child is waiting for the next picture, so the case is read only once.
        """
        file = f"{session.child_id}/{secrets.token_hex(8)}.wav"
        path = self.folder / RECORDINGS / file
        try:
            with self._transaction():
                case = self.case(session.id)
                require_consent(case.child)
                step = next_step(case, self.own_pictures())
                if not step or (turn, take.word) != (len(case.takes), step.picture.word):
                    return None
                if wav:
                    path.parent.mkdir(mode=0o700, exist_ok=True)
                    write_private(path, [wav])
                columns = rows.take_columns(take) | {"file": file if wav else None}
                kept = self.take(self._insert("takes", session_id=session.id, **columns))
                case = self._finish_if_over(replace(case, takes=(*case.takes, kept)))
                self._rank(session.child_id, case)
        except (OSError, sqlite3.Error):
            path.unlink(missing_ok=True)
            raise
        return case

    def mark_repeated(self, take_id: int, repeated: bool) -> None:
        with self._transaction():
            self._update("takes", self.take(take_id).id, repeated=repeated)

    def judge(self, take: Take, index: int, judgement: str | None) -> None:
        """Set the therapist's judgement of one target, or withdraw it with None."""
        with self._changing(self.session(take.session_id).child_id):
            review = self.take(take.id).review | {index: judgement}
            kept = {target: said for target, said in review.items() if said}
            self._update("takes", take.id, review=json.dumps(kept))

    def own_pictures(self) -> list[Picture]:
        found = self._query("SELECT id, word, also FROM own_words ORDER BY id")
        return [Picture(word, tuple(json.loads(also)), f"/words/{n}") for n, word, also in found]

    def own_png(self, word_id: int) -> bytes:
        return bytes(self._row("own_words", word_id)["png"])

    def add_word(self, word: str, also: Sequence[str], png: bytes) -> None:
        """Add a word, or give one that is there a new picture and answers."""
        with self._transaction():
            self._query("DELETE FROM own_words WHERE word = ?", word)
            if len(self.own_pictures()) >= MAX_OWN_WORDS:
                raise RefusalError("too_many_words", limit=MAX_OWN_WORDS)
            self._insert("own_words", word=word, also=json.dumps(also), png=png)

    def delete_word(self, word_id: int) -> None:
        with self._transaction():
            self._query("DELETE FROM own_words WHERE id = ?", word_id)

    def _standing(self, row: sqlite3.Row) -> Standing:
        tests = self.tests(row["id"]) if row["shown_session_id"] else []
        shown = next((test for test in tests if test.id == row["shown_session_id"]), None)
        waiting = next((test for test in (*tests[:1], shown) if test and test.is_open), None)
        return Standing(rows.child_of(row), shown, json.loads(row["verdicts"]), waiting)

    def _insert_child(self, child: Child) -> int:
        columns = rows.child_columns(child)
        return self._insert("children", **columns, pseudonym=secrets.token_hex(6), need=_UNTESTED)

    def _finish_if_over(self, case: Case) -> Case:
        if next_step(case, self.own_pictures()):
            return case
        self._update("sessions", case.session.id, finished=True)
        return replace(case, session=replace(case.session, finished=True))

    def _rank(self, child_id: int, at_hand: Case | None = None) -> None:
        """An inconclusive test may raise a child's need, but never hides the last result."""
        cases = []
        for test in self.tests(child_id):
            cases.append(at_hand if at_hand and at_hand.session == test else self.case(test.id))
            if cases[-1].is_conclusive:
                break
        if cases:
            # A test with no finding yet counts only if there is no other.
            telling = [c for c in cases if c.is_conclusive or c.need <= NEEDS.index("watch")]
            case = min(telling or cases[:1], key=lambda case: case.need)
            verdicts = json.dumps(case.verdicts)
            self._update(
                "children", child_id, need=case.need, shown_session_id=case.session.id,
                verdicts=verdicts,
            )  # fmt: skip

    def _follow_the_rules(self) -> None:
        """Rank everybody again after an upgrade or an edit of the age table."""
        fingerprint = f"{version('keenear')} {age_table()}"
        with self._transaction():
            if self._query("SELECT fingerprint FROM rules")[0][0] != fingerprint:
                for (child_id,) in self._query("SELECT id FROM children"):
                    self._rank(child_id)
                self._query("UPDATE rules SET fingerprint = ?", fingerprint)

    @contextmanager
    def _changing(self, child_id: int) -> Iterator[None]:
        with self._transaction():
            yield
            self._rank(child_id)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock, self._database:
            yield

    def _query(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._database.execute(sql, values).fetchall()

    def _row(self, table: str, row_id: int) -> sqlite3.Row:
        found = self._query(f"SELECT * FROM {table} WHERE id = ?", row_id)
        if not found:
            raise RefusalError("not_found", 404)
        return found[0]

    def _insert(self, table: str, /, **columns: Any) -> int:
        slots = ", ".join("?" * len(columns))
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({slots})"
        return self._database.execute(sql, list(columns.values())).lastrowid or 0

    def _update(self, table: str, row_id: int, /, **columns: Any) -> None:
        settings = ", ".join(f"{column} = ?" for column in columns)
        self._query(f"UPDATE {table} SET {settings} WHERE id = ?", *columns.values(), row_id)


def require_consent(child: Child) -> None:
    if not child.consent:
        raise RefusalError("no_consent", 403)
