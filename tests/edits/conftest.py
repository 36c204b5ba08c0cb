from pathlib import Path

import pytest

from semalign.core.home import cache_folder
from semalign.index.folder import index_folder
from semalign.index.index import Index
from semalign.index.update import update_index


@pytest.fixture
def scan(tmp_path, monkeypatch, tiny_model):
    """Updates sources and opens them, in a home and a working folder of the test's own."""
    cache = cache_folder()
    monkeypatch.setattr("semalign.core.cache.cache_folder", lambda: cache)  # Encode only once.
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)

    def scan(*sources):
        paths = [Path(source).absolute() for source in sources or ["photos"]]
        for path in paths:
            update_index(path, index_folder(path), encoder=str(tiny_model), read_text=False)
        return Index.open(*map(index_folder, paths))

    return scan
