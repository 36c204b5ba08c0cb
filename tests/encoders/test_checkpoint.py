"""Models from a hub, which here is a server of the test's own."""

import hashlib
import os
import shutil
import subprocess
import sys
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
        commit, name = self.path.partition("/resolve/")[2].split("/", 1)
        file = self.server.folder / name
        whole = file.read_bytes() if file.is_file() else b""
        start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        content = whole[start:]
        self.send_response(206 if start else 200 if content else 404)
        if start:
            self.server.resumed_at.append(start)
            self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(whole).hexdigest())
        self.send_header("Content-Length", len(content))
        if not content and not self.server.is_mirror:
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
        server.folder = shutil.copytree(tiny_model, tmp_path / "served")
        server.asked = []
        server.is_mirror = False
        server.resumed_at = []
        server.model = f"tests/{tmp_path.name.strip('_')}"
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(checkpoint, "LARGE_FILE_BYTES", 50_000)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_a_download_is_announced_and_never_needed_again(
    hub, pictures, capsys, import_extra, precision
):
    hub.is_mirror = precision == "bfloat16"  # Its 404 does not say what is missing.
    if precision == "bfloat16":
        import_extra("transformers", "neural")
    encoder = NeuralImageEncoder(model=hub.model, revision=FIRST, precision=precision)
    encoder.transform(pictures[:1])
    assert capsys.readouterr().err.count(f" MB of {hub.model} to ") == 1
    hub.asked.clear()
    encoder.text_half().transform(["blue"])
    encoder.text_half().transform([f"red {number}" for number in range(70)])
    assert hub.asked == []


def interrupt_download(hub, monkeypatch, first_bytes):
    def stop_early(url, file, **options):
        file.write(first_bytes)
        raise ConnectionError("the line dropped")

    model = Checkpoint(hub.model, FIRST)
    model.fetch_support_files()
    with monkeypatch.context() as patch:
        patch.setattr("huggingface_hub.file_download.http_get", stop_early)
        with pytest.raises(InputError, match=r"then run again \(the line dropped\)"):
            model.weights()
    return model


def test_a_failed_download_resumes(hub, monkeypatch):
    content = (hub.folder / "model.safetensors").read_bytes()
    model = interrupt_download(hub, monkeypatch, content[:30_000])
    assert model.weights().read_bytes() == content
    assert hub.resumed_at == [30_000]


def test_a_damaged_download_is_not_kept(hub, monkeypatch):
    model = interrupt_download(hub, monkeypatch, b"rubbish")
    with pytest.raises(InputError, match="arrived damaged"):
        model.weights()
    assert model.weights().read_bytes() == (hub.folder / "model.safetensors").read_bytes()


def test_the_default_model_is_pinned_without_asking_the_hub(hub):
    assert len(NeuralImageEncoder().pinned().revision) == 40
    assert hub.asked == []


def test_onnx_runtime_starts_with_its_telemetry_off():
    script = """
import os, sys
def check(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])
sys.addaudithook(check)
import semalign.encoders.neural, semalign.index.printed_text
semalign.core.onnx_runtime.import_onnxruntime()
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).strip() == b"1"


def test_an_unreachable_hub_is_no_missing_file(hub, monkeypatch):
    model = Checkpoint(hub.model, FIRST)
    model.config()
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


def test_old_weights_load_without_a_conversion_service(hub, pictures, import_extra):
    torch = import_extra("torch", "neural")
    from safetensors.torch import load_file

    torch.save(load_file(hub.folder / "model.safetensors"), hub.folder / "pytorch_model.bin")
    (hub.folder / "model.safetensors").unlink()
    before = set(threading.enumerate())
    assert NeuralImageEncoder(model=hub.model, revision=FIRST).transform(pictures[:1]).present
    assert not [new for new in set(threading.enumerate()) - before if "conversion" in new.name]
    assert all(f"/resolve/{FIRST}/" in path for path in hub.asked)
    assert sum(path.endswith("/model.safetensors") for path in hub.asked) == 1
