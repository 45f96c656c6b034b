"""Listening: plain HTTP on loopback, or HTTPS with a secret on the local network too."""

import errno
import gc
import ipaddress
import logging
import secrets
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import uvicorn
from starlette.applications import Starlette
from threadpoolctl import threadpool_limits

from keenear.app.call import Checker
from keenear.app.guard import LOOPBACK_HOSTS
from keenear.app.site import create_app
from keenear.app.store import Store
from keenear.core.audio import MODEL_RATE_HZ, Audio
from keenear.core.errors import KeenearError

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Server:
    """Already listening, so a browser may be sent to `url` before `run` is called."""

    url: str
    lan_url: str | None
    fingerprint: str | None
    uvicorn: uvicorn.Server
    sockets: list[socket.socket]

    def run(self) -> None:
        self.uvicorn.run(self.sockets)


def listen(store: Store, screener: Checker, port: int, lan_address: str | None = None) -> Server:
    """Port 0 takes any free one."""
    sockets = [_bind(LOOPBACK, port)]
    port = sockets[0].getsockname()[1]
    if lan_address is None:
        config = _config(create_app(store, screener))
        return Server(f"http://{LOOPBACK}:{port}/", None, None, uvicorn.Server(config), sockets)

    from keenear.app.lan import self_signed

    if lan_address != LOOPBACK:
        sockets.append(_bind(lan_address, port))
    secret = secrets.token_urlsafe(16)
    pem, fingerprint = self_signed({LOOPBACK, lan_address})
    # The ssl module reads keys from files only; this one is gone once it is loaded.
    with tempfile.TemporaryDirectory() as folder:
        (certificate := Path(folder, "server.pem")).write_bytes(pem)
        app = create_app(store, screener, LOOPBACK_HOSTS | {lan_address}, secret)
        config = _config(app, certificate)
    url, lan_url = (f"https://{host}:{port}/?key={secret}" for host in (LOOPBACK, lan_address))
    return Server(url, lan_url, fingerprint, uvicorn.Server(config), sockets)


@contextmanager
def ready_to_answer(screener: Checker) -> Iterator[None]:
    """Take from the process what would make a child wait for the next picture."""
    # On a word's small matrices, numpy's threads only wait for one another and for the browser.
    with threadpool_limits(1, "blas"):
        # A network's first run allocates its memory.
        hiss = np.random.default_rng(0).normal(0, 0.1, MODEL_RATE_HZ).astype(np.float32)
        screener.check(Audio(hiss, MODEL_RATE_HZ), "sowa", alternatives=())
        # A full collection would otherwise walk every imported module, in the middle of an answer.
        gc.freeze()
        try:
            yield
        finally:
            gc.unfreeze()


def _config(app: Starlette, certificate: Path | None = None) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
        # A child may look at a picture for a while, and a new TLS handshake would be felt.
        timeout_keep_alive=120,
        timeout_graceful_shutdown=2,
    )
    config.load()
    logging.getLogger("uvicorn.error").addFilter(_is_news)
    return config


def _is_news(record: logging.LogRecord) -> bool:
    """An idle HTTPS connection outlasts the shutdown, which uvicorn calls an error."""
    return not record.getMessage().startswith("Cancel 0 running")


def _bind(address: str, port: int) -> socket.socket:
    try:
        if ipaddress.IPv4Address(address).is_unspecified:
            raise ValueError(address)
        listener = socket.create_server((address, port))
    except ValueError as error:
        raise KeenearError(f"{address} is not one IPv4 address, such as 192.168.1.20.") from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise KeenearError(
                f"Port {port} is busy; keenear may already be running at "
                f"http://{LOOPBACK}:{port}/ or at the link that --lan printed. "
                "If not, choose another port with --port."
            ) from error
        raise KeenearError(f"Cannot listen on {address}, port {port}: {error.strerror}.") from error
    # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
