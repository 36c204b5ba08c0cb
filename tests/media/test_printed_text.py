import socket

import pytest
from PIL import Image, ImageDraw

from semalign.media.printed_text import printed_text


def test_lines_and_amounts_are_read_without_the_network(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", None)
    page = Image.new("RGB", (420, 200), "white")
    ImageDraw.Draw(page).text((20, 30), "Corner Hardware\nTotal 12.50", "black", font_size=36)
    assert printed_text(page).splitlines() == ["Corner Hardware", "Total 12.50"]


@pytest.mark.parametrize("size", [(1, 1), (2000, 16), (16, 2000), (64, 64)])
def test_an_empty_picture_of_any_shape_has_no_text(size):
    assert printed_text(Image.new("RGB", size, "white")) == ""
