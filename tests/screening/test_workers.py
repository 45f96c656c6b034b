"""What stopping one of the processes that check a long manifest does to the others."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

SCRIPT = """
import signal
from keenear.cli import checking, main
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background shell would ignore it.
checking.count_workers = lambda: 2
main.main()
"""
PATIENCE_S = 60


@pytest.fixture
def running(say, tmp_path):
    """The command, and its two workers as soon as they exist."""
    (tmp_path / "m.tsv").write_text("path\ttext\n" + f"{say('kaszanka')}\tkaszanka\n" * 20_000)
    command = [sys.executable, "-c", SCRIPT, "check", "--manifest", tmp_path / "m.tsv", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, start_new_session=True, **pipes) as parent:
        workers = []
        while len(workers) < 2:
            assert parent.poll() is None
            time.sleep(0.01)
            workers = [own for own in parent.children() if "spawn_main" in str(own.cmdline())]
        yield parent, workers
        for process in (parent, *workers):
            if process.is_running():
                process.kill()


def test_a_killed_worker_ends_the_command_with_a_sentence(running):
    parent, workers = running
    assert parent.stdout.readline()
    workers[0].kill()
    errors = parent.communicate(timeout=PATIENCE_S)[1]
    assert (parent.returncode, errors.count("\n")) == (1, 1), errors
    assert "before all rows were checked" in errors


def test_workers_do_not_outlive_a_killed_command(running):
    parent, _ = running
    assert parent.stdout.readline()
    parent.kill()
    parent.communicate(timeout=PATIENCE_S)  # The pipes close only when the workers have gone.
    assert parent.returncode == -signal.SIGKILL


def test_workers_leave_ctrl_c_to_the_command_even_as_they_start(running):
    parent, workers = running
    for _ in range(20):
        for worker in workers:
            worker.send_signal(signal.SIGINT)
        time.sleep(0.01)
    assert parent.stdout.readline()
    os.killpg(parent.pid, signal.SIGINT)
    errors = parent.communicate(timeout=PATIENCE_S)[1]
    assert (parent.returncode, errors.count("\n"), "Ctrl-C" in errors) == (130, 1, True), errors
