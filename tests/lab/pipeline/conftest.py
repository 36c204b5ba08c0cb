import pytest
import tiny
from projects import SMALL, draw_collection, write_rows


@pytest.fixture
def rows(tmp_path):
    """Those of a collection in `tmp_path / "pictures"`, whose manifest a test may write again."""
    rows = draw_collection(tmp_path / "pictures")
    write_rows(tmp_path / "pictures/manifest.csv", rows)
    return rows


@pytest.fixture
def joint(tmp_path, tiny_model):
    """The parameters of a project on coloured shapes, with the tiny network as both encoders."""
    drawn = tiny.draw_collection(source := tmp_path / "shapes", 48)
    rows = [{"image": one.path.name, "text": one.caption, "label": one.colour} for one in drawn]
    write_rows(source / "manifest.csv", rows)
    settings = SMALL | {"source": str(source)}
    for side in ("image", "text"):
        settings |= {f"{side}_encoder": "neural", f"neural_{side}": {"model": str(tiny_model)}}
    return settings
