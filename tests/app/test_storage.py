import errno
import os
import sqlite3
import zipfile
from contextlib import closing

import pytest
from app.harness import WAV, id_of
from planted_results import HABITS, said

from keenear.app.backup import back_up, restore
from keenear.app.exports.archive import zipped
from keenear.app.folder import DATABASE, SCHEMA_VERSION
from keenear.app.store import Store
from keenear.core.errors import KeenearError


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def everything_in(folder):
    return b"".join(path.read_bytes() for path in files(folder))


def test_only_the_owner_can_read_the_data(user, store, tmp_path):
    user.answer(user.begin(), most=1)
    back_up(store.folder, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "restored")
    assert len(files(store.folder)) == 4
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}


def test_deleting_a_child_removes_every_trace(user, screener, store):
    kept = user.tested("Ala")
    screener.special = {"żaba": said("żmijozaur")}
    user.tested("Hermenegilda", guardian="Pankracy", group="Dinozaury")
    user.client.post("/children/2", data={"name": "Kunegunda", "consent": "on"})
    traces = [
        "ermenegilda",
        "unegunda",
        "Pankracy",
        "Dinozaury",
        "mijozaur",
        store.child(2).pseudonym,
    ]
    assert all(trace.encode() in everything_in(store.folder) for trace in traces)
    user.client.post("/children/2/delete")
    assert not any(trace.encode() in everything_in(store.folder) for trace in traces)
    assert [path.name for path in (store.folder / "recordings").iterdir()] == ["1"]
    assert user.client.get("/sessions/2/result").status_code == 404
    assert "samolot" in user.read(kept)
    assert id_of(user.begin()) == 3


def test_a_full_disk_refuses_the_answer_and_loses_nothing(user, store, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    test = user.begin()
    user.answer(test, most=1)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert user.send(test, user.step(test)).status_code == 507
    store._query("PRAGMA max_page_count = 1")
    while (response := user.send(test, user.step(test))).status_code == 200:
        pass
    assert "Dysk jest pełny" in response.json()["error"]
    assert len(store.case(1).takes) == len(files(store.folder / "recordings"))
    store._query("PRAGMA max_page_count = 100000")
    user.answer(test)
    assert len(store.case(1).takes) == 24


def test_a_newer_or_damaged_database_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / DATABASE)) as database:
        database.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    for data, message in (((tmp_path / DATABASE).read_bytes(), "newer"), (b"x" * 999, "damaged")):
        (tmp_path / DATABASE).write_bytes(data)
        with pytest.raises(KeenearError, match=message):
            Store(tmp_path)
        assert (tmp_path / DATABASE).read_bytes() == data


def test_one_command_backs_up_and_one_restores(cli, user, screener, store, tmp_path):
    screener.habit = HABITS["sz>s"]
    user.tested()
    user.judge(store.take(1), "distorted")
    for name, folder in (("backup", store.folder), ("restore", tmp_path / "new")):
        status, printed, _ = cli(name, tmp_path / "backup.zip", "--data", folder)
        assert status == 0
        assert "children: 1, recordings: 24" in printed
    with closing(Store(tmp_path / "new")) as restored:
        assert (restored.caseload(), restored.case(1)) == (store.caseload(), store.case(1))
        assert {restored.recording(take).read_bytes() for take in restored.case(1).takes} == {WAV}


@pytest.fixture
def backup(user, store, tmp_path):
    """A backup of one child, made before a second was added."""
    user.answer(user.begin("Ala"), most=2)
    back_up(store.folder, tmp_path / "backup.zip")
    user.answer(user.begin("Kunegunda"), most=2)
    return tmp_path / "backup.zip"


def test_nothing_is_overwritten_unasked(store, backup, tmp_path):
    with pytest.raises(KeenearError, match="already exists"):
        back_up(store.folder, backup)
    with pytest.raises(KeenearError, match="holds no keenear data"):
        back_up(tmp_path / "typo", tmp_path / "other.zip")
    with pytest.raises(KeenearError, match="add --replace"):
        restore(backup, store.folder)
    restore(backup, store.folder, replace=True)
    assert [standing.child.name for standing in store.caseload()] == ["Ala"]
    assert len(files(store.folder / "recordings")) == 2
    assert b"unegunda" not in everything_in(store.folder)


def test_a_child_added_after_a_restore_takes_no_earlier_childs_id(user, store, backup):
    restore(backup, store.folder, replace=True)
    assert id_of(user.begin()) == 3
    assert user.client.get("/children/2").status_code == 404


@pytest.mark.parametrize("damage", ["cut", "flipped", "other zip", "empty database"])
def test_a_damaged_backup_changes_nothing(store, backup, damage):
    data = bytearray(backup.read_bytes())
    data[len(data) // 2] ^= 0xFF
    backup.write_bytes(data[:-100] if damage == "cut" else data)
    if damage in ("other zip", "empty database"):
        with zipfile.ZipFile(backup, "w") as archive:
            archive.writestr("notes.txt" if damage == "other zip" else DATABASE, b"")
    before = store.caseload(), files(store.folder)
    with pytest.raises(KeenearError, match="is damaged or is not a keenear backup"):
        restore(backup, store.folder, replace=True)
    assert (store.caseload(), files(store.folder)) == before


def test_a_recording_lost_from_the_disk_stops_no_backup_or_export(user, store, tmp_path):
    user.answer(user.begin(research="on"), most=2)
    user.judge(store.take(1), "s")
    store.recording(store.take(1)).unlink()
    assert back_up(store.folder, tmp_path / "backup.zip").missing == 1
    assert "nie ma na dysku" in user.client.get("/takes/1/audio").json()["error"]
    for export, count in (("recordings", 1), ("research", 0)):
        (tmp_path / "out.zip").write_bytes(user.client.get(f"/group/{export}").content)
        names = zipfile.ZipFile(tmp_path / "out.zip").namelist()
        assert sum(name.endswith(".wav") for name in names) == count


@pytest.mark.parametrize("damage", ["emptied", "a page zeroed"])
@pytest.mark.parametrize("command", ["backup", "restore", "serve"])
def test_a_damaged_database_is_named_and_left_alone(cli, backup, tmp_path, command, damage):
    folder = tmp_path / "damaged"
    restore(backup, folder)
    data = (folder / DATABASE).read_bytes()
    zeroed = data[:8192] + bytes(4096) + data[12288:]
    (folder / DATABASE).write_bytes(b"" if damage == "emptied" else zeroed)
    before = everything_in(folder)
    rest = {"backup": [tmp_path / "new.zip"], "restore": [backup], "serve": ["--no-browser"]}
    status, _, errors = cli(command, *rest[command], "--data", folder)
    assert (status, "is damaged" in errors) == (1, True)
    assert (everything_in(folder), (tmp_path / "new.zip").exists()) == (before, False)


def test_a_backup_goes_on_when_a_child_is_deleted_under_it(store, backup, tmp_path, monkeypatch):
    def interrupted(entries):
        for number, entry in enumerate(entries):
            yield entry
            if number == 1:
                store.delete_child(2)

    monkeypatch.setattr("keenear.app.backup.zipped", lambda entries: zipped(interrupted(entries)))
    saved = back_up(store.folder, tmp_path / "later.zip")
    assert (saved.recordings, saved.missing) == (2, 2)
    assert restore(tmp_path / "later.zip", tmp_path / "other") == saved
