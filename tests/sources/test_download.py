"""Every download here comes from a server on loopback that the test starts."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from semalign.cli import main
from semalign.core.errors import InputError
from semalign.lab.datasets import download as downloading
from semalign.lab.datasets.download import download

PICTURES = [f"{name}/{number}.jpg" for name in ("bus", "cat") for number in range(5)]
ARCHIVE = "wiki_nodata_top10cats"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder, requests = tmp_path / "mirror", []
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield SimpleNamespace(url=url, folder=folder, requests=requests)
        server.shutdown()


@pytest.fixture
def small_pascal(mirror, draw, monkeypatch):
    monkeypatch.setitem(downloading.COUNTS, "pascal", (10, 2))
    row = '<tr><td><img src="{}"></td><td><table><tr><td>Words</td></tr></table></td></tr>'
    page = draw(mirror.folder, *PICTURES) / "index.html"
    page.write_text("\n".join(map(row.format, PICTURES)))
    return page


@pytest.mark.usefixtures("small_pascal")
def test_only_missing_files_are_fetched(mirror, tmp_path, capsys):
    command = ["download", "pascal", str(tmp_path / "out"), "--url", mirror.url]
    main(command)
    assert "10 items in 2 classes" in capsys.readouterr().out
    (tmp_path / "out/cat/3.jpg").unlink()
    mirror.requests.clear()
    main(command)
    assert mirror.requests == ["/cat/3.jpg"]
    for name in PICTURES:
        assert (tmp_path / "out" / name).read_bytes() == (mirror.folder / name).read_bytes()


@pytest.mark.usefixtures("small_pascal")
@pytest.mark.parametrize(("content", "reason"), [(None, "404"), ("Sign in", "not a picture")])
def test_a_failed_file_is_not_kept_and_the_next_run_resumes(
    mirror, tmp_path, draw, content, reason
):
    (mirror.folder / "cat/2.jpg").unlink()
    if content:
        (mirror.folder / "cat/2.jpg").write_text(content)
    with pytest.raises(InputError, match=f"cat/2.jpg.*{reason}"):
        download("pascal", tmp_path / "out", mirror.url)
    assert not (tmp_path / "out/cat/2.jpg").exists()
    draw(mirror.folder, "cat/2.jpg")
    assert len(download("pascal", tmp_path / "out", f"{mirror.url}/index.html")) == 10


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<img src="cat/4.jpg">', "", "has 9 items in 2 classes, but pascal has 10 in 2"),
        ("cat/", "../", "not of the form class/id.jpg"),
    ],
)
def test_a_wrong_page_writes_nothing(mirror, small_pascal, tmp_path, old, new, message):
    small_pascal.write_text(small_pascal.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        download("pascal", tmp_path / "out", mirror.url)
    assert list(tmp_path.iterdir()) == [mirror.folder]


def test_wikipedia_is_unpacked_once(mirror, tmp_path, benchmark_data):
    shutil.make_archive(mirror.folder / ARCHIVE, "gztar", benchmark_data("."), "wikipedia")
    for _ in range(2):
        assert download("wikipedia", tmp_path / "out", mirror.url).labels.shape == (2866, 10)
    assert mirror.requests == [f"/{ARCHIVE}.tar.gz"]


def test_a_wrong_archive_writes_nothing(mirror, tmp_path, draw):
    shutil.make_archive(mirror.folder / ARCHIVE, "gztar", draw(tmp_path / "other", "a.png"))
    with pytest.raises(InputError, match="does not hold trainset"):
        download("wikipedia", tmp_path / "out", mirror.url)
    archive = mirror.folder / f"{ARCHIVE}.tar.gz"
    archive.write_bytes(archive.read_bytes()[:100])
    with pytest.raises(InputError, match="cannot be read as a tar archive"):
        download("wikipedia", tmp_path / "out", mirror.url)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["", "/wikipedia_dataset.zip"])
def test_wikipedia_may_come_as_a_zip(mirror, tmp_path, benchmark_data, name):
    shutil.make_archive(
        mirror.folder / "wikipedia_dataset", "zip", benchmark_data("."), "wikipedia"
    )
    assert len(download("wikipedia", tmp_path / "out", mirror.url.rstrip("/") + name)) == 2866
