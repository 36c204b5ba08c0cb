"""Models from a hub, which here is a server of the test's own."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from semalign.core.errors import InputError
from semalign.encoders import checkpoint
from semalign.encoders.checkpoint import Checkpoint
from semalign.encoders.neural import NeuralImageEncoder, NeuralTextEncoder

FIRST, SECOND = "1" * 40, "2" * 40


class Files(BaseHTTPRequestHandler):
    """Answers /OWNER/NAME/resolve/COMMIT/FILE from the server's folder, for any commit."""

    def do_HEAD(self):
        self.server.asked.append(self.path)
        *_, commit, name = self.path.split("/")
        file = self.server.folder / name
        content = file.read_bytes() if file.is_file() else b""
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", len(content))
        if not content:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    from huggingface_hub import constants

    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.folder, server.asked = shutil.copytree(tiny_model, tmp_path / "served"), []
        server.model = f"tests/{tmp_path.name.strip('_')}"
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_download_is_announced_and_a_cached_commit_asks_nothing(hub, monkeypatch, capsys):
    monkeypatch.setattr(checkpoint, "LARGE_FILE", 100_000)
    NeuralTextEncoder(model=hub.model, revision=FIRST).transform(["red"])
    assert capsys.readouterr().err.count(f" MB of {hub.model} to ") == 1
    assert Checkpoint(hub.model, FIRST).settings("modules.json") is None
    hub.asked.clear()
    NeuralTextEncoder(model=hub.model, revision=FIRST).pinned().transform(["blue"])
    assert Checkpoint(hub.model, FIRST).settings("modules.json") is None
    assert hub.asked == []


def test_an_unreachable_hub_is_no_missing_file(hub, monkeypatch):
    model = Checkpoint(hub.model, FIRST)
    model.folder()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert model.config()["model_type"] == "siglip"
    with pytest.raises(InputError, match="connection to the hub"):
        model.settings("modules.json")


def test_two_revisions_are_two_spaces(hub, pictures):
    images = NeuralImageEncoder(model=hub.model, revision=FIRST).transform(pictures[:1])
    same, other = (
        NeuralTextEncoder(model=hub.model, revision=commit).transform(["red"])
        for commit in (FIRST, SECOND)
    )
    assert images.shares_space_with(same)
    assert not images.shares_space_with(other)
    format_1 = type(images)(images.values, "signed", images.present, hub.model)
    assert format_1.shares_space_with(same)


def test_old_weights_load_without_a_conversion_service(hub, pictures):
    import torch
    from safetensors.torch import load_file

    torch.save(load_file(hub.folder / "model.safetensors"), hub.folder / "pytorch_model.bin")
    (hub.folder / "model.safetensors").unlink()
    before = set(threading.enumerate())
    assert NeuralImageEncoder(model=hub.model, revision=FIRST).transform(pictures[:1]).present
    assert not [new for new in set(threading.enumerate()) - before if "conversion" in new.name]
    assert all(f"/resolve/{FIRST}/" in path for path in hub.asked)
    assert sum(path.endswith("/model.safetensors") for path in hub.asked) == 1
