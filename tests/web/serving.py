"""A session behind a test client or a real socket, and the requests that many tests make."""

import time
from contextlib import contextmanager
from threading import Thread

import uvicorn
from fastapi.testclient import TestClient

from semalign.web.server import create_app, listen

TOKEN = "the-token"


def client_of(session):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return TestClient(create_app(session, TOKEN), "http://localhost:8000", headers=headers)


@contextmanager
def served(session):
    """The address of a server on a free port."""
    config = uvicorn.Config(
        create_app(session, TOKEN), log_level="critical", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    with listen("127.0.0.1", 0) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def get(client, route, **parameters):
    return client.get(f"/api/{route}", params=parameters).raise_for_status().json()


def edit(client, ids, kind, value, old="", tab="one", **more):
    body = {"tab": tab, "ids": ids, "kind": kind, "value": value, "old": old}
    return client.post("/api/edits", json=body, **more)


def settled(client):
    """The status, once no scan is running."""
    for _ in range(2400):
        status = get(client, "status")
        if not status["work"]:
            return status
        time.sleep(0.02)
    raise TimeoutError


def rescan(client):
    assert client.post("/api/rescan").status_code == 202
    return settled(client)
