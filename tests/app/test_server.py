import hashlib
import json
import signal
import socket
import ssl
import subprocess
import sys
from pathlib import Path
from unittest import mock

import httpx
import numpy as np
import pytest
from app.harness import WAV, running

from keenear.app.lan import local_address
from keenear.app.routes.recording import MAX_UPLOAD_BYTES
from keenear.app.server import listen
from keenear.core.audio import Audio
from keenear.core.errors import KeenearError

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.invalid"},
        {"Host": "127.0.0.1.example.invalid:80"},
        {"Origin": "http://example.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(user, store, headers):
    user.begin()
    assert user.client.get("/group", headers=headers).status_code == 403
    assert user.client.post("/children/1/delete", headers=headers).status_code == 403
    assert len(store.caseload()) == 1


@pytest.mark.parametrize("path", ["/", "/nowhere", "/static/app.css", "/children/" + "9" * 30])
def test_every_response_has_a_strict_policy(client, path):
    response = client.get(path)
    policy = response.headers["content-security-policy"]
    assert response.status_code in (200, 404)
    assert {word.strip(";") for word in policy.split() if "'" in word or ":" in word} == {
        "'none'",
        "'self'",
    }
    assert response.headers["cache-control"] == ("no-cache" if "static" in path else "no-store")


@pytest.mark.parametrize(
    ("wav", "status", "message"),
    [
        (b"", 400, "To nie jest nagranie"),
        (WAV[:30], 400, "To nie jest nagranie"),
        (Audio(np.zeros(61 * 8_000, np.float32), 8_000).to_wav(), 400, "dłużej niż 60 s"),
        (bytes(MAX_UPLOAD_BYTES + 1), 413, "50 MB"),
        ([bytes(MAX_UPLOAD_BYTES), b"x"], 413, "50 MB"),
    ],
    ids=["empty", "cut", "long", "large", "large with no length"],
)
def test_a_bad_upload_is_refused_and_costs_no_attempt(user, wav, status, message):
    test = user.begin()
    step = user.step(test)
    response = user.send(test, step, wav=iter(wav) if isinstance(wav, list) else wav)
    assert response.status_code == status
    assert message in response.json()["error"]
    assert user.step(test) == step


def test_the_server_binds_to_loopback_and_names_a_busy_port(store, screener):
    with running(store, screener) as server:
        ((address, port),) = (listener.getsockname() for listener in server.sockets)
        assert address == "127.0.0.1"
        with pytest.raises(KeenearError, match=f"Port {port} is busy"):
            listen(store, screener, port)


def test_lan_serves_https_and_nothing_without_the_secret(store, screener):
    with running(store, screener, "127.0.0.1") as server:
        pem = ssl.get_server_certificate(server.sockets[0].getsockname())
        assert hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).digest().hex(" ") == server.fingerprint
        trust = ssl.create_default_context(cadata=pem)
        with httpx.Client(base_url=server.lan_url.partition("?")[0], verify=trust) as client:
            for path in ("/", "/group", "/static/app.css", "/nowhere", "/?key=", "/?key=żaba"):
                assert client.get(path).status_code == 403
            assert client.post("/start").status_code == 403
            assert client.get(server.lan_url).headers["location"] == "/"
            assert client.get("/group").status_code == 200


@pytest.mark.parametrize("address", ["0.0.0.0", "tablet"])
def test_lan_takes_one_address(store, screener, address):
    with pytest.raises(KeenearError, match="is not one IPv4 address"):
        listen(store, screener, 0, address)


def test_the_lan_address_is_that_of_the_default_route():
    with mock.patch.object(socket, "socket") as fake:
        probe = fake.return_value.__enter__.return_value
        probe.getsockname.return_value = ("192.168.1.20", 5)
        assert local_address() == "192.168.1.20"
        probe.connect.side_effect = OSError
        with pytest.raises(KeenearError, match="--address"):
            local_address()


def test_the_command_prints_a_code_and_stops_cleanly_on_ctrl_c(tmp_path):
    options = ["--port", "0", "--no-browser", "--data", tmp_path, "--lan", "--address", "127.0.0.1"]
    with (
        httpx.Client(verify=False) as idle,
        subprocess.Popen(
            [sys.executable, "-m", "keenear", "serve", *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            # A shell that runs the tests in the background has them ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        try:
            printed = ""
            while "is running at" not in printed and (line := process.stdout.readline()):
                printed += line
            assert "█" in printed
            url = printed.partition("is running at ")[2].split()[0]
            assert idle.get(url, follow_redirects=True).status_code == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert process.stdout.read() == "keenear has stopped; every confirmed answer is saved.\n"
    assert process.returncode == 0


def benchmark(script, *options):
    command = [sys.executable, BENCHMARKS / script, *options]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def test_no_confirmed_answer_is_lost_to_a_kill():
    outcome = benchmark("app_kills.py", "--kills", "3")
    assert outcome["confirmed"] >= 3
    assert (outcome["lost"], outcome["integrity"]) == (0, "ok")


def test_the_page_benchmark_runs():
    (figures,) = benchmark("app.py", "--children", "10", "--repeats", "1").values()
    assert figures["pages_ms"]["/group"]["median"] > 0
