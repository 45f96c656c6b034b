import os
from contextlib import closing

import pytest
from app.harness import PlantedScreener, User
from starlette.testclient import TestClient

from keenear.app.site import create_app
from keenear.app.store import Store


@pytest.fixture
def store(tmp_path, monkeypatch):
    """It does not wait for the disk; the test that kills a real server does."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    with closing(Store(tmp_path / "data")) as store:
        store._query("PRAGMA synchronous = OFF")
        yield store


@pytest.fixture
def screener():
    return PlantedScreener()


@pytest.fixture
def client(store, screener):
    with TestClient(create_app(store, screener), base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture
def user(client):
    return User(client)
